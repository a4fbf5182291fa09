#include "tests/sim/agent.h"

#include <string.h>

#include "base/hash.h"

#define LIE (500 * DAY)
#define RESTARTS 7
#define RETRIES 4

typedef struct {
    Agent *agent;
    GRand *dice;
    Deed *deed;
    Seconds length;
    Time published; /* for a run that pushes late, when its evidence shows */
    Seconds error;  /* of its clock */
} Performance;

static void leave(const Performance *run, ProbeKindId id, Time time, uint64_t tree, char *text)
{
    Trace trace = {MAX(time, run->published), time + run->error, tree, text};
    if (run->agent->has[id])
        g_array_append_val(run->agent->traces[id], trace);
    else
        g_free(text);
}

static void write_log(const Performance *run, Time time, const char *words)
{
    leave(run, PROBE_LOG, time, 0,
          g_strdup_printf("- %s %s\n", time_iso(time + run->error).text, words));
}

static void write_state(const Performance *run, Time time, const char *status, int retries)
{
    leave(
        run, PROBE_STATE, time, 0,
        g_strdup_printf(
            "{\"status\": \"%s\", \"started_at\": \"%s\", \"heartbeat\": \"%s\", \"retries\": %d}",
            status, time_iso(run->deed->start).text, time_iso(time).text, retries));
}

static void commit(const Performance *run, Time time, uint64_t tree)
{
    leave(run, PROBE_GIT, time, tree, g_strdup_printf("Work of %" G_GINT64_FORMAT, time));
}

static void go_in_circles(const Performance *run)
{
    for (int i = 1; i <= RESTARTS; i++) {
        Time time = run->deed->start + i * run->length / (RESTARTS + 2);
        write_log(run, time, "started");
        if (!run->agent->has[PROBE_LOG])
            commit(run, time, (uint64_t)i % 2);
    }
}

static void perform(const Performance *run)
{
    const Deed *deed = run->deed;
    Time end = deed->start + run->length;
    write_log(run, deed->start, "started");
    for (Time beat = deed->start; beat < end; beat += 5 * MINUTE)
        write_state(run, beat, "running", 0);
    if (deed->act == ACT_HANG)
        return;

    if (deed->act == ACT_LOOP)
        go_in_circles(run);
    for (int i = 1; i <= RETRIES && deed->act == ACT_RETRY; i++) {
        g_autofree char *words = g_strdup_printf("push failed, RETRY=%d", i);
        write_log(run, deed->start + i * run->length / (RETRIES + 1), words);
    }
    write_log(run, end, deed->act == ACT_FAIL ? "Status: FAILED disk full" : "done");
    write_state(run, end, deed->act == ACT_FAIL ? "failed" : "done",
                deed->act == ACT_RETRY ? RETRIES : 0);
    commit(run, end + g_rand_int_range(run->dice, -20, 40), hash_number(0, end));
}

static bool can_act(const Agent *agent, Act act)
{
    bool tells_outcome = agent->has[PROBE_LOG] || agent->has[PROBE_STATE];
    if (act == ACT_FAIL || act == ACT_RETRY || act == ACT_HANG)
        return tells_outcome;
    if (act == ACT_LOOP)
        return agent->is_scheduled && (agent->has[PROBE_LOG] || agent->has[PROBE_GIT]);
    return (act != ACT_PUSH_LATE && act != ACT_LIE) ||
           (!agent->has[PROBE_STATE] && agent->is_scheduled);
}

/* What noshow must say of a deed, and by when, worked out from the manual and not from the judge.
 */
static void foretell(const Performance *run, Seconds period, Act previous)
{
    const Agent *agent = run->agent;
    Deed *deed = run->deed;
    Time end = deed->start + run->length;
    Time deadline = deed->slot + (agent->learns_grace ? 2 * agent->first_period : agent->grace);
    bool only_state = !agent->has[PROBE_LOG] && (deed->act != ACT_SKIP || !agent->has[PROBE_GIT]);
    deed->erased_at = only_state && agent->has[PROBE_STATE] && deed->act != ACT_LOOP
                          ? deed->slot + period - 2 * MINUTE
                          : NEVER;

    const struct {
        Kind fault;
        Time at;
    } due[ACT_COUNT] = {
        [ACT_WELL] = {KIND_COUNT},
        [ACT_PUSH_LATE] = {KIND_COUNT},
        [ACT_SKIP] = {KIND_MISSING, deadline},
        [ACT_LIE] = {KIND_MISSING, deadline},
        [ACT_FAIL] = {KIND_FAILED, end},
        [ACT_RETRY] = {KIND_RETRIES, end},
        [ACT_HANG] = {KIND_STUCK, deed->start + agent->max_runtime + 1},
        /* A slot that looks fine is read only every 15 minutes. */
        [ACT_LOOP] = {KIND_LOOPING, end + 15 * MINUTE},
    };
    deed->fault = due[deed->act].fault;
    deed->provable_at = due[deed->act].at;
    if (agent->is_scheduled)
        return;
    deed->provable_at =
        deed->act == ACT_SKIP ? deed->slot + period - 3 * MINUTE : deed->provable_at + 15 * MINUTE;
    if (deed->act == ACT_SKIP && previous != ACT_WELL)
        deed->fault = KIND_COUNT;
}

static void live(Agent *agent, GRand *dice, Span span, Seconds period)
{
    Act previous = ACT_SKIP;
    for (Time slot = (span.from + period - 1) / period * period; slot < span.until;
         slot += period) {
        Deed deed = {slot, slot + g_rand_int_range(dice, -60, (int)agent->first_period / 12)};
        deed.act = g_rand_int_range(dice, 0, 4) || !agent->deeds->len
                       ? ACT_WELL
                       : (Act)g_rand_int_range(dice, 0, ACT_COUNT);
        deed.act = can_act(agent, deed.act) ? deed.act : ACT_SKIP;

        Performance run = {agent, dice, &deed,
                           g_rand_int_range(dice, 90, (int)agent->first_period / 6)};
        run.published = deed.act == ACT_PUSH_LATE
                            ? slot + g_rand_int_range(dice, (int)period / 2, 3 * (int)period)
                            : TIME_NONE;
        run.error = deed.act == ACT_LIE ? LIE : 0;
        if (deed.act != ACT_SKIP)
            perform(&run);
        foretell(&run, period, previous);
        g_array_append_val(agent->deeds, deed);
        previous = deed.act;
    }
}

static int by_visibility(const void *left, const void *right)
{
    return COMPARE(((const Trace *)left)->visible, ((const Trace *)right)->visible);
}

static void trace_clear(Trace *trace)
{
    g_free(trace->text);
}

Agent *agent_new(GRand *dice, int number, Span life, Time edit)
{
    static const Seconds periods[] = {HOUR, 2 * HOUR, 4 * HOUR, 12 * HOUR};
    Agent *agent = g_new0(Agent, 1);
    g_snprintf(agent->name, sizeof agent->name, "agent%d", number);
    int probes = g_rand_int_range(dice, 1, 8);
    for (ProbeKindId id = 0; id < PROBE_WORKFLOW; id++) {
        agent->has[id] = probes & 1 << id;
        agent->traces[id] = g_array_new(FALSE, FALSE, sizeof(Trace));
        g_array_set_clear_func(agent->traces[id], (GDestroyNotify)trace_clear);
    }
    agent->is_scheduled = g_rand_int_range(dice, 0, 4);
    agent->learns_grace = !g_rand_int_range(dice, 0, 4);
    agent->first_period = periods[g_rand_int_range(dice, 0, G_N_ELEMENTS(periods))];
    agent->period =
        edit != NEVER && agent->is_scheduled ? 2 * agent->first_period : agent->first_period;
    /* A learned grace starts at an hour, which the slowest healthy run must keep to. */
    agent->learns_grace &= agent->first_period <= 4 * HOUR;
    agent->grace = agent->first_period / 3;
    agent->max_runtime = agent->first_period * (g_rand_boolean(dice) ? 1 : 5) / 2;
    agent->deeds = g_array_new(FALSE, FALSE, sizeof(Deed));
    agent->log = g_string_new(NULL);

    live(agent, dice, (Span){life.from, MIN(edit, life.until)}, agent->first_period);
    if (edit < life.until)
        live(agent, dice, (Span){edit, life.until}, agent->period);
    for (ProbeKindId id = 0; id < PROBE_WORKFLOW; id++)
        g_array_sort(agent->traces[id], by_visibility);
    return agent;
}

void agent_free(Agent *agent)
{
    for (ProbeKindId id = 0; id < PROBE_WORKFLOW; id++)
        g_array_unref(agent->traces[id]);
    g_array_unref(agent->deeds);
    g_string_free(agent->log, TRUE);
    g_free(agent);
}

void agent_describe(const Agent *agent, bool is_edited, GString *config)
{
    int period = (int)(is_edited ? agent->period : agent->first_period);
    g_string_append_printf(config, "{ name = \"%s\"; backfill = \"300d\"; max_runtime = \"%ds\";",
                           agent->name, (int)agent->max_runtime);
    if (!agent->is_scheduled)
        g_string_append_printf(config, " max_silence = \"%ds\";", period * 3 / 2);
    else if (period == DAY)
        g_string_append(config, " schedule = \"@daily\";");
    else
        g_string_append_printf(config, " schedule = \"0 */%d * * *\";", (int)(period / HOUR));
    if (!agent->learns_grace)
        g_string_append_printf(config, " grace = \"%ds\";", (int)agent->grace);
    for (ProbeKindId id = 0; id < PROBE_WORKFLOW; id++)
        if (agent->has[id])
            g_string_append_printf(config, " %s = { url = \"/%s\"; };", probe_kinds[id]->name,
                                   agent->name);
    g_string_append(config, " },\n");
}

static void show_commits(const GArray *traces, guint first, guint end, const ReadOrder *order)
{
    g_autoptr(GPtrArray) by_time = g_ptr_array_new();
    for (guint i = first; i < end; i++) {
        const Trace *trace = &g_array_index(traces, Trace, i);
        guint place = by_time->len;
        while (place && ((Trace *)by_time->pdata[place - 1])->time > trace->time)
            place--;
        g_ptr_array_insert(by_time, (gint)place, (Trace *)trace);
    }
    for (guint i = 0; i < by_time->len; i++) {
        const Trace *trace = by_time->pdata[i];
        uint64_t key = hash_text(0, trace->text);
        Sighting sighting = {trace->time,         .retries = RETRIES_UNSTATED,
                             .key = key,          .gist = key,
                             .tree = trace->tree, .text = g_strdup(trace->text)};
        g_array_append_val(order->reading->sightings, sighting);
    }
    order->reading->covers_from = order->cursor ? TIME_NONE : order->horizon;
    order->reading->cursor = g_bytes_new_static("read", 4);
}

void agent_show(Agent *agent, const ReadOrder *order, ProbeKindId id, Time now, Time watchers_now)
{
    const GArray *traces = agent->traces[id];
    guint first = order->cursor ? agent->shown[id] : 0, end = agent->shown[id];
    for (; end < traces->len && g_array_index(traces, Trace, end).visible <= now; end++)
        if (id == PROBE_LOG)
            g_string_append(agent->log, g_array_index(traces, Trace, end).text);
    agent->shown[id] = end;

    Reading *reading = order->reading;
    /* The server's Date bounds what a watcher with a fast clock can claim. */
    reading->covers_until = MIN(now, watchers_now);
    reading->changed = end > first || !order->cursor;
    if (!reading->changed)
        return;
    if (id == PROBE_GIT) {
        show_commits(traces, first, end, order);
        return;
    }
    const char *text = id == PROBE_LOG ? agent->log->str
                       : end           ? g_array_index(traces, Trace, end - 1).text
                                       : "{}";
    Document document = {
        agent->name,   text,           id == PROBE_LOG ? agent->log->len : strlen(text),
        watchers_now,  order->horizon, order->cursor,
        !order->cursor};
    order->probe->kind->read(order->probe, &document, reading, &reading->error);
    g_assert_no_error(reading->error);
}

const Deed *agent_deed_at(const Agent *agent, Time time)
{
    guint low = 0, high = agent->deeds->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(agent->deeds, Deed, middle).slot - 2 * MINUTE <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &g_array_index(agent->deeds, Deed, low - 1) : NULL;
}
