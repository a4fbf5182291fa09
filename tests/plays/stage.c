#include "tests/plays/stage.h"

#include <string.h>

#include "monitor/judge/reason.h"
#include "monitor/judge/window_rules.h"
#include "monitor/store/history.h"
#include "monitor/store/incidents.h"
#include "monitor/store/jobs.h"

#define JOB "agent"
#define USUAL_TOP                                                                                  \
    "notifiers = ({ name = \"chat\"; type = \"webhook\"; url = \"http://127.0.0.1/\"; });"

/* Send functions have no context of their own. */
static Stage *current;

static ProbeKindId probe_named(const char *name)
{
    ProbeKindId id = 0;
    while (id < PROBE_KIND_COUNT && !g_str_equal(probe_kinds[id]->name, name))
        id++;
    return id;
}

/* Every job is shown the same, so only the last to ask moves a source on. */
static void read_sources(const Tick *tick, const ReadOrder *orders, size_t count)
{
    Stage *stage = (Stage *)tick;
    Source before[PROBE_KIND_COUNT];
    memcpy(before, stage->sources, sizeof before);
    for (size_t i = 0; i < count; i++) {
        ProbeKindId id = probe_named(orders[i].probe->kind->name);
        stage->sources[id] = before[id];
        source_read(&stage->sources[id], &orders[i], tick->now);
    }
}

static void hear(Listener *listener, const Message *message, size_t alerts)
{
    for (size_t i = 0; i < alerts; i++)
        g_string_append_printf(listener->events, "%s%c%s", i ? " " : "",
                               "+~-"[message->alerts[i].event], message->alerts[i].kind);
    g_string_printf(listener->text, "[%s]\n", message->title);
    for (size_t i = 0; i < message->item_count; i++)
        g_string_append_printf(listener->text, "%s\n%s\n%s\n", message->items[i].headline,
                               message->items[i].details,
                               message->items[i].link ? message->items[i].link : "");
}

static void carry(TransferLoop *, Delivery *deliveries, size_t count)
{
    for (Delivery *delivery = deliveries; delivery < deliveries + count; delivery++) {
        Listener *listener = &current->listeners[delivery->notifier - current->config->notifiers];
        const char *does = listener->behaviour;
        delivery->delivered = g_str_equal(does, "works") || g_str_equal(does, "drops");
        delivery->alerts_dropped = g_str_equal(does, "drops");
        delivery->alerts_accepted =
            delivery->delivered ? delivery->message->alert_count : g_str_equal(does, "trickles");
        delivery->permanent = g_str_equal(does, "refuses");
        delivery->retry_after = g_str_equal(does, "rests") ? DAY : 0;
        delivery->error = delivery->delivered ? nullptr : g_strdup_printf("it %s", does);
        if (delivery->delivered || delivery->alerts_accepted)
            hear(listener, delivery->message, delivery->alerts_accepted);
    }
}

static void check_window(const Window *window, Time now)
{
    g_autoptr(GError) error = nullptr;
    window_check(window, now, &error);
    g_assert_no_error(error);
}

void stage_init(Stage *stage)
{
    *stage = (Stage){{.store = store_open(nullptr, STORE_WRITE, true, nullptr),
                      .pretending = true,
                      .read = read_sources,
                      .send = carry,
                      .inspect = check_window},
                     .top = g_strdup(USUAL_TOP)};
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        source_init(&stage->sources[id]);
    for (int i = 0; i < MOST_CHANNELS; i++)
        stage->listeners[i] =
            (Listener){g_strdup("works"), g_string_new(nullptr), g_string_new(nullptr)};
    current = stage;
}

void stage_clear(Stage *stage)
{
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        source_clear(&stage->sources[id]);
    for (int i = 0; i < MOST_CHANNELS; i++) {
        g_free(stage->listeners[i].behaviour);
        g_string_free(stage->listeners[i].events, TRUE);
        g_string_free(stage->listeners[i].text, TRUE);
    }
    store_close(stage->tick.store);
    config_free(stage->config);
    g_free(stage->top);
}

static bool configure(Stage *stage, int count, const char *settings, GError **error)
{
    g_autoptr(GString) job = g_string_new(nullptr), text = g_string_new(stage->top);
    g_auto(GStrv) words = g_strsplit(settings, " ", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *name = g_strndup(*word, strcspn(*word, "?"));
        if (g_str_equal(*word, "hourly"))
            g_string_append(job, "schedule = \"0 * * * *\"; grace = \"20m\"; ");
        else if (g_str_equal(*word, "fleet"))
            g_string_append(job, "log = { url = \"/log\"; each = \"(.)\"; }; ");
        else if (g_str_equal(*word, "workflow"))
            g_string_append(job,
                            "workflow = { url = \"https://host.example/a/b\"; file = \"a\"; }; ");
        else if (probe_named(name) < PROBE_KIND_COUNT && g_strcmp0(word[1], "=") != 0)
            g_string_append_printf(job,
                                   "%s = { url = \"https://host.example/%s\"; optional = %s; }; ",
                                   name, name, strchr(*word, '?') ? "true" : "false");
        else
            g_string_append_printf(job, "%s ", *word);
    }
    g_string_append(text, "jobs = (");
    for (int i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("name = \"" JOB "%.0d\";", i);
        g_string_append_printf(text, "{ %s %s },", strstr(job->str, "name =") ? "" : name,
                               job->str);
    }
    config_free(stage->config);
    return (stage->tick.config = stage->config =
                config_parse(g_string_append(text, ");")->str, "/dev/null/play", error));
}

static bool expect(const char *expected, const char *found, GError **error)
{
    return g_str_equal(expected, found) || fail(error, "found \"%s\"", found);
}

static bool expect_within(const char *expected, bool present, const char *text, GError **error)
{
    return !strstr(text, expected) != present || fail(error, "found:\n%s", text);
}

static bool tick(Stage *stage, const char *events, GError **error)
{
    for (int i = 0; i < MOST_CHANNELS; i++)
        g_string_truncate(stage->listeners[i].events, 0);
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        stage->sources[id].reads = 0;
    stage->tick.overdue = false;
    return tick_judge(&stage->tick, error) && tick_deliver(&stage->tick, error) &&
           expect(events, stage->listeners[0].events->str, error);
}

static int64_t job_id(const Stage *stage)
{
    return store_find_job(stage->tick.store, stage->config->jobs[0].name).id;
}

static void add_pause(const Stage *stage, Span pause)
{
    store_add_pause(stage->tick.store, JOB, pause);
    g_autoptr(GPtrArray) members = store_members(stage->tick.store, job_id(stage));
    for (guint i = 0; i < members->len; i++)
        store_add_pause(stage->tick.store, members->pdata[i], pause);
}

static bool direct_at(Stage *stage, Time time, char **words, const char *rest, GError **error)
{
    Store *store = stage->tick.store;
    ProbeKindId id = probe_named(words[0]);
    if (id < PROBE_KIND_COUNT) {
        source_add(&stage->sources[id], id, time, words + 1);
    } else if (g_str_equal(words[0], "tick")) {
        stage->tick.now = time;
        return tick(stage, rest, error);
    } else if (g_str_equal(words[0], "switch")) {
        SwitchChange change = {time, g_str_equal(rest, "on")};
        g_array_append_val(stage->sources[PROBE_GIT].switches, change);
    } else if (g_str_equal(words[0], "pause")) {
        add_pause(stage, (Span){time, play_time(rest)});
    } else if (g_str_equal(words[0], "resume")) {
        store_end_pause(store, JOB, time);
    } else if (g_str_equal(words[0], "rotate")) {
        stage->sources[PROBE_LOG].begins = time;
    } else if (g_str_equal(words[0], "reset")) {
        post_closing(&(AlertContext){store, stage->config, time}, JOB, job_id(stage),
                     "it was reset");
        store_reset_job(store, JOB, TIME_NONE);
    } else {
        return fail(error, "no such direction");
    }
    return true;
}

static bool direct_source(Source *source, char **words, GError **error)
{
    if (g_str_equal(words[0], "down") || g_str_equal(words[0], "up"))
        source->is_down = g_str_equal(words[0], "down");
    else if (g_str_equal(words[0], "touched"))
        source->was_touched = true;
    else if (g_str_equal(words[0], "age"))
        source->age = g_ascii_strtoll(words[1], nullptr, 10);
    else if (g_str_equal(words[0], "forgets"))
        source->sightings_shown = g_array_set_size(source->sightings, 0)->len;
    else
        return fail(error, "no such direction");
    return true;
}

static bool check_slots(const Stage *stage, const char *verb, const char *expected, GError **error)
{
    g_autoptr(GPtrArray) slots =
        store_slots(stage->tick.store, job_id(stage), (Span){0, NEVER}, NEVER);
    g_autoptr(GString) states = g_string_new(nullptr), reasons = g_string_new(nullptr);
    for (guint i = 0; i < slots->len; i++) {
        const Slot *slot = slots->pdata[i];
        g_autofree char *reason = slot_reason(&stage->config->jobs[0], slot);
        g_string_append_printf(states, "%s%s", i ? " " : "", state_names[slot->verdict.state]);
        g_string_append_printf(reasons, "%s\n", reason);
    }
    return g_str_equal(verb, "slots") ? expect(expected, states->str, error)
                                      : expect_within(expected, true, reasons->str, error);
}

static void acknowledge(const Stage *stage)
{
    g_autoptr(GPtrArray) incidents = store_recent_incidents(stage->tick.store, NEVER);
    for (guint i = 0; i < incidents->len; i++) {
        JobIncident *item = incidents->pdata[i];
        item->incident.acked = true;
        store_save_incident(stage->tick.store, item->job_id, &item->incident);
    }
}

static bool check_reads(const Stage *stage, const char *expected, GError **error)
{
    int reads = 0;
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        reads += stage->sources[id].reads;
    g_autofree char *found = g_strdup_printf("%d", reads);
    return expect(expected, found, error);
}

static const char *after_word(const char *line)
{
    line += strcspn(line, " ");
    return line + strspn(line, " ");
}

bool stage_direct(Stage *stage, const char *line, GError **error)
{
    g_autofree char *verb = g_strndup(line, strcspn(line, " "));
    const char *rest = after_word(line);
    if (g_str_equal(verb, "job"))
        return configure(stage, 1, rest, error);
    if (g_str_equal(verb, "jobs"))
        return configure(stage, (int)g_ascii_strtoll(rest, nullptr, 10), after_word(rest), error);
    if (g_str_equal(verb, "slots") || g_str_equal(verb, "why"))
        return check_slots(stage, verb, rest, error);
    if (g_str_equal(verb, "says") || g_str_equal(verb, "omits"))
        return expect_within(rest, g_str_equal(verb, "says"), stage->listeners[0].text->str, error);
    if (g_str_equal(verb, "reads"))
        return check_reads(stage, rest, error);
    if (g_str_equal(verb, "overdue"))
        return stage->tick.overdue || fail(error, "nothing is");
    if (g_str_equal(verb, "top")) {
        g_free(stage->top);
        stage->top = g_strconcat(strstr(rest, "notifiers") ? "" : USUAL_TOP, rest, nullptr);
        return true;
    }
    if (g_str_equal(verb, "ack")) {
        acknowledge(stage);
        return true;
    }

    const Notifier *notifier = config_notifier(stage->config, verb, nullptr);
    Listener *listener =
        notifier ? &stage->listeners[notifier - stage->config->notifiers] : nullptr;
    if (listener && g_str_has_prefix(rest, "heard"))
        return expect(after_word(rest), listener->events->str, error);
    if (listener && g_str_equal(rest, "silent"))
        return expect("", listener->text->str, error);
    if (listener) {
        g_free(listener->behaviour);
        listener->behaviour = g_strdup(rest);
        return true;
    }

    g_auto(GStrv) words = nullptr;
    if (!g_shell_parse_argv(rest, nullptr, &words, error))
        return false;
    return probe_named(verb) < PROBE_KIND_COUNT
               ? direct_source(&stage->sources[probe_named(verb)], words, error)
               : direct_at(stage, play_time(verb), words, after_word(rest), error);
}
