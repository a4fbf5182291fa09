#include "probes/sources/files.h"

#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "probes/sources/file_index.h"

typedef enum {
    ONE_FILE,
    LOG_PARTS, /* together they are one log */
    RUNS,      /* each is a run of its own */
} Shape;

struct Files {
    Task *task;
    Shape shape;
    char *folder;
    FileIndex *index;
    IndexSummary last;
    Time changed_at;

    bool any_readable, progressed;
    Time covers_from; /* the earliest of any file */
    uint64_t unreadable;
    char *trouble;  /* with the first of those */
    char *deferral; /* why the first deferred file was */
};

Files *files_new(Task *task, const char *folder)
{
    Shape many = task->probe->kind->form == EVIDENCE_VERSIONS ? RUNS : LOG_PARTS;
    Files *files = g_new(Files, 1);
    *files = (Files){
        .task = task,
        .shape = folder ? many : ONE_FILE,
        .folder = g_strdup(folder ? folder : ""),
        .index = file_index_decode(task->memory),
        .last = file_index_summary(task->memory),
        .covers_from = NEVER,
    };
    files->last.first_pass |= task->first;
    return files;
}

void files_free(Files *files)
{
    if (!files)
        return;
    file_index_free(files->index);
    g_free(files->folder);
    g_free(files->trouble);
    g_free(files->deferral);
    g_free(files);
}

/* Never 0, which a record keeps for "none". */
static uint32_t shorten(uint64_t hash)
{
    return (uint32_t)(hash % UINT32_MAX) + 1;
}

static FileRecord recall(Files *files, const char *name)
{
    FileRecord record = {.name = files->shape == ONE_FILE ? 0 : hash_text(0, name)};
    file_index_recall(files->index, record.name, &record);
    return record;
}

static void count_in(Files *files, const FileRecord *record)
{
    files->any_readable |= record->content != 0;
    if (record->covers_from)
        files->covers_from = MIN(files->covers_from, record->covers_from);
}

/* Logs that logrotate has compressed were read before it did, and a sample needs one file. */
static bool is_left_out(const Files *files, const char *name)
{
    static const char *const endings[] = {".gz", ".xz", ".bz2", ".zst"};
    for (size_t i = 0; files->shape == LOG_PARTS && i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i]))
            return true;
    return files->task->sample && files->task->sample->bytes;
}

bool files_has_ended(Files *files, const char *name)
{
    FileRecord record = recall(files, name);
    bool ended = record.content && !record.open;
    files->any_readable |= ended;
    return ended || is_left_out(files, name);
}

bool files_is_unchanged(Files *files, const char *name, uint64_t stamp)
{
    FileRecord record = recall(files, name);
    bool unchanged = stamp && record.stamp == shorten(stamp);
    if (unchanged)
        count_in(files, &record);
    return unchanged || is_left_out(files, name);
}

static char *about(const Files *files, const char *name, const char *what)
{
    g_autofree char *text =
        files->shape == ONE_FILE ? g_strdup(what) : g_strdup_printf("%s: %s", name, what);
    return text_excerpt(text, -1, 2 * EXCERPT_LENGTH);
}

void files_add_unreadable(Files *files, const char *name, const char *why)
{
    recall(files, name);
    if (!files->unreadable++)
        files->trouble = about(files, name, why);
}

void files_add_absent(Files *files, const char *name, uint64_t stamp)
{
    if (files->shape == ONE_FILE)
        files_add_unreadable(files, name, "no such file");
    else if (stamp)
        file_index_write(files->index, (FileRecord){recall(files, name).name, shorten(stamp)});
    files->progressed |= stamp != 0;
}

void files_defer(Files *files, const char *name, const char *why)
{
    recall(files, name);
    if (!files->deferral)
        files->deferral = g_strdup(why);
}

bool files_admit_size(Files *files, const char *name, uint64_t size)
{
    uint64_t most = probe_max_size(files->task->probe);
    if (size <= most)
        return true;
    g_autofree char *limit = g_format_size_full(most, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *why = g_strdup_printf("larger than the limit of %s (max_size)", limit);
    files_add_unreadable(files, name, why);
    return false;
}

static bool is_html(const char *data, size_t size)
{
    static const char *const openings[] = {"<!doctype html", "<html", "<head>", "<body"};
    size_t at = size >= 3 && memcmp(data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    while (at < size && g_ascii_isspace(data[at]))
        at++;
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++) {
        size_t length = strlen(openings[i]);
        if (size - at >= length && g_ascii_strncasecmp(data + at, openings[i], length) == 0)
            return true;
    }
    return false;
}

static bool run_reader(const Task *task, const Document *document, Reading *part, GError **error)
{
    if (is_html(document->data, document->size))
        return fail(error, HTML_PAGE);
    if (!task->sample)
        return task->probe->kind->read(task->probe, document, part, error);
    task->sample->bytes = g_bytes_new(document->data, document->size);
    return true;
}

/* Moves what the reader made of one file into the task's reading, and into the file's record. */
static void absorb(Files *files, const char *name, Reading *part, FileRecord *record)
{
    Reading *reading = files->task->reading;
    gsize count;
    g_autofree Sighting *sightings = g_array_steal(part->sightings, &count);
    for (gsize i = 0; files->shape == RUNS && i < count; i++) {
        g_free(sightings[i].file);
        sightings[i].file = text_excerpt(name, -1, EXCERPT_LENGTH);
        sightings[i].key = hash_text(sightings[i].key, name);
    }
    g_array_append_vals(reading->sightings, sightings, (guint)count);
    reading->changed = files->progressed = true;
    if (part->warning && !reading->warning)
        reading->warning = about(files, name, part->warning);
    if (files->shape == ONE_FILE)
        reading->covers_from = part->covers_from;

    Outcome newest = count ? sightings[count - 1].outcome : OUTCOME_NONE;
    record->open = files->shape != RUNS || (newest != OUTCOME_OK && newest != OUTCOME_FAILED);
    record->cursor = part->cursor ? part->cursor : record->cursor;
    if (part->covers_from || !record->covers_from)
        record->covers_from = part->covers_from ? part->covers_from : files->task->now;
    if (files->shape == RUNS && count)
        record->covers_from = MIN(record->covers_from, sightings[0].time);
}

void files_set_changed_at(Files *files, Time changed_at)
{
    files->changed_at = changed_at;
}

void files_add(Files *files, const char *name, uint64_t stamp, const char *data, size_t size)
{
    const Task *task = files->task;
    if (is_left_out(files, name) || !files_admit_size(files, name, size))
        return;

    FileRecord old = recall(files, name), record = old;
    record.stamp = stamp ? shorten(stamp) : 0;
    record.content = shorten(hash_bytes(0, data, size));
    g_auto(Reading) part = {0};
    if (record.content != old.content) {
        g_autofree char *path = g_strconcat(files->folder, name, NULL);
        Document document = {
            .name = path,
            .data = data,
            .size = size,
            .now = task->now,
            .horizon = task->horizon,
            .cursor = old.cursor,
            .first_read = files->last.first_pass,
            .is_match = files->shape != ONE_FILE,
            .changed_at = files->changed_at,
        };
        reading_init(&part);
        if (!run_reader(task, &document, &part, &part.error)) {
            files_add_unreadable(files, name, part.error->message);
            return;
        }
        absorb(files, name, &part, &record);
    }
    count_in(files, &record);
    if (record.content != old.content || record.stamp != old.stamp)
        file_index_write(files->index, record);
}

static void warn(Reading *reading, char *warning)
{
    g_free(reading->warning);
    reading->warning = warning;
}

/* Runs are not overwritten, so what was once covered stays so. A log reaches back as far as the
 * parts that are still there. */
static Time beginning(const Files *files)
{
    Time from = MIN(files->covers_from, files->task->now);
    bool lasting = files->shape == RUNS || files->covers_from == NEVER;
    return lasting && files->last.since ? MIN(from, files->last.since) : from;
}

void files_finish(Files *files, GBytes *note, Time covers_until)
{
    Task *task = files->task;
    Reading *reading = task->reading;
    /* A log with a part unread has a hole in it, which would pass for a missed run. */
    if (files->unreadable && (files->shape != RUNS || !files->any_readable)) {
        task_fail(task, "%s", files->trouble);
        return;
    }
    if (files->deferral && !files->progressed) {
        task_fail(task, "%s", files->deferral);
        return;
    }

    IndexSummary summary = {
        .since = files->shape == ONE_FILE ? TIME_NONE : beginning(files),
        .unreadable = files->unreadable,
        .behind = files->deferral != NULL,
        .first_pass = files->deferral && files->last.first_pass,
    };
    reading->covers_until = covers_until;
    /* A warning stands until the source changes, and an unreadable file's going is a change. */
    reading->changed |= files->unreadable < files->last.unreadable || files->last.behind;
    if (files->unreadable > 1)
        warn(reading, g_strdup_printf("%s (and %" G_GUINT64_FORMAT " more cannot be read)",
                                      files->trouble, files->unreadable - 1));
    else if (files->unreadable)
        warn(reading, g_strdup(files->trouble));

    if (summary.behind) {
        reading->covers_from = reading->covers_until = MAX(task->horizon, 1);
        warn(reading,
             g_strdup_printf("some files are left for the next tick: %s", files->deferral));
    } else if (files_are_behind(task) ? files->shape != ONE_FILE
                                      : files->shape == LOG_PARTS && reading->changed) {
        reading->covers_from = MIN(MAX(summary.since, task->horizon), covers_until);
    }
    g_autoptr(GBytes) memory = file_index_encode(files->index, summary);
    task_finish(task, note, memory);
}

bool files_are_behind(const Task *task)
{
    return task->first || file_index_summary(task->memory).behind;
}

void files_finish_unchanged(Task *task, GBytes *note, Time covers_until)
{
    task->reading->covers_until = covers_until;
    task_finish(task, note, task->memory);
}
