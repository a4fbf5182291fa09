#include "tests/sim/traces.h"

#include "base/hash.h"

constexpr Seconds CLOCK_ERROR = 500 * DAY;
constexpr int RESTARTS = 7;
constexpr int RETRIES = 4;

typedef struct {
    GRand *dice;
    GArray *const *traces;
    const Setup *setup;
    TrueRun *run;
    const char *member; /* its name, or any word in a job that is no fleet */
    Time published;     /* nothing shows before this */
    Seconds clock_error;
    Time process_start; /* serves as the run's id in a log */
} Writer;

/* One event, as each form of evidence words it. */
typedef struct {
    const char *line, *status;
} Words;

static const Words start_words = {"started", "running"};

static void leave(const Writer *writer, ProbeKindId id, Trace trace)
{
    if (!writer->setup->has[id]) {
        trace_clear(&trace);
        return;
    }
    trace.visible = MAX(MAX(trace.time, trace.visible), writer->published);
    trace.time += writer->clock_error;
    trace.run = writer->run;
    trace.is_last = true;

    GArray *traces = writer->traces[id];
    if (!writer->clock_error) {
        Footprint *left = trace.left = &writer->run->left[id];
        if (left->count++) {
            g_array_index(traces, Trace, traces->len - 1).is_last = false;
        } else {
            left->first_time = trace.time;
            left->first_visible = trace.visible;
        }
        left->last_time = trace.time;
    }
    g_array_append_val(traces, trace);
}

static void write_line(const Writer *writer, Time time, Words words, int retries)
{
    TimeText stamp = time_iso(time + writer->clock_error);
    char *text = writer->setup->log_wording != LOG_HAS_RUN_IDS
                     ? g_strdup_printf("- %s [%s] %s\n", stamp.text, writer->member, words.line)
                     : g_strdup_printf("{\"time\": \"%s\", \"run_id\": \"%s-%" G_GINT64_FORMAT
                                       "\", \"status\": \"%s\", \"retries\": %d}\n",
                                       stamp.text, writer->member, writer->process_start,
                                       words.status, retries);
    leave(writer, PROBE_LOG, (Trace){.time = time, .visible = writer->run->start, .text = text});
}

static void write_state(const Writer *writer, Time time, Words words, int retries)
{
    if (!writer->setup->has[PROBE_STATE])
        return;
    Time start = writer->run->start;
    Trace trace = {.time = time};
    trace.text = g_strdup_printf(
        "{\"status\": \"%s\", \"started_at\": \"%s\", \"heartbeat\": \"%s\", \"retries\": %d}",
        words.status, time_iso(start).text, time_iso(time).text, retries);
    if (writer->setup->has_run_folders)
        trace.folder = g_strdup_printf("%s-%" G_GINT64_MODIFIER "x", writer->member, start);
    leave(writer, PROBE_STATE, trace);
}

static void commit(const Writer *writer, Time time, uint64_t tree)
{
    char *subject = g_strdup_printf("Work of %s, no. %" G_GINT64_FORMAT, writer->member, time);
    leave(writer, PROBE_GIT, (Trace){.time = time, .text = subject, .tree = tree});
}

/* It restarts again and again or, with no log to show that, undoes its own commits. */
static void write_loop(Writer *writer)
{
    const TrueRun *run = writer->run;
    for (int i = 1; i <= RESTARTS; i++) {
        writer->process_start = run->start + i * (run->end - run->start) / (2 * RESTARTS);
        write_line(writer, writer->process_start, start_words, 0);
        if (!writer->setup->has[PROBE_LOG])
            commit(writer, writer->process_start, hash_number(i % 2, run->start));
    }
}

static void write_retries(const Writer *writer)
{
    const TrueRun *run = writer->run;
    for (int i = 1; i <= RETRIES; i++) {
        g_autofree char *line = g_strdup_printf("push failed, RETRY=%d", i);
        write_line(writer, run->start + i * (run->end - run->start) / (RETRIES + 1),
                   (Words){line, "running"}, i);
    }
}

static Words closing_words(const Writer *writer)
{
    switch (writer->run->behaviour) {
    case AGENT_FAILS:
        return (Words){"Status: FAILED disk full", "failed"};
    case AGENT_ASKS:
        return (Words){"Status: blocked", "blocked"};
    case AGENT_HAS_NO_WORK:
        return (Words){"Status: no-op", "no-op"};
    default:
        return (Words){writer->setup->log_wording == LOG_SAYS_OK ? "done" : "Uploaded the post",
                       "done"};
    }
}

/* In a log that never says ok, a line before a start would pass for the end of a run that may
 * still be going. Nothing could tell the two apart. */
static bool may_write_preamble(const TrueRun *run)
{
    const Agent *agent = run->agent;
    const Setup *setup = agent->setup;
    if (setup->log_wording != LOG_NEVER_SAYS_OK)
        return setup->log_wording == LOG_SAYS_OK;
    Time from = setup->is_scheduled ? run->slot : run->start - setup->max_runtime;
    for (const TrueRun *earlier = agent_run(agent, agent_slot_at(agent, from)); earlier < run;
         earlier++)
        if (earlier->behaviour == AGENT_HANGS)
            return false;
    return true;
}

static void write_run(Writer *writer)
{
    const TrueRun *run = writer->run;
    Behaviour behaviour = run->behaviour;
    if (one_in(writer->dice, 10) && may_write_preamble(run))
        write_line(writer, run->start - 2, (Words){"Loading the settings"}, 0);
    write_line(writer, run->start, start_words, 0);
    for (Time beat = run->start; beat < run->end; beat += HEARTBEAT)
        write_state(writer, beat, start_words, 0);
    if (behaviour == AGENT_HANGS)
        return;

    if (behaviour == AGENT_LOOPS)
        write_loop(writer);
    if (behaviour == AGENT_RETRIES)
        write_retries(writer);
    int retries = behaviour == AGENT_RETRIES ? RETRIES : 0;
    write_line(writer, run->end, closing_words(writer), retries);
    write_state(writer, run->end, closing_words(writer), retries);

    /* Some agents commit the record of their failure. */
    if (behaviour == AGENT_FAILS ? one_in(writer->dice, 2)
                                 : behaviour != AGENT_ASKS && behaviour != AGENT_HAS_NO_WORK &&
                                       behaviour != AGENT_FORGETS_TO_COMMIT)
        commit(writer, run->end + random_seconds(writer->dice, -20, 40), hash_number(0, run->end));
}

/* With a repository, its stop_file is there for the first half of the slot. Otherwise the agent
 * wakes, sees its switch, and says so. */
static void write_stop(const Writer *writer)
{
    const TrueRun *run = writer->run;
    if (writer->setup->has[PROBE_GIT]) {
        leave(writer, PROBE_GIT, (Trace){.time = run->slot - 2 * MINUTE, .switches_on = true});
        leave(writer, PROBE_GIT, (Trace){.time = run->slot + writer->setup->period / 2 + MINUTE});
        return;
    }
    const Words words = {"stopped: kill switch on", "stopped"};
    write_line(writer, run->start, words, 0);
    write_state(writer, run->start, words, 0);
}

void traces_write(Agent *agent, GRand *dice, GArray *const traces[SIMULATED_PROBES])
{
    const Setup *setup = agent->setup;
    for (guint i = 0; i < agent->runs->len; i++) {
        TrueRun *run = agent_run(agent, i);
        Writer writer = {dice,
                         traces,
                         setup,
                         run,
                         agent->member ? agent->member : "agent",
                         .process_start = run->start};
        if (run->behaviour == AGENT_PUSHES_LATE)
            writer.published =
                run->slot + random_seconds(dice, setup->period / 2, 3 * setup->period);
        if (run->behaviour == AGENT_MISDATES)
            writer.clock_error = CLOCK_ERROR;

        if (run->behaviour == AGENT_IS_STOPPED)
            write_stop(&writer);
        else if (true_run_happened(run))
            write_run(&writer);
    }
}

void trace_clear(Trace *trace)
{
    g_free(trace->text);
    g_free(trace->folder);
}
