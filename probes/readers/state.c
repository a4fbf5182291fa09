#include "probes/readers/state.h"

#include "base/hash.h"
#include "base/pattern.h"
#include "base/text.h"
#include "base/zone.h"
#include "probes/cursor.h"
#include "probes/readers/document.h"
#include "probes/readers/fatal_message.h"
#include "probes/readers/json_path.h"
#include "probes/readers/state_facts.h"
#include "probes/readers/timestamp.h"
#include "probes/readers/transcripts/dialect.h"

#define MEMO_LAYOUT "state 1"

/* What is remembered of the version that was read last. */
typedef struct {
    uint64_t version, progress; /* hashes */
    Time time, start, progress_since;
    Time newest; /* of all versions that were not in the future */
    gboolean has_ended;
    int32_t order; /* a DateOrder that some version gave away */
} Memo;

static Memo memo_read(GBytes *cursor)
{
    Memo memo = {};
    CursorPart part;
    cursor_split(cursor, MEMO_LAYOUT, &part, 1);
    cursor_part_copy(part, &memo, sizeof memo);
    return memo;
}

static GBytes *memo_write(const Memo *memo)
{
    return cursor_join(MEMO_LAYOUT, &(CursorPart){memo, sizeof *memo}, 1);
}

/* A file that holds nothing but a time, as `date > heartbeat` leaves it, is read as a string. */
static json_t *parse(Slice text, GError **error)
{
    if (json_is_crowded(text)) {
        fail(error, "the file has too many values: over a million");
        return nullptr;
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
        bool has_more =
            json_error_code(&cause) == json_error_end_of_input_expected && *whole.at == '{';
        bool is_timed_text = !is_one_of(*whole.at, "{<`/") &&
                             stamp_find(slice_head(whole, LONGEST_LINE), &stamp, &rest);
        fail(error, "not valid JSON: line %d: %s%s", cause.line, why,
             has_more        ? "; if the file has an object for each run, read it as a `log`"
             : is_timed_text ? "; if the file is plain text, read it as a `log`"
                             : "");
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
    hash = hash_bytes(hash, facts->status_text.at, slice_size(facts->status_text));
    return hash_number(hash_number(hash, facts->status.outcome), facts->status.retries);
}

static char *describe(Facts facts)
{
    g_autoptr(GString) text = g_string_new("");
    if (slice_is_empty(facts.status_text) && facts.status.outcome)
        facts.status_text = slice_of(outcome_name(facts.status.outcome));
    facts_quote(&facts, text);
    return text_excerpt(text->str, (gssize)text->len, EXCERPT_LENGTH);
}

static bool apply_patterns(const StateOptions *options, Facts *facts, GError **error)
{
    Status *status = &facts->status;
    Slice value = slice_head(facts->status_text, LONGEST_LINE),
          detail = slice_head(facts->detail, LONGEST_LINE);
    g_autofree char *text = g_utf8_make_valid(value.at, (gssize)slice_size(value));
    /* Another key's failure outweighs a good word, whoever named it. */
    bool is_contradicted =
        status->outcome == OUTCOME_FAILED && status_of_value(value).outcome != OUTCOME_FAILED;
    g_autoptr(GError) cause = nullptr;
    if ((options->failed && pattern_matches(options->failed, text, -1, nullptr, &cause)) ||
        fatal_message_cause(value.at, slice_size(value)) ||
        (status->outcome != OUTCOME_RUNNING && !slice_is_empty(detail) &&
         fatal_message_cause(detail.at, slice_size(detail))))
        status_overrule(status, OUTCOME_FAILED, SIGHTING_FIRM);
    else if (options->ok && !is_contradicted &&
             pattern_matches(options->ok, text, -1, nullptr, &cause))
        status_overrule(status, OUTCOME_OK, SIGHTING_FIRM);
    return !cause || fail(error, "%s", cause->message);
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

/* A version with no time counts at the one in its path, or else when it is seen. A fixed path can
 * date only the first version. */
static void place_untimed(const Document *document, const TimeContext *context, bool by_watcher,
                          Sighting *sighting)
{
    Outcome outcome = sighting->flags & SIGHTING_ENDS_RUN ? OUTCOME_OK : sighting->outcome;
    bool says_something = outcome || (sighting->flags & SIGHTING_UNKNOWN_STATUS);
    Stamp stamp;
    if (!by_watcher && says_something && (document->is_match || document->first_read) &&
        stamp_find_in_name(document->name, &stamp) &&
        timestamp_resolve(&stamp, context, &sighting->time, nullptr)) {
        sighting->start = stamp.has_clock ? sighting->time : TIME_NONE;
        sighting->day_end =
            stamp.has_clock ? TIME_NONE : zone_day(context->zone, sighting->time).until;
    } else if (document->first_read ? outcome && outcome != OUTCOME_OK
                                    : says_something || by_watcher) {
        document_date_sighting(document, sighting);
    }
}

/* As a cache or a restored backup would serve. A run's end may state no more than its start. */
static bool is_outdated(const Sighting *sighting, const Memo *old)
{
    bool ends_run = sighting->start && sighting->start == old->start && !old->has_ended &&
                    sighting->outcome && sighting->outcome != OUTCOME_RUNNING;
    return MAX(sighting->time, sighting->day_end - 1) < old->newest && !ends_run;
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
        options->progress_key ? json_path_find(state, options->progress_key, nullptr) : nullptr;

    Memo old = memo_read(document->cursor);
    Memo memo = {.progress = progress ? hash_json(progress) : 0,
                 .newest = old.newest,
                 .order = facts.time.shows ? (int32_t)facts.time.shows : old.order};
    uint64_t key = timed ? hash_facts(&facts, memo.progress) : hash_json(state);
    if (!apply_patterns(options, &facts, error))
        return false;
    Sighting sighting = {.outcome = facts.status.outcome,
                         .flags = facts.status.flags & ~SIGHTING_RETRY,
                         .retries = facts.status.retries,
                         .key = key,
                         .run_id = facts.run_id,
                         .usage = facts.usage};
    bool is_going = !by_watcher && facts.going_since.has_date;
    memo.version = is_going ? stamp_hash(sighting.key, &facts.going_since) : sighting.key;
    if (memo.version == old.version)
        return true;

    TimeContext context = {probe->timezone, document->now, date_order_named(options->date_order)};
    context.order = context.order ? context.order : (DateOrder)memo.order;
    if (!by_watcher && !place_in_time(&facts, context, &old, &sighting, error))
        return false;
    if (!timed) {
        place_untimed(document, &context, by_watcher, &sighting);
    } else if (is_outdated(&sighting, &old)) {
        reading->covers_from = document->now;
        reading_add_gap(reading, (Span){document->now, NEVER});
        reading->warning = g_strdup_printf(
            "the file has gone back from %s to %s, as a cached or restored copy would; "
            "it proves nothing until it catches up",
            time_iso(old.newest).text, time_iso(sighting.time).text);
        return true;
    }

    if (sighting.time) {
        sighting.text = describe(facts);
        if (progress)
            track_progress(&old, &memo, &sighting);
        g_array_append_val(reading->sightings, sighting);

        bool counts = sighting.time <= document->now + CLOCK_TOLERANCE;
        if (counts && !(sighting.start && sighting.start == old.start))
            reading->covers_from = sighting.time;
        memo.newest = counts && timed ? MAX(old.newest, sighting.time) : old.newest;
        memo.time = sighting.time;
        memo.start = sighting.start;
        memo.has_ended = sighting.outcome && sighting.outcome != OUTCOME_RUNNING;
    } else if (old.time) {
        /* It has been emptied, perhaps after runs that were never read. */
        reading->covers_from = document->now;
    }
    reading->cursor = memo_write(&memo);
    return !is_going || add_going_run(&facts, &context, &memo, reading, error);
}

static bool read_state(const Probe *probe, const Document *document, Reading *reading,
                       GError **error)
{
    const StateOptions *options = probe->options;
    Slice text;
    if (!document_text(document, &text, error))
        return false;
    g_autoptr(GError) cause = nullptr;
    g_autoptr(json_t) root = parse(text, &cause);
    const Dialect *dialect = root ? dialect_of(root) : nullptr;
    const char *program = dialect ? dialect->program : root ? nullptr : transcript_program(text);
    if (program)
        return document_refuse_transcript(program, error);
    if (!root)
        return fail(error, "%s", cause->message);

    json_t *state = options->select ? json_path_find(root, options->select, error) : root;
    if (!state)
        g_prefix_error(error, "`select`: ");
    return state && read_version(probe, document, state, reading, error);
}

static const Setting settings[] = {
    SETTING(StateOptions, select, SETTING_TEXT),
    SETTING(StateOptions, time_key, SETTING_TEXT),
    SETTING(StateOptions, start_key, SETTING_TEXT),
    SETTING(StateOptions, status_key, SETTING_TEXT),
    SETTING(StateOptions, deadline_key, SETTING_TEXT),
    SETTING(StateOptions, retries_key, SETTING_TEXT),
    SETTING(StateOptions, progress_key, SETTING_TEXT),
    SETTING(StateOptions, ok, SETTING_PATTERN),
    SETTING(StateOptions, failed, SETTING_PATTERN),
    SETTING(StateOptions, clock, SETTING_TEXT, .choices = clock_names),
    SETTING(StateOptions, date_order, SETTING_TEXT, .choices = date_order_names),
    {},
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
