#include "probes/readers/transcripts/session.h"

#include "base/hash.h"
#include "base/pattern.h"
#include "base/text.h"
#include "probes/readers/fatal_message.h"

/* A prompt after so long a silence shows that the run before it was killed. */
constexpr Seconds LONGEST_PAUSE = 30 * MINUTE;
constexpr int MOST_RUNS = 10000; /* that are sure to be kept of one read: the newest */
constexpr int ERROR_LENGTH = 200;
constexpr int NAMES_LENGTH = 80;

void session_clear(Session *session)
{
    agent_run_clear(&session->run);
    g_clear_error(&session->error);
    if (session->parts)
        g_string_free(g_steal_pointer(&session->parts), TRUE);
}

static void quote(char **place, const char *text, gssize size)
{
    g_free(*place);
    *place = text ? text_excerpt(text, size, ERROR_LENGTH) : nullptr;
}

/* Runs of one session are told apart by their starts. Where those may be equal, as when no time is
 * stated, their places in the file serve. */
static uint64_t run_id(const Session *session, const Sighting *sighting)
{
    if (session->run.id || !session->id)
        return session->run.id;
    bool may_share_start =
        session->run.offset && (!session->run.oldest || sighting->start == session->previous_start);
    return may_share_start ? hash_number(session->id, session->run.offset) : session->id;
}

/* A finished run keeps its key if the file is read again, even with its beginning cut off. */
static uint64_t sighting_key(const Session *session, const Sighting *sighting)
{
    const AgentRun *run = &session->run;
    uint64_t key = hash_bytes(run->identity, session->news.at, slice_size(session->news));
    key = hash_number(hash_number(key, session->id), sighting->outcome);
    if (!run->identity || !agent_run_is_over(run))
        key = hash_number(key, session->news_offset);
    /* The same words, written over others, are another run. */
    return session->id || run->identity ? key : hash_number(key, sighting->start);
}

void session_sight(Session *session)
{
    AgentRun *run = &session->run;
    if (!session->news.at)
        return;
    if (session->stray.at)
        quote(&run->warning, session->stray.at, (gssize)slice_size(session->stray));

    const TranscriptOptions *options = session->probe->options;
    Sighting sighting = {.retries = RETRIES_UNSTATED};
    date_sighting(run, &session->clues, session->has_moved, session->document->now, &sighting);
    agent_run_describe(run, options->max_denials, session->probe->timezone, &sighting);
    sighting.run_id = run->id = run_id(session, &sighting);
    sighting.key = sighting_key(session, &sighting);
    run->start = sighting.start;
    run->time = sighting.time;

    GArray *sightings = session->sightings;
    if (sightings->len && sighting.time < session->document->horizon &&
        g_array_index(sightings, Sighting, sightings->len - 1).time <= sighting.time)
        g_array_set_size(sightings, sightings->len - 1);
    if (sightings->len == 2 * MOST_RUNS)
        g_array_remove_range(sightings, 0, MOST_RUNS);
    g_array_append_val(sightings, sighting);
}

static void next_run(Session *session)
{
    /* What is known of the file's last change and newest line is about its last run. */
    Time changed = session->clues.changed;
    session->clues.changed = session->clues.heard = TIME_NONE;
    session->has_moved &= session->has_events;
    session_sight(session);
    session->clues = (TimeClues){.changed = changed};
    session->previous_start = session->run.start;
    agent_run_clear(&session->run);
    session->run.offset = session->offset;
    session->news = session->stray = (Slice){};
    session->has_moved = session->has_events = false;
}

static bool has_begun(const AgentRun *run)
{
    return run->phase >= PHASE_WORKING || run->flags & RUN_FAILED;
}

void session_name(Session *session, const char *id)
{
    uint64_t hash = id ? hash_text(0, id) : session->id;
    if (hash == session->id)
        return;
    if (session->id && has_begun(&session->run))
        next_run(session);
    session->id = hash;
    session->total = (Usage){};
}

static void note_news(Session *session)
{
    session->news = session->line;
    session->news_offset = session->offset;
}

void session_grow(Session *session)
{
    if (agent_run_is_over(&session->run))
        return;
    note_news(session);
    session->has_moved = true;
}

static void take_first_event(Session *session)
{
    AgentRun *run = &session->run;
    run->phase = PHASE_PREPARING;
    if (!(run->flags & RUN_FAILED))
        g_clear_pointer(&run->error, g_free);
    if (session->is_unique)
        run->identity = hash_bytes(0, session->line.at, slice_size(session->line));

    const AgentRun *replaced = session->replaced;
    if (replaced && run->identity && run->identity == replaced->identity) {
        run->start = replaced->start;
        run->time = agent_run_is_over(replaced) ? TIME_NONE : replaced->time;
        run->id = replaced->id;
        session->total = run->offset ? session->total : (Usage){};
    }
}

void session_touch(Session *session)
{
    AgentRun *run = &session->run;
    if (run->phase == PHASE_NO_EVENTS)
        take_first_event(session);
    if (session->time)
        run->oldest = run->oldest ? MIN(run->oldest, session->time) : session->time;
    run->newest = MAX(run->newest, session->time);
    note_news(session);
    session->has_moved = session->has_events = true;
}

void session_prepare(Session *session)
{
    if (!has_begun(&session->run))
        session_touch(session);
}

/* The run goes on, so whatever went wrong before did not end it. */
static void go_on(Session *session)
{
    AgentRun *run = &session->run;
    session_touch(session);
    run->phase = PHASE_WORKING;
    run->flags &= ~(RUN_FAILED | RUN_FIRM | RUN_AWOKEN);
    session->stray = (Slice){};
    g_clear_pointer(&run->cause, g_free);
    g_clear_pointer(&run->error, g_free);
    g_clear_pointer(&run->warning, g_free);
}

void session_begin(Session *session)
{
    if (has_begun(&session->run))
        next_run(session);
    go_on(session);
}

/* How long the run had been silent before this event; 0 if that is not known. */
static Seconds silence(const Session *session)
{
    const AgentRun *run = &session->run;
    if (session->time && run->newest)
        return MAX(session->time - run->newest, 0);
    return run->time && !session->has_events ? session->document->now - run->time : 0;
}

void session_prompt(Session *session, Seconds longest_gap)
{
    AgentRun *run = &session->run;
    if (run->phase < PHASE_WORKING ||
        silence(session) > (agent_run_is_over(run) ? longest_gap : LONGEST_PAUSE))
        session_begin(session);
    else
        go_on(session);
}

static void keep_words(AgentRun *run, const char *words, GMatchInfo *match)
{
    int begins = 0;
    if (match)
        g_match_info_fetch_pos(match, 0, &begins, nullptr);
    const char *line_end = memrchr(words, '\n', begins);
    quote(&run->words, line_end ? line_end : words, -1);
}

void session_conclude(Session *session, const char *words)
{
    const TranscriptOptions *options = session->probe->options;
    AgentRun *run = &session->run;
    g_autoptr(GMatchInfo) match = nullptr;
    run->flags &= ~(RUN_MATCHES_OK | RUN_MATCHES_FAILED);
    g_clear_pointer(&run->words, g_free);
    if (!words)
        return;
    if (options->ok && pattern_matches(options->ok, words, -1, nullptr, &session->error))
        run->flags |= RUN_MATCHES_OK;
    if (options->failed && pattern_matches(options->failed, words, -1, &match, &session->error))
        run->flags |= RUN_MATCHES_FAILED;

    /* Only words that would fail the run are kept, for quoting. */
    if (run->flags & RUN_MATCHES_FAILED)
        keep_words(run, words, match);
    else if ((options->ok && !(run->flags & RUN_MATCHES_OK)) || is_fatal_message(words))
        keep_words(run, words, nullptr);
}

void session_say(Session *session, const char *words)
{
    go_on(session);
    session->run.flags |= RUN_WORKED;
    session_conclude(session, words);
}

void session_say_part(Session *session, const char *words)
{
    session_say(session, nullptr);
    session->parts = g_string_append(session->parts ? session->parts : g_string_new(""), words);
}

void session_end_parts(Session *session)
{
    g_autoptr(GString) parts = g_steal_pointer(&session->parts);
    if (parts)
        session_conclude(session, parts->str);
}

void session_call(Session *session, const char *id, const char *caller, const char *tool,
                  const json_t *input)
{
    if (!caller)
        session_say(session, nullptr);
    else if (agent_run_is_over(&session->run) || !has_begun(&session->run))
        return;
    session_touch(session);
    calls_add(&session->run.calls, id, caller, tool, input);
}

void session_answer(Session *session, const char *id, const json_t *answer)
{
    if (agent_run_is_over(&session->run) || !has_begun(&session->run))
        return;
    session_touch(session);
    calls_answer(&session->run.calls, id, answer);
}

void session_deny(Session *session, const char *tool)
{
    AgentRun *run = &session->run;
    run->usage.denials++;
    if (!tool || (run->refused && strlen(run->refused) > NAMES_LENGTH))
        return;
    g_autofree char *name = text_excerpt(tool, -1, NAMES_LENGTH), *before = run->refused;
    g_auto(GStrv) names = g_strsplit(before ? before : "", ", ", -1);
    run->refused = g_strv_contains((const char *const *)names, name) ? g_steal_pointer(&before)
                   : before ? g_strconcat(before, ", ", name, nullptr)
                            : g_steal_pointer(&name);
}

void session_spend(Session *session, Usage step)
{
    Usage *usage = &session->run.usage;
    usage->duration += step.duration;
    usage->cost += step.cost;
    usage->tokens += step.tokens;
    if (session->run.phase != PHASE_NO_EVENTS && (step.cost || step.tokens))
        note_news(session);
}

/* A total that has fallen was counted afresh. */
static int64_t growth(int64_t before, int64_t now)
{
    return now >= before ? now - before : now;
}

void session_total(Session *session, Usage total)
{
    session_spend(session, (Usage){.cost = growth(session->total.cost, total.cost),
                                   .tokens = growth(session->total.tokens, total.tokens)});
    session->total = total;
}

static void set_cause(AgentRun *run, const char *cause)
{
    if (!cause)
        return;
    g_free(run->cause);
    run->cause = g_strdup(cause);
}

void session_warn(Session *session, const char *cause, const char *message)
{
    if (agent_run_is_over(&session->run))
        return;
    session_touch(session);
    session->stray = (Slice){};
    set_cause(&session->run, cause);
    quote(&session->run.warning, message, -1);
}

void session_fail(Session *session, const char *status, const char *message)
{
    AgentRun *run = &session->run;
    session_touch(session);
    run->flags |= RUN_FAILED;
    g_autofree char *shown =
        message && *message ? text_excerpt(message, -1, ERROR_LENGTH) : nullptr;
    g_autofree char *both = status && shown ? g_strconcat(status, ": ", shown, nullptr) : nullptr;
    quote(&run->error, both ? both : status ? status : shown ? shown : run->warning, -1);
    if (!shown)
        return;

    const char *cause = fatal_message_cause(shown, strlen(shown));
    set_cause(run, cause || run->cause || status ? cause : api_error_cause(shown));
    /* Older versions of Claude Code end the message with the time of the reset. */
    const char *reset = strstr(shown, "limit reached|");
    if (reset)
        run->resets_at =
            CLAMP(g_ascii_strtoll(strchr(reset, '|') + 1, nullptr, 10), 0, G_MAXUINT32);
}

void session_end(Session *session)
{
    const TranscriptOptions *options = session->probe->options;
    AgentRun *run = &session->run;
    session_touch(session);
    run->phase = PHASE_ENDED;
    calls_settle(&run->calls);
    g_autofree char *words = g_steal_pointer(&run->words);
    if (run->flags & RUN_FAILED)
        return;

    if (words && is_fatal_message(words))
        session_fail(session, nullptr, words);
    else if (run->flags & RUN_MATCHES_FAILED)
        session_fail(session, "the result matches `failed`", words);
    else if (options->ok && !(run->flags & RUN_MATCHES_OK))
        session_fail(session, "the result does not match `ok`", words);
    run->flags |= run->flags & RUN_FAILED ? RUN_FIRM : 0;
}

void session_stray(Session *session, Slice line)
{
    AgentRun *run = &session->run;
    line = slice_head(line, LONGEST_LINE);
    const char *cause = fatal_message_cause(line.at, slice_size(line));
    bool is_echo = run->flags & RUN_FAILED && session->news.at;
    if (cause && agent_run_is_over(run) && !is_echo)
        next_run(session);
    if (agent_run_is_over(run))
        return;

    session_grow(session);
    if (cause || (run->phase == PHASE_NO_EVENTS && !run->error))
        quote(&run->error, line.at, (gssize)slice_size(line));
    else
        session->stray = line;
    set_cause(run, cause);
    run->flags |= cause ? RUN_FAILED : 0;
}
