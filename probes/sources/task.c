#include "probes/sources/task.h"

#include "base/error.h"
#include "base/text.h"
#include "probes/cursor.h"

#define CURSOR_LAYOUT "task 1" /* the memory and the note */
constexpr int SIGHTINGS_BEFORE_TIDYING = 10000;
constexpr int MOST_LOAD = 1000000;
constexpr int LOAD_OF_A_FILE = 6; /* its record takes as much memory as so many sightings */
constexpr int ERROR_LENGTH = 600;

static GBytes *bytes_of(GBytes *cursor, CursorPart part)
{
    if (!part.size)
        return nullptr;
    const char *whole = g_bytes_get_data(cursor, nullptr);
    return g_bytes_new_from_bytes(cursor, (const char *)part.data - whole, part.size);
}

static CursorPart part_of(GBytes *bytes)
{
    CursorPart part = {};
    part.data = bytes ? g_bytes_get_data(bytes, &part.size) : nullptr;
    return part;
}

Task *task_new(const Probe *probe, GBytes *cursor, Time now, Time horizon, Reading *reading)
{
    Task *task = g_new(Task, 1);
    *task = (Task){.probe = probe, .now = now, .horizon = horizon, .reading = reading};
    CursorPart parts[2];
    task->first = !cursor_split(cursor, CURSOR_LAYOUT, parts, G_N_ELEMENTS(parts));
    task->memory = bytes_of(cursor, parts[0]);
    task->note = bytes_of(cursor, parts[1]);
    return task;
}

Task *task_new_sample(const Probe *probe, Time now, Time horizon, Sample *sample)
{
    Task *task = task_new(probe, nullptr, now, horizon, g_new(Reading, 1));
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

static void set_load(Task *task, size_t load)
{
    if (task->tick_load)
        *task->tick_load = *task->tick_load - task->load + load;
    task->load = load;
}

bool task_tick_is_full(const Task *task)
{
    return task->tick_load && *task->tick_load > MOST_LOAD;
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
    if (task->load) { /* or one that fails at every tick would keep the others waiting for ever */
        g_array_unref(task->reading->sightings);
        task->reading->sightings = sightings_new();
        set_load(task, 0);
    }
}

/* Whether a sighting is wanted, when they are asked about from the newest back. A hint does not
 * stand in for the last real sign of life. */
static bool is_wanted(const Sighting *sighting, Time horizon, GHashTable *members[2])
{
    if (MAX(sighting_moment(sighting), sighting->day_end) >= horizon)
        return true;
    GHashTable **seen = &members[(sighting->flags & SIGHTING_HINTS) != 0];
    *seen = *seen ? *seen : g_hash_table_new(g_str_hash, g_str_equal);
    const char *member = sighting->member ? sighting->member : "";
    return !g_hash_table_contains(*seen, member) && g_hash_table_add(*seen, (char *)member);
}

static void tidy_sightings(Task *task)
{
    GArray *sightings = task->reading->sightings;
    sightings_sort(sightings);
    GHashTable *members[2] = {};
    guint dropped = sightings->len;
    for (guint i = sightings->len; i--;) {
        Sighting sighting = g_array_index(sightings, Sighting, i);
        if (is_wanted(&sighting, task->horizon, members)) {
            g_array_index(sightings, Sighting, i) = g_array_index(sightings, Sighting, --dropped);
            g_array_index(sightings, Sighting, dropped) = sighting;
        }
    }
    g_clear_pointer(&members[0], g_hash_table_unref);
    g_clear_pointer(&members[1], g_hash_table_unref);
    if (dropped)
        g_array_remove_range(sightings, 0, dropped);
    task->tidied = sightings->len;
}

void task_absorb(Task *task, Reading *part)
{
    Reading *reading = task->reading;
    guint before = reading->sightings->len;
    if (before) {
        gsize count;
        g_autofree Sighting *sightings = g_array_steal(part->sightings, &count);
        g_array_append_vals(reading->sightings, sightings, (guint)count);
    } else {
        GArray *empty = reading->sightings;
        reading->sightings = part->sightings;
        part->sightings = empty;
    }
    if (reading->sightings->len > 2 * task->tidied + SIGHTINGS_BEFORE_TIDYING)
        tidy_sightings(task);
    set_load(task, task->load + LOAD_OF_A_FILE + reading->sightings->len - before);

    if (!reading->switches)
        reading->switches = g_steal_pointer(&part->switches);
    if (!reading->cause)
        reading->cause = g_steal_pointer(&part->cause);
}

static bool same_part(GBytes *old, GBytes *new)
{
    return old == new || (old && new && g_bytes_equal(old, new));
}

void task_finish(Task *task, GBytes *note, GBytes *memory)
{
    tidy_sightings(task);
    if (!task->first && same_part(task->note, note) && same_part(task->memory, memory))
        return;
    CursorPart parts[] = {part_of(memory), part_of(note)};
    task->reading->cursor = cursor_join(CURSOR_LAYOUT, parts, G_N_ELEMENTS(parts));
}
