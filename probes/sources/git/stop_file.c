#include "probes/sources/git/stop_file.h"

#include "probes/sources/git/trees.h"
#include "probes/sources/glob.h"

/* The states that the branch went through, oldest first: the line that leads from the last tip to
 * the new one or, if none does, that of first parents. */
static GList *main_line(const History *history, const git_oid *last_tip)
{
    GList *line = nullptr;
    const Node *last = history_find(history, last_tip);
    for (const Node *node = last ? last->child : nullptr; node; node = node->child)
        line = g_list_prepend(line, (gpointer)node);
    if (line)
        return g_list_reverse(line);
    for (const Node *node = history->nodes->pdata[0]; node && node->commit;) {
        const git_oid *parent = git_commit_parent_id(node->commit, 0);
        line = g_list_prepend(line, (gpointer)node);
        node = parent ? history_find(history, parent) : nullptr;
    }
    return line;
}

static bool has_file(Attempt *attempt, const git_commit *commit, const Glob *path)
{
    return entries_differ(attempt, entry_root(commit), (Entry){}, path->names);
}

bool stop_file_follow(const GitTask *work, Attempt *attempt, const History *history, Base last,
                      bool stopped)
{
    Reading *reading = work->task->reading;
    g_auto(Glob) path = {};
    if (attempt->error || !glob_parse(work->options->stop_file, &path, &attempt->error))
        return false;

    g_autoptr(GList) line = main_line(history, &last.id);
    bool rewritten = !history_find(history, &last.id);
    Time now = work->task->now, time = last.time;
    g_clear_pointer(&reading->switches, g_array_unref);
    for (const GList *link = line; link; link = link->next) {
        const Node *node = link->data;
        /* Of a history that was force-pushed, the part before the last tip is no news. */
        bool bygone = rewritten && node->time <= last.time;
        if (bygone && link->next)
            continue;
        bool on = has_file(attempt, node->commit, &path);
        if (on == stopped && !(git_oid_is_zero(&last.id) && link == line))
            continue;
        time = bygone ? now : MIN(MAX(node->time, time), now);
        if (!reading->switches)
            reading->switches = g_array_new(FALSE, FALSE, sizeof(SwitchChange));
        g_array_append_vals(reading->switches, &(SwitchChange){time, on}, 1);
        stopped = on;
    }
    return stopped;
}
