/* The plays and the simulation rely on window_check(), so each of its rules is broken here once. */
#include "monitor/judge/window_rules.h"

#include <string.h>

constexpr Time NOON = 1790856000; /* 2026-10-01 */
constexpr Time NOW = NOON + 10 * MINUTE;

/* A kept slot at 11:00 with two sightings, and a pending one at noon. */
typedef struct {
    Window window;
    Slot *kept, *pending;
    Observation *seen[2];
    Incident *incidents[2];
} Sample;

static void *add_copy(GPtrArray *list, const void *item, size_t size)
{
    g_ptr_array_add(list, g_memdup2(item, size));
    return list->pdata[list->len - 1];
}

static Slot *add_slot(Window *window, Time time, SlotState state)
{
    Slot slot = {time, ROW_SLOT, time - MINUTE, time + 30 * MINUTE, {state}};
    slot.carry.reach = slot.deadline;
    return add_copy(window->slots, &slot, sizeof slot);
}

static Sample sample_new()
{
    static const Job job = {.name = "agent"};
    Sample sample = {};
    Window *window = &sample.window;
    window_init(window, &job,
                &(JobRecord){.horizon = NOON - DAY, .begin = NOON - DAY, .serial = 2});
    window->loaded_from = window->judged_from = NOON - HOUR;

    sample.kept = add_slot(window, NOON - HOUR, SLOT_OK);
    sample.kept->verdict.first_seen = NOON - HOUR;
    sample.kept->runs_digest = 1;
    sample.pending = add_slot(window, NOON, SLOT_PENDING);
    for (int i = 0; i < 2; i++) {
        Observation seen = {.what.time = NOON - HOUR + i, .serial = i + 1};
        Incident incident = {.kind = i ? KIND_BLIND : KIND_MISSING};
        sample.seen[i] = add_copy(window->observations, &seen, sizeof seen);
        sample.incidents[i] = add_copy(window->incidents, &incident, sizeof incident);
    }
    return sample;
}

static void assert_breaks(Sample *sample, const char *rule)
{
    g_autoptr(GError) error = nullptr;
    g_assert_false(window_check(&sample->window, NOW, &error));
    if (!strstr(error->message, rule))
        g_test_fail_printf("expected “%s” in: %s", rule, error->message);
    window_clear(&sample->window);
}

#define BREAKS(rule, change)                                                                       \
    do {                                                                                           \
        Sample s = sample_new();                                                                   \
        change;                                                                                    \
        assert_breaks(&s, rule);                                                                   \
    } while (false)

static void test_a_sound_window()
{
    Sample sample = sample_new();
    g_assert_true(window_check(&sample.window, NOW, nullptr));
    window_clear(&sample.window);
}

static void test_rows()
{
    BREAKS("in order", s.pending->time = s.kept->time - 1);
    BREAKS("twice", s.pending->time = s.kept->time);
    BREAKS("opens by its time", s.kept->opens = s.kept->time + 1);
    BREAKS("deadline after", s.kept->deadline = s.kept->time - 1);
    BREAKS("context is not judged",
           (s.window.judged_from = NOON, s.kept->new_runs = run_records_new()));
    BREAKS("pending row", s.pending->deadline = NOW);
    BREAKS("pending row", s.pending->carry.reach = NOW);
    BREAKS("bad state", s.kept->verdict.state = SLOT_FAILED);
    BREAKS("has a run", s.kept->verdict.first_seen = TIME_NONE);
    BREAKS("has a run", s.kept->runs_digest = 0);
    BREAKS("says why", s.kept->verdict.problems = KIND_BIT(KIND_UNUSUAL));
}

static void test_what_is_carried()
{
    BREAKS("never goes back", s.window.before.reach = NEVER);
    BREAKS("never goes back", s.kept->carry.failed_at = NOON - HOUR);
    BREAKS("never goes back", s.kept->carry.stuck_at = NOON - HOUR);
    BREAKS("never goes back", s.kept->carry.open_start = NOON - HOUR);
    BREAKS("open start", s.kept->carry.open_start = NOON);
}

static void test_the_window_as_a_whole()
{
    BREAKS("clocks", s.window.record.final_before = NOON);
    BREAKS("clocks", s.window.record.horizon = NOON);
    BREAKS("is loaded", s.window.loaded_from = NOON);
    BREAKS("not final",
           s.window.record = ((JobRecord){.horizon = NOON, .begin = NOON, .final_before = NOON}));
    BREAKS("sightings are in order", s.seen[0]->what.time = NOON);
    BREAKS("numbers from the job", s.seen[1]->serial = 3);
    BREAKS("at most one incident", s.incidents[1]->kind = KIND_MISSING);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/window-rules/sound", test_a_sound_window);
    g_test_add_func("/window-rules/rows", test_rows);
    g_test_add_func("/window-rules/carry", test_what_is_carried);
    g_test_add_func("/window-rules/whole", test_the_window_as_a_whole);
    return g_test_run();
}
