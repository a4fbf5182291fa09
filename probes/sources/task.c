#include "probes/sources/task.h"

#include "base/error.h"
#include "base/text.h"
#include "probes/sources/cursor.h"

/* A cursor of any other format is dropped, which only costs a fresh read. */
#define CURSOR_FORMAT 1
#define ERROR_LENGTH 600

Task *task_new(const Probe *probe, GBytes *cursor, Time now, Time horizon, Reading *reading)
{
    Task *task = g_new(Task, 1);
    *task = (Task){.probe = probe, .now = now, .horizon = horizon, .reading = reading};
    CursorReader reader = {cursor};
    bool usable = cursor_get_number(&reader) == CURSOR_FORMAT;
    task->note = cursor_get_part(&reader);
    task->memory = cursor_get_part(&reader);
    task->first = !usable || reader.broken;
    if (task->first) {
        g_clear_pointer(&task->note, g_bytes_unref);
        g_clear_pointer(&task->memory, g_bytes_unref);
    }
    return task;
}

Task *task_new_sample(const Probe *probe, Time now, Time horizon, Sample *sample)
{
    Task *task = task_new(probe, NULL, now, horizon, g_new(Reading, 1));
    reading_init(task->reading);
    task->sample = sample;
    return task;
}

void task_free(Task *task)
{
    if (task->sample) {
        reading_clear(task->reading);
        g_free(task->reading);
    }
    g_bytes_unref(task->note);
    g_bytes_unref(task->memory);
    g_free(task);
}

void task_fail(Task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    GError **error = task->sample ? &task->sample->error : &task->reading->error;
    g_autofree char *safe = text_excerpt(cause, -1, ERROR_LENGTH);
    if (!*error)
        fail(error, "%s: %s", task->probe->label, safe);
}

static void tidy_sightings(GArray *sightings, Time horizon)
{
    sightings_sort(sightings);
    guint old = 0;
    for (; old < sightings->len; old++) {
        const Sighting *sighting = &g_array_index(sightings, Sighting, old);
        if (MAX(sighting->time, sighting->day_end) >= horizon)
            break;
    }
    if (old > 1)
        g_array_remove_range(sightings, 0, old - 1);
}

static bool same_part(GBytes *old, GBytes *new)
{
    return old == new || (old && new &&g_bytes_equal(old, new));
}

void task_finish(Task *task, GBytes *note, GBytes *memory)
{
    tidy_sightings(task->reading->sightings, task->horizon);
    if (!task->first && same_part(task->note, note) && same_part(task->memory, memory))
        return;
    GByteArray *cursor = g_byte_array_new();
    cursor_put_number(cursor, CURSOR_FORMAT);
    cursor_put_part(cursor, note);
    cursor_put_part(cursor, memory);
    task->reading->cursor = g_byte_array_free_to_bytes(cursor);
}
