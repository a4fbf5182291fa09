/* Sums a task's files up: what they cover, what they leave unread, and the next cursor. */
#include "probes/sources/file_placing.h"
#include "probes/sources/task_files.h"

/* A cursor is not written just to note the time more often than this. */
#define READ_AT_STEP (30 * MINUTE)

typedef struct {
    const TaskFiles *files;
    bool any_readable, is_blind;
    Time first, last; /* of the readable files */
    unsigned unreadable;
    const FileRecord *newest_unreadable, *newest_warning;
    GArray *closing; /* of FileRecord */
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
        record.gaps = g_array_append_val(gaps, file->gap);
        file_index_write(files->index, record);
    }
}

static Time spoiled_until(const FileRecord *record)
{
    Time until = TIME_NONE;
    for (guint i = 0; record->gaps && i < record->gaps->len; i++)
        until = MAX(until, g_array_index(record->gaps, Span, i).until);
    return until;
}

static void add_up(const FileRecord *record, void *context)
{
    Totals *totals = context;
    const Task *task = totals->files->task;
    if (record->content) {
        totals->any_readable = true;
        totals->first = MIN(totals->first, record->first);
        totals->last = MAX(totals->last, record->last);
    }
    if (!record->open)
        return;

    if (record->closes_at <= task->now)
        g_array_append_vals(totals->closing, record, 1);
    for (guint i = 0; record->gaps && i < record->gaps->len; i++)
        reading_add_gap(task->reading, g_array_index(record->gaps, Span, i));
    const FileRecord *unreadable = totals->newest_unreadable, *warning = totals->newest_warning;
    totals->unreadable += record->refusal != 0;
    if (record->refusal && (!unreadable || spoiled_until(record) > spoiled_until(unreadable)))
        totals->newest_unreadable = record;
    else if (!record->refusal && record->trouble && (!warning || record->last > warning->last))
        totals->newest_warning = record;
}

static void report_trouble(const Totals *totals, Reading *reading)
{
    const FileRecord *unreadable = totals->newest_unreadable, *warning = totals->newest_warning;
    bool unreadable_is_newest = unreadable && spoiled_until(unreadable) > totals->last;
    bool warning_is_newest = warning && warning->flags & FILE_BLIND &&
                             MAX(warning->last, spoiled_until(warning)) >= totals->last;
    reading->is_blind = unreadable_is_newest || warning_is_newest;
    const FileRecord *shown =
        unreadable_is_newest || (unreadable && !warning_is_newest) ? unreadable : warning;
    unsigned more = totals->unreadable - (shown && shown == unreadable);
    if (shown)
        reading->warning =
            more ? g_strdup_printf("%s (and %u more cannot be read)", shown->trouble, more)
                 : g_strdup(shown->trouble);
}

/* Runs are not overwritten, so what was once covered stays so. A log reaches back as far as the
 * parts that are still there. */
static Time beginning(const TaskFiles *files, const Totals *totals)
{
    Time from = MIN(totals->first, files->task->now);
    bool lasting = files->shape == RUNS || !totals->any_readable;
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
        g_free(reading->warning);
        reading->warning =
            g_strdup_printf("some files are left for the next tick: %s", files->deferral);
    } else if (looks_back && files->shape != ONE_FILE) {
        reading->covers_from = MIN(MAX(summary->since, task->horizon), covers_until);
    }
    /* A warning stands until the source changes, and an unreadable file's going is a change. */
    reading->changed |= files->last.behind || (files->last.had_gaps && has_changed);
}

void task_files_finish(TaskFiles *files, const GPtrArray *names, GBytes *note, Time covers_until)
{
    Task *task = files->task;
    if (files->unplaced)
        place_unreadable(files, names);
    g_autoptr(GArray) closing = g_array_new(FALSE, FALSE, sizeof(FileRecord));
    Totals totals = {files, .first = NEVER, .closing = closing};
    file_index_foreach(files->index, add_up, &totals);
    if (files->deferral ? !files->progressed : totals.unreadable && !totals.any_readable) {
        task_fail(task, "%s",
                  files->deferral ? files->deferral : totals.newest_unreadable->trouble);
        return;
    }

    IndexSummary summary = files->last;
    summary.behind = files->deferral != NULL;
    summary.first_pass &= summary.behind;
    summary.had_gaps = task->reading->gaps != NULL;
    summary.ok_is_set = task->reading->ok_is_set = files->ok_is_set;
    if (files->shape != ONE_FILE) {
        summary.since = beginning(files, &totals);
        if (!summary.behind && (file_index_has_changed(files->index) ||
                                ABS(task->now - summary.read_at) >= READ_AT_STEP))
            summary.read_at = task->now;
    }
    report_trouble(&totals, task->reading);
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
