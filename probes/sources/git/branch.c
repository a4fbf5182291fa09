/* The git probe: a branch's new commits, and the comings and goings of its stop file. */
#include "probes/sources/git/elsewhere.h"
#include "probes/sources/git/history.h"
#include "probes/sources/git/trees.h"
#include "probes/sources/glob.h"

/* A merged branch seldom forks from further back than this. If it does, old commits are reread. */
#define REMEMBERED_COMMITS 200
#define FIRST_DEPTH 32
#define NEXT_DEPTH 2
#define FIRST_PATIENCE 16
/* Between two reads only a force-push leads past the horizon, so more patience costs little. */
#define NEXT_PATIENCE 200

/* What is kept from one read to the next. */
typedef struct {
    git_oid tip; /* zero if no commit has been read */
    Base base;   /* with the tip's time, but see remember() */
    bool stopped;
    GArray *recent; /* id_hash() of the commits last read, newest first */
    GBytes *other_tips;
} Memory;

typedef struct {
    Memory memory;
    GHashTable *known; /* points into `recent` */
    History *history;
} BranchRead;

static Memory memory_decode(const GitTask *work)
{
    CursorReader reader = note_open(work);
    Memory memory = {.tip = note_get_id(&reader)};
    memory.base.id = note_get_id(&reader);
    memory.base.time = (Time)cursor_get_number(&reader);
    memory.stopped = cursor_get_number(&reader);
    memory.other_tips = cursor_get_part(&reader);
    memory.recent = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (uint64_t id; id = cursor_get_number(&reader), !reader.broken;)
        g_array_append_val(memory.recent, id);
    return memory;
}

static GBytes *memory_encode(const GitTask *work, const Memory *memory, GBytes *other_tips)
{
    GByteArray *note = note_begin(work);
    note_put_id(note, &memory->tip);
    note_put_id(note, &memory->base.id);
    cursor_put_number(note, memory->base.time);
    cursor_put_number(note, memory->stopped);
    cursor_put_part(note, other_tips);
    for (guint i = 0; i < MIN(memory->recent->len, REMEMBERED_COMMITS); i++)
        cursor_put_number(note, g_array_index(memory->recent, uint64_t, i));
    return g_byte_array_free_to_bytes(note);
}

static void branch_read_free(BranchRead *read)
{
    history_free(read->history);
    g_clear_pointer(&read->known, g_hash_table_unref);
    g_array_unref(read->memory.recent);
    g_bytes_unref(read->memory.other_tips);
    g_free(read);
}

static bool is_first(const Memory *memory)
{
    return git_oid_is_zero(&memory->tip);
}

static History *walk_new_commits(const GitTask *work, Attempt *attempt, BranchRead *read)
{
    const Memory *memory = &read->memory;
    if (!read->known) {
        read->known = g_hash_table_new(g_int64_hash, g_int64_equal);
        for (guint i = 0; i < memory->recent->len; i++)
            g_hash_table_add(read->known, &g_array_index(memory->recent, uint64_t, i));
    }
    Walk walk = {
        .tip = *work->tip,
        .horizon = work->task->horizon,
        .patience = is_first(memory) ? FIRST_PATIENCE : NEXT_PATIENCE,
        .known = read->known,
        .known_time = memory->base.time,
        .asking = is_first(memory) ? (Asking){WANT_HISTORY, FIRST_DEPTH}
                                   : (Asking){WANT_HISTORY, NEXT_DEPTH, &memory->base},
    };
    return history_walk(attempt, &walk);
}

static bool differs_in(Attempt *attempt, const GArray *globs, Entry root, Entry parent)
{
    for (guint i = 0; i < globs->len; i++)
        if (entries_differ(attempt, root, parent, g_array_index(globs, Glob, i).names))
            return true;
    return false;
}

/* As in `git log -- PATHS`, a merge touches them only if it differs there from every parent. */
static bool touches(Attempt *attempt, const History *history, const Node *node, const GArray *globs)
{
    unsigned parents = git_commit_parentcount(node->commit);
    bool differs = parents || differs_in(attempt, globs, entry_root(node->commit), (Entry){0});
    for (unsigned i = 0; i < parents; i++) {
        const git_oid *id = git_commit_parent_id(node->commit, i);
        if (!objects_have(attempt->objects, id) &&
            (!history_find(history, id) || objects_why_lost(attempt->objects, id)))
            return false; /* the last commit of a line, for which no coverage is claimed */
        g_autoptr(git_commit) parent = attempt_commit(attempt, id, (Asking){WANT_HISTORY, 1});
        differs &=
            parent && differs_in(attempt, globs, entry_root(node->commit), entry_root(parent));
    }
    return differs;
}

static void find_sightings(const GitTask *work, Attempt *attempt, const History *history)
{
    const GitOptions *options = work->options;
    g_autoptr(GArray) globs = g_array_new(FALSE, TRUE, sizeof(Glob));
    g_array_set_clear_func(globs, (GDestroyNotify)glob_clear);
    for (guint i = 0; options->paths && options->paths[i] && !attempt->error; i++)
        glob_parse(options->paths[i], &g_array_index(g_array_set_size(globs, i + 1), Glob, i),
                   &attempt->error);

    GArray *sightings = g_array_set_size(work->task->reading->sightings, 0);
    for (guint i = history->nodes->len; i-- && !attempt->error;) {
        const Node *node = history->nodes->pdata[i];
        if (!node->commit)
            continue;
        g_auto(Commit) commit = commit_describe(node->commit);
        if (source_is_overdue(work->repository->source) && !attempt->objects->closed)
            fail(&attempt->error, "there was no time to go through its commits; shorten backfill");
        else if (commit_counts(options, &commit, &attempt->error) &&
                 (!globs->len || touches(attempt, history, node, globs)) &&
                 attempt_is_complete(attempt)) {
            Sighting sighting = commit_sighting(options, &commit, &attempt->error);
            g_array_append_val(sightings, sighting);
        }
    }
}

/* The states that the branch went through, oldest first: the line that leads from the last tip to
 * the new one or, if none does, that of first parents. */
static GList *main_line(const History *history, const git_oid *last_tip)
{
    GList *line = NULL;
    const Node *last = history_find(history, last_tip);
    for (const Node *node = last ? last->child : NULL; node; node = node->child)
        line = g_list_prepend(line, (gpointer)node);
    if (line)
        return g_list_reverse(line);
    for (const Node *node = history->nodes->pdata[0]; node && node->commit;) {
        const git_oid *parent = git_commit_parent_id(node->commit, 0);
        line = g_list_prepend(line, (gpointer)node);
        node = parent ? history_find(history, parent) : NULL;
    }
    return line;
}

static bool has_file(Attempt *attempt, const git_commit *commit, const Glob *path)
{
    return entries_differ(attempt, entry_root(commit), (Entry){0}, path->names);
}

/* Returns whether the stop file is there at the tip. */
static bool find_switches(const GitTask *work, Attempt *attempt, const BranchRead *read)
{
    const Memory *memory = &read->memory;
    Reading *reading = work->task->reading;
    g_auto(Glob) path = {0};
    if (attempt->error || !glob_parse(work->options->stop_file, &path, &attempt->error))
        return false;

    g_autoptr(GList) line = main_line(read->history, &memory->tip);
    bool stopped = memory->stopped, rewritten = !history_find(read->history, &memory->tip);
    Time now = work->task->now, time = memory->base.time;
    g_clear_pointer(&reading->switches, g_array_unref);
    for (const GList *link = line; link; link = link->next) {
        const Node *node = link->data;
        /* Of a history that was force-pushed, the part before the last tip is no news. */
        bool bygone = rewritten && node->time <= memory->base.time;
        if (bygone && link->next)
            continue;
        bool on = has_file(attempt, node->commit, &path);
        if (on == stopped && !(is_first(memory) && link == line))
            continue;
        time = bygone ? now : MIN(MAX(node->time, time), now);
        if (!reading->switches)
            reading->switches = g_array_new(FALSE, FALSE, sizeof(SwitchChange));
        g_array_append_vals(reading->switches, &(SwitchChange){time, on}, 1);
        stopped = on;
    }
    return stopped;
}

static int by_time(const void *a, const void *b)
{
    const Commit *first = a, *second = b;
    return COMPARE(first->time, second->time);
}

static void take_sample(Sample *sample, Attempt *attempt, const History *history)
{
    g_autoptr(GPtrArray) paths = NULL;
    if (history)
        paths = entry_list_files(attempt, entry_root(((Node *)history->nodes->pdata[0])->commit));
    if (!attempt_is_complete(attempt))
        return;
    sample->paths = paths ? g_steal_pointer(&paths) : g_ptr_array_new();
    sample->commits = g_array_new(FALSE, FALSE, sizeof(Commit));
    g_array_set_clear_func(sample->commits, (GDestroyNotify)commit_clear);
    for (guint i = history ? history->nodes->len : 0; i--;) {
        const Node *node = history->nodes->pdata[i];
        if (node->commit) {
            Commit commit = commit_describe(node->commit);
            g_array_append_val(sample->commits, commit);
        }
    }
    g_array_sort(sample->commits, by_time);
}

static void remember(const GitTask *work, const History *history, Memory *memory)
{
    const Node *tip = history->nodes->pdata[0];
    const git_oid *parent = git_commit_parent_id(tip->commit, 0);
    memory->tip = tip->id;
    /* `paths` will compare the next commit with this one, which must then be sent again. */
    memory->base =
        (Base){work->options->paths && parent ? *parent : tip->id, MIN(tip->time, work->task->now)};
    for (guint i = MIN(history->nodes->len, REMEMBERED_COMMITS); i--;) {
        const Node *node = history->nodes->pdata[i];
        uint64_t id = id_hash(&node->id);
        if (node->commit)
            g_array_prepend_val(memory->recent, id);
    }
}

static bool read_commits(const GitTask *work, Attempt *attempt, BranchRead *read)
{
    Task *task = work->task;
    if (!read->history && !(read->history = walk_new_commits(work, attempt, read)))
        return false;
    const History *history = read->history;
    if (task->sample) {
        take_sample(task->sample, attempt, history);
        return false;
    }
    find_sightings(work, attempt, history);
    bool stopped = work->options->stop_file && find_switches(work, attempt, read);
    if (!attempt_is_complete(attempt))
        return false;

    if (history->gap > task->horizon)
        task->reading->covers_from = MIN(history->gap, work->repository->covers_until);
    else if (task->first || history->passed_horizon)
        task->reading->covers_from = MAX(task->horizon, 1);
    task->reading->changed = true;
    read->memory.stopped = stopped;
    remember(work, history, &read->memory);
    return true;
}

void branch_attempt(GitTask *work, Attempt *attempt)
{
    if (!work->state) {
        work->state = g_memdup2(&(BranchRead){memory_decode(work)}, sizeof(BranchRead));
        work->free_state = (GDestroyNotify)branch_read_free;
    }
    BranchRead *read = work->state;
    if (work->task->sample && !work->tip)
        take_sample(work->task->sample, attempt, NULL);
    if (work->tip && !git_oid_equal(work->tip, &read->memory.tip) &&
        !read_commits(work, attempt, read))
        return;

    g_autoptr(GBytes) other_tips =
        work->tip ? elsewhere_look(work, attempt, read->memory.other_tips) : NULL;
    if (attempt->waiting)
        return;
    g_autoptr(GBytes) note = memory_encode(work, &read->memory, other_tips);
    work->task->reading->covers_until = work->repository->covers_until;
    task_finish(work->task, note, NULL);
}
