#include "probes/readers/state.h"

#include "base/hash.h"
#include "base/text.h"
#include "base/zone.h"
#include "probes/readers/document.h"
#include "probes/readers/json_path.h"
#include "probes/readers/state_facts.h"
#include "probes/readers/timestamp.h"

#define MEMO_KIND "state 1"

/* What is remembered of the version that was read last. */
typedef struct {
    uint64_t version, progress; /* hashes */
    Time time, start, progress_since;
    int64_t order; /* a DateOrder that some version gave away */
} Memo;

/* A file that holds nothing but a time, as `date > heartbeat` leaves it, is read as a string. */
static json_t *parse(Slice text, GError **error)
{
    if (json_is_crowded(text)) {
        fail(error, "the file has too many values: over a million");
        return NULL;
    }
    json_error_t cause;
    json_t *root = json_loadb(text.at, slice_size(text), JSON_LENIENT | JSON_DECODE_ANY, &cause);
    if (root)
        return root;

    Slice whole = slice_trim(text, " \t\r\n"), rest = whole;
    Stamp stamp;
    if (stamp_take(&rest, &stamp) && slice_is_empty(rest))
        root = json_stringn(whole.at, slice_size(whole));
    if (!root && slice_is_empty(whole)) {
        fail(error, "the file is empty");
    } else if (!root) {
        g_autofree char *why = text_excerpt(cause.text, -1, EXCERPT_LENGTH);
        bool is_timed_text = !is_one_of(*whole.at, "{<`/") &&
                             stamp_find(slice_head(whole, LONGEST_LINE), &stamp, &rest);
        fail(error, "not valid JSON: line %d: %s%s", cause.line, why,
             is_timed_text ? "; if the file is plain text, read it as a `log`" : "");
    }
    return root;
}

static uint64_t hash_json(const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    uint64_t hash = hash_text(0, text);
    free(text);
    return hash;
}

static uint64_t hash_facts(const Facts *facts, uint64_t progress)
{
    uint64_t hash = stamp_hash(stamp_hash(progress, &facts->time), &facts->start);
    hash = stamp_hash(hash, &facts->deadline);
    return hash_number(hash_number(hash, facts->status.outcome), facts->status.retries);
}

static char *describe(const Facts *facts)
{
    char text[2 * LONGEST_LINE];
    const char *name = outcome_name(facts->status.outcome);
    Slice status = slice_head(facts->status_text, EXCERPT_LENGTH);
    Slice detail = slice_head(facts->detail, LONGEST_LINE);
    if (slice_is_empty(status))
        status = slice_of(name ? name : "");

    char *end = mempcpy(text, status.at, slice_size(status));
    if (!slice_is_empty(detail))
        end = mempcpy(stpcpy(end, end > text ? ": " : ""), detail.at, slice_size(detail));
    return text_excerpt(text, end - text, EXCERPT_LENGTH);
}

static bool resolve(const Stamp *stamp, const TimeContext *context, Time *time, GError **error)
{
    return !stamp->has_date || timestamp_resolve(stamp, context, time, error);
}

static bool place_in_time(const Facts *facts, TimeContext context, const Memo *old,
                          Sighting *sighting, GError **error)
{
    context.previous = old->time;
    if (!resolve(&facts->time, &context, &sighting->time, error) ||
        !resolve(&facts->deadline, &context, &sighting->deadline, error))
        return false;
    context.previous = old->start;
    if (!resolve(&facts->start, &context, &sighting->start, error))
        return false;

    /* What an earlier run left in the file says nothing about this one. */
    sighting->time = sighting_moment(sighting);
    if (sighting->deadline < sighting->start)
        sighting->deadline = TIME_NONE;
    if (facts->time.has_date && !facts->time.has_clock)
        sighting->day_end = zone_day(context.zone, sighting->time).until;
    return true;
}

/* Whether a version that is not timed by the agent's clock shows a run. */
static bool shows_untimed_run(const Document *document, Outcome outcome, bool by_watcher)
{
    if (document->first_read)
        return outcome && outcome != OUTCOME_OK;
    return outcome || by_watcher;
}

static void track_progress(const Memo *old, Memo *memo, Sighting *sighting)
{
    bool stands_still = memo->progress == old->progress && sighting->start == old->start &&
                        old->progress_since && old->progress_since <= sighting->time;
    sighting->progress_since = stands_still ? old->progress_since : sighting->time;
    /* With no start to tell runs apart, the end of one is what resets the count. */
    memo->progress_since = sighting->outcome == OUTCOME_RUNNING || !sighting->outcome
                               ? sighting->progress_since
                               : TIME_NONE;
}

/* A mark that is no later than the last run's time was left by that run. */
static bool add_going_run(const Facts *facts, const TimeContext *context, const Memo *memo,
                          Reading *reading, GError **error)
{
    Sighting going = {
        .outcome = OUTCOME_RUNNING, .retries = RETRIES_UNSTATED, .key = memo->version};
    if (!resolve(&facts->going_since, context, &going.start, error))
        return false;
    if (going.start > memo->time) {
        going.time = memo->time ? memo->time : going.start;
        going.text = g_strdup(outcome_name(going.outcome));
        g_array_append_val(reading->sightings, going);
    }
    return true;
}

static bool read_version(const Probe *probe, const Document *document, json_t *state,
                         Reading *reading, GError **error)
{
    const StateOptions *options = probe->options;
    Facts facts;
    if (!state_facts(state, options, &facts, error))
        return false;
    bool by_watcher = g_strcmp0(options->clock, "watcher") == 0;
    bool timed = !by_watcher && (facts.time.has_date || facts.start.has_date);
    json_t *progress =
        options->progress_key ? json_path_find(state, options->progress_key, NULL) : NULL;

    Memo old = {0};
    memo_unpack(document->cursor, MEMO_KIND, &old, sizeof old);
    Memo memo = {.progress = progress ? hash_json(progress) : 0,
                 .order = facts.time.shows ? facts.time.shows : old.order};
    uint64_t key = timed ? hash_facts(&facts, memo.progress) : hash_json(state);
    bool is_going = !by_watcher && facts.going_since.has_date;
    memo.version = is_going ? stamp_hash(key, &facts.going_since) : key;
    if (memo.version == old.version)
        return true;

    Sighting sighting = {.outcome = facts.status.outcome, .retries = facts.status.retries};
    TimeContext context = {probe->timezone, document->now, date_order_named(options->date_order)};
    context.order = context.order ? context.order : (DateOrder)memo.order;
    if (!by_watcher && !place_in_time(&facts, context, &old, &sighting, error))
        return false;
    bool is_idle = !sighting.outcome && meaning_of(facts.status_text).traits & WORD_IDLE;
    sighting.flags = is_idle ? SIGHTING_ENDS_RUN : 0;
    if (!timed && shows_untimed_run(document, is_idle ? OUTCOME_OK : sighting.outcome, by_watcher))
        sighting.time = document->now;

    if (sighting.time) {
        sighting.key = hash_number(key, timed ? 0 : document->now);
        sighting.text = describe(&facts);
        if (progress)
            track_progress(&old, &memo, &sighting);
        g_array_append_val(reading->sightings, sighting);

        bool continues = sighting.start && sighting.start == old.start;
        if (!continues && sighting.time <= document->now + CLOCK_TOLERANCE)
            reading->covers_from = sighting.time;
        memo.time = sighting.time;
        memo.start = sighting.start;
    } else if (old.time) {
        /* It has been emptied, perhaps after runs that were never read. */
        reading->covers_from = document->now;
    }
    reading->cursor = memo_pack(MEMO_KIND, &memo, sizeof memo);
    return !is_going || add_going_run(&facts, &context, &memo, reading, error);
}

static bool read_state(const Probe *probe, const Document *document, Reading *reading,
                       GError **error)
{
    const StateOptions *options = probe->options;
    Slice text;
    g_autoptr(json_t) root = document_text(document, &text, error) ? parse(text, error) : NULL;
    if (!root)
        return false;

    json_t *state = options->select ? json_path_find(root, options->select, error) : root;
    if (!state)
        g_prefix_error(error, "`select`: ");
    return state && read_version(probe, document, state, reading, error);
}

static const char *const clocks[] = {"agent", "watcher", NULL};

static const Setting settings[] = {
    SETTING(StateOptions, select, SETTING_TEXT),
    SETTING(StateOptions, time_key, SETTING_TEXT),
    SETTING(StateOptions, start_key, SETTING_TEXT),
    SETTING(StateOptions, status_key, SETTING_TEXT),
    SETTING(StateOptions, deadline_key, SETTING_TEXT),
    SETTING(StateOptions, retries_key, SETTING_TEXT),
    SETTING(StateOptions, progress_key, SETTING_TEXT),
    SETTING(StateOptions, clock, SETTING_TEXT, .choices = clocks),
    SETTING(StateOptions, date_order, SETTING_TEXT, .choices = date_order_names),
    {0},
};

const ProbeKind state_probe = {
    .name = "state",
    .noun = "update",
    .form = EVIDENCE_VERSIONS,
    .settings = settings,
    .options_size = sizeof(StateOptions),
    .max_size = 4 << 20,
    .read = read_state,
};
