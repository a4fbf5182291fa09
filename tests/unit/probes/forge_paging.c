/* Reads of a simulated GitHub, whose listings may lag: what they cover must be true. */
#include <string.h>

#include "base/json.h"
#include "tests/unit/probes/forge.h"

constexpr int MOST_RUNS = 3000;

typedef struct {
    Time created, ended;
    bool is_push, is_deleted;
} Run;

/* A run's id is its index plus one. */
typedef struct {
    Run runs[MOST_RUNS];
    int count;
    Time now, listed_as_of;
    bool is_spent;
    char *body, etag[20];
} Hub;

static void hub_free(Hub *hub)
{
    g_free(hub->body);
    g_free(hub);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hub, hub_free)

static void add_run(Hub *hub, Time created, Seconds length, bool is_push)
{
    g_assert_cmpint(hub->count, <, MOST_RUNS);
    hub->runs[hub->count++] = (Run){created, created + length, is_push};
}

static json_t *run_json(const Hub *hub, int id, Time as_of)
{
    const Run *run = &hub->runs[id - 1];
    bool has_ended = run->ended <= as_of;
    return json_pack("{si ss ss ss* so so}", "id", id, "event", run->is_push ? "push" : "schedule",
                     "status", has_ended ? "completed" : "in_progress", "conclusion",
                     has_ended ? "success" : nullptr, "created_at", json_time(run->created),
                     "updated_at", json_time(has_ended ? run->ended : run->created));
}

static int number_after(const char *path, const char *mark)
{
    return (int)g_ascii_strtoll(strstr(path, mark) + strlen(mark), nullptr, 10);
}

static json_t *page_json(const Hub *hub, const char *path)
{
    int size = number_after(path, "per_page="), page = number_after(path, "&page="), total = 0;
    json_t *runs = json_array();
    for (int id = hub->count; id; id--) {
        const Run *run = &hub->runs[id - 1];
        if (run->created <= hub->listed_as_of && !run->is_deleted && total++ / size == page - 1)
            json_array_append_new(runs, run_json(hub, id, hub->listed_as_of));
    }
    return json_pack("{si so}", "total_count", total, "workflow_runs", runs);
}

static Answer answer(const Question *question, void *context)
{
    Hub *hub = context;
    int id = g_str_has_prefix(question->path, "runs/") ? number_after(question->path, "/") : 0;
    if (hub->is_spent)
        return (Answer){ANSWER_PUT_OFF};
    if (id && hub->runs[id - 1].is_deleted)
        return (Answer){ANSWER_ABSENT};
    g_autoptr(json_t) json = id                            ? run_json(hub, id, hub->now)
                             : strchr(question->path, '?') ? page_json(hub, question->path)
                                                           : json_pack("{ss}", "state", "active");
    g_free(hub->body);
    hub->body = json_dumps(json, JSON_COMPACT);
    g_snprintf(hub->etag, sizeof hub->etag, "%x", g_str_hash(hub->body));
    if (!g_strcmp0(question->etag, hub->etag))
        return (Answer){ANSWER_UNCHANGED};
    return (Answer){ANSWER_BODY, hub->body, strlen(hub->body), hub->etag};
}

static bool read_at(Follower *follower, Hub *hub, Time now, Time listed_as_of)
{
    follower->now = hub->now = now;
    hub->listed_as_of = listed_as_of;
    return follower_read(follower, answer, hub);
}

static void note_outcomes(const Follower *follower, Outcome *told)
{
    for (guint i = 0; i < follower->reading.sightings->len; i++) {
        const Sighting *sighting = follower_sighting(follower, i);
        uint64_t id = sighting->run_id;
        g_assert_cmpint(told[id - 1], !=, OUTCOME_OK); /* neither twice, nor backwards */
        told[id - 1] = sighting->outcome;
    }
}

static void play(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Hub) hub = g_new0(Hub, 1);
    g_auto(Follower) follower = follower_new("github");
    Outcome told[MOST_RUNS] = {};
    Time now = FORGE_NOW;
    add_run(hub, now, 1, false);
    g_assert_true(read_at(&follower, hub, now, now));
    note_outcomes(&follower, told);
    for (int step = 0; step < 50; step++) {
        int burst = g_rand_int_range(random, 0, 12) ? 2 : 130;
        for (int count = g_rand_int_range(random, 0, burst); count; count--)
            add_run(hub, ++now, g_rand_int_range(random, 1, 2 * HOUR),
                    g_rand_int_range(random, 0, burst));
        now += g_rand_int_range(random, MINUTE, 40 * MINUTE);
        bool lags = !g_rand_int_range(random, 0, 5), is_refused = !g_rand_int_range(random, 0, 9);
        hub->is_spent = is_refused;
        /* A listing that lags lacks at least the first run. */
        bool is_good = read_at(&follower, hub, now, lags ? FORGE_NOW - 1 : now);
        if (lags || is_refused) {
            g_assert_true(!is_good || follower.reading.covers_until < now);
            continue;
        }
        g_assert_cmpint(follower.reading.covers_until, ==, now);
        g_assert_cmpint(follower.reading.covers_from, ==, TIME_NONE);
        note_outcomes(&follower, told);
        for (int i = 0; i < hub->count; i++) {
            const Run *run = &hub->runs[i];
            Outcome real = run->ended <= now ? OUTCOME_OK : OUTCOME_RUNNING;
            g_assert_cmpint(told[i], ==, run->is_push ? OUTCOME_NONE : real);
        }
    }
}

static void test_coverage_is_true()
{
    for (guint32 seed = 1; seed <= 20; seed++) {
        g_test_message("seed %u", seed);
        play(seed);
    }
}

static void test_an_older_state_proves_nothing()
{
    g_autoptr(Hub) hub = g_new0(Hub, 1);
    g_auto(Follower) follower = follower_new("github");
    add_run(hub, FORGE_NOW - HOUR, 10 * MINUTE, false);
    g_assert_true(read_at(&follower, hub, FORGE_NOW, FORGE_NOW));
    for (Time now = FORGE_NOW + MINUTE; now < FORGE_NOW + 3 * MINUTE; now += MINUTE) {
        g_assert_true(read_at(&follower, hub, now, FORGE_NOW - 55 * MINUTE));
        g_assert_cmpuint(follower.reading.sightings->len, ==, 0);
        g_assert_cmpint(follower.reading.covers_until, ==, FORGE_NOW);
    }
}

static void test_a_long_history_is_covered_as_far_as_it_was_read()
{
    g_autoptr(Hub) hub = g_new0(Hub, 1);
    for (int ago = 2000; ago; ago--)
        add_run(hub, FORGE_NOW - ago * MINUTE, 1, false);
    g_auto(Follower) all = follower_new("github");
    g_assert_true(read_at(&all, hub, FORGE_NOW, FORGE_NOW));
    g_assert_cmpint(all.reading.covers_from, ==, FORGE_NOW - 1000 * MINUTE);

    g_auto(Follower) recent = follower_new("github");
    recent.horizon = FORGE_NOW - 150 * MINUTE;
    g_assert_true(read_at(&recent, hub, FORGE_NOW, FORGE_NOW));
    g_assert_cmpint(recent.reading.covers_from, <=, recent.horizon);
    g_assert_cmpint(recent.questions, ==, 4);
}

static void test_a_run_that_is_deleted_while_it_is_followed()
{
    g_autoptr(Hub) hub = g_new0(Hub, 1);
    g_auto(Follower) follower = follower_new("github");
    add_run(hub, FORGE_NOW - HOUR, DAY, false);
    add_run(hub, FORGE_NOW - MINUTE, 1, true);
    g_assert_true(read_at(&follower, hub, FORGE_NOW, FORGE_NOW));
    hub->runs[0].is_deleted = true;
    g_assert_true(read_at(&follower, hub, FORGE_NOW + MINUTE, FORGE_NOW));
    g_assert_true(follower_sighting(&follower, 0)->flags & SIGHTING_UNKNOWN_STATUS);
    g_assert_true(read_at(&follower, hub, FORGE_NOW + 2 * MINUTE, FORGE_NOW));
    g_assert_cmpint(follower.questions, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/paging/coverage-is-true", test_coverage_is_true);
    g_test_add_func("/paging/older-state", test_an_older_state_proves_nothing);
    g_test_add_func("/paging/long-history", test_a_long_history_is_covered_as_far_as_it_was_read);
    g_test_add_func("/paging/deleted", test_a_run_that_is_deleted_while_it_is_followed);
    return g_test_run();
}
