/* Takes in one file at a time. task_files_finish.c sums them up. */
#include "probes/sources/task_files.h"

#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "probes/sources/file_placing.h"
#include "probes/sources/files.h"

/* How long a file stays open, and so is looked at by every read, after its last sign of life. */
constexpr Seconds OPEN_IF_UNFINISHED = 7 * DAY;
constexpr Seconds OPEN_IF_LARGE = DAY;
constexpr Seconds OPEN_IF_FINISHED = HOUR;

constexpr int MOST_GAPS = 16; /* of one file */

/* Once a tick is full, a first read and a file larger than this are left for the next. */
constexpr int SMALL_FILE = 65536;
#define TICK_IS_FULL "this tick has read as much as it can hold; the next goes on"

void task_files_init(TaskFiles *files, Task *task, const char *folder)
{
    Shape many = task->probe->kind->form == EVIDENCE_VERSIONS ? RUNS : LOG_PARTS;
    *files = (TaskFiles){
        .task = task,
        .shape = folder ? many : ONE_FILE,
        .folder = folder ? folder : "",
        .index = file_index_decode(task->memory),
    };
    files->last = file_index_last_summary(files->index);
    files->last.first_pass |= task->first;
    files->ok_is_set = files->last.ok_is_set;
}

void task_files_clear(TaskFiles *files)
{
    file_index_free(files->index);
    g_free(files->deferral);
    g_clear_pointer(&files->unplaced, g_hash_table_unref);
}

FileRecord task_files_recall(TaskFiles *files, const char *name)
{
    FileRecord record = {.name = files->shape == ONE_FILE ? 0 : hash_text(0, name)};
    file_index_recall(files->index, record.name, &record);
    return record;
}

/* Logs that logrotate has compressed were read before it did, and a sample needs one file. */
static bool is_left_out(const TaskFiles *files, const char *name)
{
    static const char *const endings[] = {".gz", ".xz", ".bz2", ".zst"};
    for (size_t i = 0; files->shape == LOG_PARTS && i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i]))
            return true;
    return files->task->sample && files->task->sample->bytes;
}

bool task_files_is_resting(TaskFiles *files, const char *name)
{
    FileRecord record = task_files_recall(files, name);
    if (is_left_out(files, name))
        return true;
    if (record.open || !record.content || file_recency(&record) >= files->last.recent_from)
        return false;
    size_t closed = file_index_closed_count(files->index);
    return closed > 2 * (size_t)files->rechecks &&
           hash_number(record.name, files->task->now) % (closed - files->rechecks) >=
               files->rechecks;
}

/* What a reader refused is tried again each day, since it may have been short of time. */
static uint32_t refused_stamp(const TaskFiles *files, uint64_t stamp)
{
    return stamp ? file_mark(hash_number(stamp, files->task->now / DAY)) : 0;
}

bool task_files_is_unchanged(TaskFiles *files, const char *name, uint64_t stamp)
{
    FileRecord record = task_files_recall(files, name);
    uint32_t mark = record.refusal ? refused_stamp(files, stamp) : file_mark(stamp);
    return (stamp && record.stamp == mark) || is_left_out(files, name);
}

static char *about(const TaskFiles *files, const char *name, const char *what)
{
    g_autofree char *text =
        files->shape == ONE_FILE ? g_strdup(what) : g_strdup_printf("%s: %s", name, what);
    return text_excerpt(text, -1, 2 * EXCERPT_LENGTH);
}

static Span named_time(const TaskFiles *files, const char *name)
{
    return time_in_name(name, files->task->probe->timezone, files->task->now);
}

/* NULL if the path names none. */
static char *member_of(const TaskFiles *files, const char *name, GError **error)
{
    if (files->shape == ONE_FILE || !files->task->probe->each)
        return nullptr;
    g_autofree char *path = g_strconcat(files->folder, name, nullptr);
    return probe_member(files->task->probe, path, strlen(path), error);
}

/* Adds the time in which the file changed. What earlier reads covered of it stays covered. */
static void add_recent_gap(const TaskFiles *files, Time modified, GArray *gaps)
{
    Span gap = {MAX(files->last.read_at, 1), files->task->now};
    gap.until = modified > gap.from ? MIN(modified, gap.until) : gap.until;
    Span *last = gaps->len ? &g_array_index(gaps, Span, gaps->len - 1) : nullptr;
    if (last && ((last->from <= gap.from && gap.from <= last->until) || gaps->len >= MOST_GAPS))
        last->until = MAX(last->until, gap.until);
    else
        g_array_append_val(gaps, gap);
}

static void refuse(TaskFiles *files, const FileVersion *version, uint32_t stamp, const char *why)
{
    FileRecord old = task_files_recall(files, version->name), record = old;
    g_autofree char *trouble = about(files, version->name, why);
    record.refusal = file_mark(hash_number(hash_number(0, version->size), version->modified));
    if (record.refusal == old.refusal && stamp == old.stamp && !g_strcmp0(trouble, old.trouble))
        return;

    g_autoptr(GArray) gaps =
        old.gaps ? g_array_copy(old.gaps) : g_array_new(FALSE, FALSE, sizeof(Span));
    bool is_new = !old.open && (files->last.first_pass || named_time(files, version->name).until);
    if (is_new && files->shape != ONE_FILE) {
        if (!files->unplaced)
            files->unplaced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        g_hash_table_insert(files->unplaced, g_strdup(version->name),
                            g_memdup2(&version->modified, sizeof(Time)));
    } else if (record.refusal != old.refusal) {
        add_recent_gap(files, version->modified, gaps);
    }
    g_autofree char *member = member_of(files, version->name, nullptr);
    record.member = member_mark(member);
    record.open = true;
    record.closes_at = NEVER;
    record.stamp = stamp;
    record.content = 0;
    record.resume_at = 0;
    record.gaps = gaps;
    record.trouble = trouble;
    file_index_write(files->index, record);
    files->progressed = true;
}

void task_files_refuse(TaskFiles *files, const FileVersion *version, const char *why)
{
    if (!is_left_out(files, version->name))
        refuse(files, version, 0, why);
}

static void forget_content(TaskFiles *files, const char *name, uint64_t stamp)
{
    FileRecord old = task_files_recall(files, name);
    if (stamp || old.content || old.open)
        file_index_write(files->index, (FileRecord){old.name, stamp ? file_mark(stamp) : 0});
}

void task_files_add_absent(TaskFiles *files, const char *name, uint64_t stamp)
{
    if (files->shape == ONE_FILE)
        refuse(files, &(FileVersion){name}, 0, "no such file");
    else
        forget_content(files, name, stamp);
    files->progressed |= stamp != 0;
}

void task_files_defer(TaskFiles *files, const char *name, const char *why)
{
    task_files_recall(files, name);
    if (!files->deferral)
        files->deferral = g_strdup(why);
}

bool task_files_admit(TaskFiles *files, const FileVersion *version)
{
    const Task *task = files->task;
    uint64_t most = probe_max_size(task->probe);
    if (version->size > most) {
        g_autofree char *limit = g_format_size_full(most, G_FORMAT_SIZE_IEC_UNITS);
        g_autofree char *why = g_strdup_printf("larger than the limit of %s (max_size)", limit);
        task_files_refuse(files, version, why);
        return false;
    }
    bool may_bring_many = files->last.first_pass || version->size - version->offset > SMALL_FILE;
    if (may_bring_many && task_tick_is_full(task)) {
        task_files_defer(files, version->name, TICK_IS_FULL);
        return false;
    }
    return !is_left_out(files, version->name);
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

static bool run_reader(const Task *task, const Document *document, Reading *part)
{
    reading_clear(part);
    reading_init(part);
    if (!document->offset && is_html(document->data, document->size))
        return fail(&part->error, HTML_PAGE);
    if (!task->sample)
        return task->probe->kind->read(task->probe, document, part, &part->error);
    task->sample->bytes = g_bytes_new(document->data, document->size);
    return true;
}

/* A part is the same one after rotation has added a number or a date to its name. */
static uint64_t part_mark(const char *name)
{
    size_t end = strlen(name), digits = end;
    while (digits && g_ascii_isdigit(name[digits - 1]))
        digits--;
    bool is_rotated = digits && digits < end && strchr(".-", name[digits - 1]);
    return file_mark(hash_bytes(0, name, is_rotated ? digits - 1 : end));
}

/* Says of each sighting which file and which member of a fleet it is from. */
static bool attribute(const TaskFiles *files, const char *name, Reading *part, FileRecord *record)
{
    g_autofree char *member = member_of(files, name, &part->error);
    record->member = member_mark(member);
    g_autofree char *file = files->shape == RUNS ? text_excerpt(name, -1, EXCERPT_LENGTH) : nullptr;
    for (guint i = 0; i < part->sightings->len; i++) {
        Sighting *sighting = &g_array_index(part->sightings, Sighting, i);
        if (member) {
            g_free(sighting->member);
            sighting->member = g_strdup(member);
        }
        if (files->shape == LOG_PARTS)
            sighting->branch = part_mark(name);
        if (file) {
            g_free(sighting->file);
            sighting->file = g_strdup(file);
            sighting->key = hash_text(sighting->key, name);
        }
    }
    return !part->error;
}

static void note_times(const TaskFiles *files, const Reading *part, FileRecord *record)
{
    Time now = files->task->now;
    if (part->covers_from || !record->first)
        record->first = part->covers_from ? part->covers_from : now;
    if (!part->sightings->len)
        return;

    const Sighting *oldest = &g_array_index(part->sightings, Sighting, 0);
    const Sighting *newest = oldest + part->sightings->len - 1;
    if (files->shape == RUNS) {
        bool had_ended = !record->open || record->flags & FILE_FINISHED;
        Time began = newest->start ? newest->start : had_ended ? newest->time : TIME_NONE;
        record->flags |= record->last && began > record->last ? FILE_REUSED : 0;
        record->flags &= ~FILE_FINISHED;
        if (newest->outcome == OUTCOME_OK || newest->outcome == OUTCOME_FAILED)
            record->flags |= FILE_FINISHED;
        record->first = MIN(record->first, oldest->time);
    }
    record->last = MIN(sighting_moment(newest), now);
}

/* A file stays open for as long as it is likely to change, or would be dear to read afresh. */
static Time closing_time(const TaskFiles *files, const char *name, const FileRecord *record)
{
    if (files->shape == ONE_FILE || record->flags & FILE_REUSED || record->trouble ||
        record->gaps || (files->shape == LOG_PARTS && !named_time(files, name).until))
        return NEVER;
    Time alive = files->last.first_pass && record->last ? record->last : files->task->now;
    if (!(record->flags & FILE_FINISHED))
        return alive + OPEN_IF_UNFINISHED;
    return alive + (version_needed_from(record) ? OPEN_IF_LARGE : OPEN_IF_FINISHED);
}

/* Moves what the reader made of one file into the file's record, and into the task's reading. */
static void absorb(TaskFiles *files, const FileVersion *version, Reading *part, FileRecord record)
{
    Task *task = files->task;
    g_autofree char *warning = part->warning ? about(files, version->name, part->warning) : nullptr;
    Time last_seen = record.last;
    note_times(files, part, &record);
    /* A file that is used again hides any run that it held in between. */
    if (record.flags & FILE_REUSED && part->covers_from > last_seen)
        reading_add_gap(part, (Span){last_seen, part->covers_from});
    record.flags = (record.flags & ~FILE_BLIND) | (part->is_blind ? FILE_BLIND : 0);
    record.refusal = 0;
    record.cursor = part->cursor ? part->cursor : record.cursor;
    record.gaps = part->gaps;
    record.trouble = warning;
    record.closes_at = closing_time(files, version->name, &record);
    record.open = record.closes_at > task->now;
    file_index_write(files->index, record);

    if (files->shape == ONE_FILE)
        task->reading->covers_from = part->covers_from;
    files->ok_is_set |= part->ok_is_set;
    task->reading->changed = files->progressed = true;
    task_absorb(task, part);
}

bool task_files_take(TaskFiles *files, const FileVersion *version, Time changed_at)
{
    const Task *task = files->task;
    if (!task_files_admit(files, version))
        return true;
    FileRecord record = task_files_recall(files, version->name);
    VersionChange change = version_compare(version, &record);
    if (change == VERSION_SAME) {
        uint32_t old_stamp = record.stamp;
        record.stamp = version->stamp ? file_mark(version->stamp) : 0;
        if (record.stamp != old_stamp)
            file_index_write(files->index, record);
        return true;
    }

    g_autofree char *path = g_strconcat(files->folder, version->name, nullptr);
    /* Later versions are dated by when they are seen, which is on the watcher's own clock. */
    if (!changed_at && files->last.first_pass && version->modified <= task->now)
        changed_at = version->modified;
    Document document = {
        .name = path,
        .now = task->now,
        .horizon = task->horizon,
        .cursor = record.cursor,
        .first_read = files->last.first_pass,
        .offset = change == VERSION_GREW ? record.resume_at : 0,
        .is_match = files->shape != ONE_FILE,
        .changed_at = changed_at,
    };
    g_auto(Reading) part = {};
    for (;; document.offset = 0) { /* a reader refuses a tail that is not enough for it */
        if (document.offset < version->offset)
            return false;
        document.data = version->data + (document.offset - version->offset);
        document.size = version->size - document.offset;
        if (run_reader(task, &document, &part) || !document.offset)
            break;
    }
    if (part.error || !attribute(files, version->name, &part, &record)) {
        refuse(files, version, refused_stamp(files, version->stamp), part.error->message);
        return true;
    }
    version_note(version, part.cursor ? part.resume_at : document.offset, &record);
    absorb(files, version, &part, record);
    return true;
}
