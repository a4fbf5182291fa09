/* Sums a task's files up: what they cover, what they leave unread, and the next cursor. */
#include "probes/sources/file_placing.h"
#include "probes/sources/file_trouble.h"
#include "probes/sources/task_files.h"

constexpr Seconds LONGEST_RUN = 6 * HOUR;

typedef struct {
    Time now, first;
    Time first_entry; /* like `first`, of the files that are not empty */
    GArray *closing;  /* of FileRecord */
} Totals;

bool task_files_needs_names(const TaskFiles *files)
{
    return files->shape == LOG_PARTS || (files->shape == RUNS && files->last.first_pass);
}

static void add_neighbour(TaskFiles *files, const char *name, GArray *neighbours)
{
    const Time *modified = g_hash_table_lookup(files->unplaced, name);
    FileRecord record = task_files_recall(files, name);
    Neighbour neighbour = {
        .name = name, .is_sought = modified, .modified = modified ? *modified : 0};
    if (modified || files->shape == LOG_PARTS)
        neighbour.named = time_in_name(name, files->task->probe->timezone, files->task->now);
    if (record.content && record.last)
        neighbour.held = (Span){MIN(record.first, record.last), record.last};
    g_array_append_val(neighbours, neighbour);
}

/* A run may write its file only as it ends, by when the time in its name has been covered. */
static Span until_it_appeared(const Neighbour *file, Time now)
{
    Time appeared = file->modified ? MIN(file->modified, now) : now;
    bool is_its_own = appeared > file->gap.until && appeared < file->gap.until + LONGEST_RUN;
    return (Span){file->gap.from, is_its_own ? appeared : file->gap.until};
}

static void place_unreadable(TaskFiles *files, const GPtrArray *names)
{
    g_autoptr(GArray) neighbours = g_array_new(FALSE, FALSE, sizeof(Neighbour));
    g_autoptr(GList) sought = g_hash_table_get_keys(files->unplaced);
    for (const GList *name = sought; name; name = name->next)
        add_neighbour(files, name->data, neighbours);
    for (guint i = 0; names && i < names->len; i++)
        if (!g_hash_table_contains(files->unplaced, names->pdata[i]))
            add_neighbour(files, names->pdata[i], neighbours);
    place_among_neighbours(neighbours, files->shape == LOG_PARTS, (Span){1, files->task->now});

    for (guint i = 0; i < neighbours->len; i++) {
        const Neighbour *file = &g_array_index(neighbours, Neighbour, i);
        if (!file->is_sought)
            continue;
        g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(Span));
        FileRecord record = task_files_recall(files, file->name);
        Span gap = files->last.first_pass ? file->gap : until_it_appeared(file, files->task->now);
        record.gaps = g_array_append_val(gaps, gap);
        file_index_write(files->index, record);
    }
}

static void add_up(const FileRecord *record, void *context)
{
    Totals *totals = context;
    if (record->content)
        totals->first = MIN(totals->first, record->first);
    if (record->content && record->last >= record->first)
        totals->first_entry = MIN(totals->first_entry, record->first);
    if (record->open && record->closes_at <= totals->now)
        g_array_append_vals(totals->closing, record, 1);
}

/* Runs are not overwritten, so what was once covered stays so. A log reaches back as far as the
 * parts that are still there. An empty part may have been filled and rotated since it was read. */
static Time beginning(const TaskFiles *files, const Totals *totals)
{
    bool has_entries = files->shape == LOG_PARTS && totals->first_entry != NEVER;
    Time from = MIN(has_entries ? totals->first_entry : totals->first, files->task->now);
    bool lasting = files->shape == RUNS || totals->first == NEVER;
    return lasting && files->last.since ? MIN(from, files->last.since) : from;
}

static void set_coverage(TaskFiles *files, const IndexSummary *summary, Time covers_until)
{
    const Task *task = files->task;
    Reading *reading = task->reading;
    bool has_changed = file_index_has_changed(files->index);
    bool looks_back = task->first || files->last.behind ||
                      (has_changed && (files->last.had_gaps || files->shape == LOG_PARTS));
    reading->covers_until = covers_until;
    if (summary->behind) {
        reading->covers_from = reading->covers_until = MAX(task->horizon, 1);
        g_clear_pointer(&reading->troubles, g_hash_table_unref);
        g_free(reading->warning);
        reading->warning =
            g_strdup_printf("some files are left for the next tick: %s", files->deferral);
    } else if (looks_back && files->shape != ONE_FILE) {
        reading->covers_from = MIN(MAX(summary->since, task->horizon), covers_until);
    }
    reading->changed |= files->last.behind;
}

void task_files_finish(TaskFiles *files, const GPtrArray *names, GBytes *note, Time covers_until)
{
    Task *task = files->task;
    if (files->unplaced)
        place_unreadable(files, names);
    g_autoptr(GArray) closing = g_array_new(FALSE, FALSE, sizeof(FileRecord));
    Totals totals = {task->now, NEVER, NEVER, closing};
    file_index_foreach(files->index, add_up, &totals);
    const char *unreadable = report_file_trouble(files->index, task->reading);
    if (files->deferral ? !files->progressed : unreadable && totals.first == NEVER) {
        task_fail(task, "%s", files->deferral ? files->deferral : unreadable);
        return;
    }

    IndexSummary summary = files->last;
    summary.behind = files->deferral != nullptr;
    summary.first_pass &= summary.behind;
    summary.had_gaps = task->reading->gaps && task->reading->warning; /* such as may close */
    summary.ok_is_set = task->reading->ok_is_set = files->ok_is_set;
    if (files->shape != ONE_FILE) {
        summary.since = beginning(files, &totals);
        if (!summary.behind && (task->first || file_index_has_changed(files->index)))
            summary.read_at = task->now;
    }
    set_coverage(files, &summary, covers_until);

    for (guint i = 0; i < closing->len; i++) {
        g_array_index(closing, FileRecord, i).open = false;
        file_index_write(files->index, g_array_index(closing, FileRecord, i));
    }
    if (files->shape != ONE_FILE && files->rechecks && file_index_has_changed(files->index))
        summary.recent_from = file_index_recent_from(files->index, files->rechecks);
    g_autoptr(GBytes) memory = file_index_encode(files->index, summary);
    task_finish(task, note, memory);
}
