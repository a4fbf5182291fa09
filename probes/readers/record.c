#include "probes/readers/record.h"

#include "base/hash.h"
#include "base/text.h"

constexpr int LONGEST_TIME = 96;
constexpr double LARGEST_AMOUNT = 1e12;
#define QUOTES " \t*`\"'"
constexpr double TRUE_FLAG = 0.5; /* as a number: above zero, and unlike any count */

Slice record_json_text(const json_t *value, ValueBuffer *buffer)
{
    if (json_is_string(value))
        return (Slice){json_string_value(value),
                       json_string_value(value) + json_string_length(value)};
    if (json_is_boolean(value))
        return slice_of(json_is_true(value) ? "true" : "false");
    double number = json_is_number(value) ? ABS(json_number_value(value)) : G_MAXDOUBLE;
    if (number >= 1e19)
        return slice_of("");
    if (number == (double)(uint64_t)number)
        g_snprintf(buffer->digits, sizeof buffer->digits, "%" G_GUINT64_FORMAT, (uint64_t)number);
    else
        g_ascii_formatd(buffer->digits, sizeof buffer->digits, "%.6f", number);
    return slice_of(buffer->digits);
}

static bool is_word(Slice value, const char *word)
{
    return slice_take(&value, word) && slice_is_empty(value);
}

static bool says_nothing(Slice value)
{
    static const char *const blanks[] = {"0",   "-", "—",      "null", "none",  "never",
                                         "n/a", "",  "(none)", "[]",   "false", "unknown"};
    for (size_t i = 0; slice_size(value) <= 8 && i < G_N_ELEMENTS(blanks); i++)
        if (is_word(value, blanks[i]))
            return true;
    return slice_begins(value, "1970-01-01") || slice_begins(value, "0001-01-01");
}

static bool add_time(Record *record, const Key *key, Slice value)
{
    Slice rest = value;
    Stamp stamp;
    TimeRole role = key->time_role;
    bool expected = role || key->timely || key->past;
    slice_skip(&rest, "~[");
    if (!expected && (slice_size(value) > LONGEST_TIME || slice_size(value) < 8))
        return false;
    if (!(expected && stamp_take_epoch(&rest, &stamp)) && !stamp_take(&rest, &stamp))
        return false;
    if (!expected && (!slice_is_empty(rest) || !stamp.year))
        return false;
    if (role == TIME_ROLE_OTHER || (role > TIME_ROLE_START && !stamp_is_full(&stamp)))
        return true;
    stamp.zone = stamp.zone.stated ? stamp.zone : key->zone;

    /* Of two spellings of one time, that with a zone is the surer. */
    int rank = role ? 2 * key->time_rank + !stamp.zone.stated + 1 : 1 + !stamp_is_full(&stamp);
    bool is_day = role && role != TIME_ROLE_FAILURE && !stamp.has_clock;
    RecordTime *best =
        is_day ? &record->day : &record->times[role == TIME_ROLE_END ? TIME_ROLE_TIME : role];
    if (!role && !stamp.has_date && best->stamp.has_date && !best->stamp.has_clock) {
        stamp_set_day(&stamp, &best->stamp); /* scan_date, and then scan_time */
        *best = (RecordTime){stamp, 1};
        return true;
    }
    record->guesses += role ? 0 : expected || stamp.has_clock ? 1 : 2;
    if (!best->rank || rank < best->rank)
        *best = (RecordTime){stamp, rank};
    return true;
}

/* A number such as 1,200, $0.42 or 5e-05, or a flag; else -1. Steps over it. */
static double take_number(Slice *value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    size_t size = 0;
    if (slice_begins(*value, "true") || is_word(*value, "yes") || slice_begins(*value, "✅"))
        return TRUE_FLAG;
    if (slice_begins(*value, "false") || is_word(*value, "no") || slice_begins(*value, "❌"))
        return 0;
    slice_skip(value, "-~$ ");
    for (char byte;
         size + 1 < sizeof digits && is_one_of(byte = slice_peek(*value, 0), G_CSET_DIGITS ".,");
         value->at++) {
        Slice group = {value->at + 1, value->end};
        bool groups =
            byte == ',' && size && *digits != '0' && slice_skip(&group, G_CSET_DIGITS) == 3;
        if (!groups)
            digits[size++] = (char)(byte == ',' ? '.' : byte);
    }
    Slice exponent = *value;
    if (size && slice_take(&exponent, "e") && slice_skip(&exponent, "+-" G_CSET_DIGITS))
        for (; value->at < exponent.at && size + 1 < sizeof digits; value->at++)
            digits[size++] = *value->at;
    digits[size] = '\0';
    return g_ascii_isdigit(*digits) ? MIN(g_ascii_strtod(digits, nullptr), LARGEST_AMOUNT) : -1;
}

/* 45, 1.5s, 850 ms, "5m 3s" or 0:05:03. */
static double seconds_of(Slice value, double unit)
{
    double total = -1;
    for (double number;
         g_ascii_isdigit(slice_peek(value, 0)) && (number = take_number(&value)) >= 0;) {
        bool goes_on = slice_take(&value, ":");
        slice_skip(&value, " ");
        double size = slice_begins(value, "ms") || slice_begins(value, "milli") ? 0.001
                      : slice_begins(value, "m")                                ? MINUTE
                      : slice_begins(value, "h")                                ? HOUR
                      : slice_begins(value, "s") || unit == 0                   ? 1
                                                                                : unit;
        total = (MAX(total, 0) + number * size) * (goes_on ? 60 : 1);
        if (!goes_on && (!slice_skip(&value, G_CSET_a_2_z) || size <= 1))
            break;
        slice_skip(&value, " ");
    }
    return MIN(total, LARGEST_AMOUNT);
}

static void add_value(Record *record, const Key *key, Slice text)
{
    Role role = key->role;
    RecordValue value = {text, 0, MAX(key->rank, 1), key->past,
                         g_ascii_isdigit(slice_peek(text, 0))},
                *best = &record->values[role];
    /* "exit_status": "timeout" is a status, though a number or a flag was expected. */
    if (role == ROLE_STATUS ||
        ((role == ROLE_EXIT_CODE || role == ROLE_SUCCESS) &&
         take_number(&(Slice){text.at, text.end}) < 0 && status_of_value(text).outcome)) {
        if (!slice_is_empty(text) && record->status_count < MOST_STATUSES)
            record->statuses[record->status_count++] = value;
        return;
    }
    bool is_text = role >= ROLE_QUESTION && role <= ROLE_RUN_ID;
    if (!is_text)
        value.number = role == ROLE_DURATION ? seconds_of(text, key->unit) : take_number(&text);
    if (is_text ? says_nothing(text) : value.number < 0)
        return;
    value.number *= role >= ROLE_TOKENS && slice_begins(text, "k") ? 1000 : 1;
    if (role == ROLE_SOME_TOKENS)
        best->number += value.number;
    else if (!best->rank || value.rank < best->rank)
        *best = value;
    if (role == ROLE_RUN_ID && !record->run_id)
        record->run_id = hash_bytes(0, text.at, slice_size(text));
}

void record_add(Record *record, const Key *key, Slice value)
{
    value = slice_trim(value, QUOTES);
    /* A run's id may be its time too. */
    bool is_id = key->role == ROLE_RUN_ID;
    bool is_time = (key->time_role || !key->role || is_id) && add_time(record, key, value);
    if (key->role && (is_id || !is_time))
        add_value(record, key, value);
    if (is_time)
        return;
    if (!key_gives_time(key) || !(key->timely || key->past || !key->role))
        return;
    if (says_nothing(value))
        record->time_is_blank |= key->timely || key->past || slice_is_empty(value);
    else if (slice_size(value) > 8 || take_number(&(Slice){value.at, value.end}) < 0)
        record->unreadable = key->role == ROLE_LAST_ERROR ? record->unreadable : value;
}

void record_add_json(Record *record, const Key *key, const json_t *value)
{
    bool wants_text = key->role >= ROLE_QUESTION && key->role <= ROLE_LEVEL;
    if (json_is_array(value) && key->role == ROLE_ERROR)
        value = json_array_get(value, 0);
    if (json_is_object(value) && wants_text)
        value = json_object_get(value, "message");
    if (!value || json_is_object(value) || json_is_array(value))
        return;

    /* Numbers are kept only as numbers: their text is gone on return. */
    bool is_text = json_is_string(value) || json_is_null(value);
    Key as_given = *key;
    if (json_is_true(value) && key->rank == key_named(slice_of("error")).rank)
        as_given.role = ROLE_FAILURES;
    else if (!is_text && (key->role == ROLE_STATUS || wants_text))
        as_given.role = ROLE_NONE;
    if (!is_text && !key->time_role && !key->timely && !key->past && !as_given.role)
        return;
    ValueBuffer buffer;
    Slice unreadable = record->unreadable;
    record_add(record, &as_given, record_json_text(value, &buffer));
    if (!is_text)
        record->unreadable = unreadable;
}

bool record_knows_time(const Record *record)
{
    bool knows = record->day.rank || record->time_is_blank;
    for (TimeRole role = TIME_ROLE_TIME; role <= TIME_ROLE_GOING; role++)
        knows |= record->times[role].rank != 0;
    return knows;
}

/* The status that states an outcome under the best key. An ok yields to a failure beside it, and
 * a mere "completed" to any verdict. */
static const RecordValue *choose_status(const Record *record, Status *status)
{
    const RecordValue *best = nullptr, *end = record->statuses + record->status_count;
    int best_order = 0;
    for (const RecordValue *value = record->statuses; value < end; value++) {
        Status said = status_of_value(value->text);
        int vagueness = said.outcome ? 0 : said.flags & SIGHTING_ENDS_RUN ? 2 : 1;
        int order = vagueness * 2 * PAST_RANK + value->rank;
        if (!best || order < best_order + (status->outcome == OUTCOME_RUNNING)) {
            best = value;
            best_order = order;
            *status = said;
        }
    }
    for (const RecordValue *value = record->statuses; value < end; value++) {
        if (value == best || status->outcome != OUTCOME_OK || value->past != best->past)
            continue;
        Status said = status_of_value(value->text);
        bool is_name = slice_is_empty(slice_trim(value->text, G_CSET_a_2_z G_CSET_A_2_Z "_"));
        bool is_verdict = is_name && said.outcome != OUTCOME_RUNNING &&
                          value->rank % PAST_RANK <= key_named(slice_of("result")).rank;
        if (said.outcome == OUTCOME_FAILED || (is_verdict && (status->flags & SIGHTING_BARE))) {
            best = value;
            *status = said;
            status->flags |= said.outcome ? 0 : SIGHTING_ENDS_RUN;
        }
    }
    return best;
}

/* Good enough for two times that one program wrote in one way. */
static int64_t sort_key(const Stamp *stamp)
{
    return ((stamp->year * 12 + stamp->month) * 31 + stamp->day) * DAY + stamp->clock -
           stamp->zone.offset;
}

static bool is_set(const RecordValue *value, double number)
{
    return value->rank && value->number == number;
}

/* Whether a key other than the status says that this run failed. */
static bool shows_failure(const Record *record, const Facts *facts, bool is_last_status)
{
    const RecordValue *values = record->values, *success = &values[ROLE_SUCCESS];
    const RecordValue *failures = &values[ROLE_FAILURES], *code = &values[ROLE_EXIT_CODE];
    const RecordTime *failure = &record->times[TIME_ROLE_FAILURE],
                     *good = &record->times[TIME_ROLE_SUCCESS];
    Outcome outcome = facts->status.outcome;
    bool takes_past = !outcome || is_last_status;
    if (failure->rank &&
        (sort_key(&failure->stamp) >= MAX(sort_key(&facts->time), sort_key(&facts->start)) ||
         (!outcome && good->rank && sort_key(&failure->stamp) > sort_key(&good->stamp))))
        return true;
    if (values[ROLE_LAST_ERROR].rank && is_last_status && !failure->rank)
        return true;
    if (values[ROLE_ERROR].rank == key_named(slice_of("error")).rank &&
        (outcome == OUTCOME_STOPPED || !facts->status.labelled))
        return true;
    /* "success": 0 is a flag, unless a status or a count of failures shows it to be a count. */
    bool is_count = success->is_count && (facts->status.labelled || failures->rank);
    return (code->number > 0 && (takes_past || !code->past)) ||
           (is_set(failures, TRUE_FLAG) && (takes_past || !failures->past)) ||
           (is_set(success, 0) && (takes_past || !success->past) &&
            (!is_count || failures->number > 0));
}

static void judge(const Record *record, Facts *facts)
{
    const RecordValue *values = record->values, *success = &values[ROLE_SUCCESS];
    Status *status = &facts->status;
    const RecordValue *stated = choose_status(record, status);
    facts->status_text = stated ? stated->text : slice_of("");
    bool is_open = !status->outcome;
    if (is_open && is_set(&values[ROLE_RUNNING], TRUE_FLAG)) {
        status_overrule(status, OUTCOME_RUNNING, 0);
    } else if (is_open && (is_set(success, TRUE_FLAG) || is_set(&values[ROLE_EXIT_CODE], 0) ||
                           (is_set(success, 1) && values[ROLE_FAILURES].number == 0))) {
        status_overrule(status, OUTCOME_OK, 0);
    }
    status->labelled |= status->outcome != OUTCOME_NONE;
    if ((status->outcome <= OUTCOME_OK || status->outcome == OUTCOME_STOPPED) &&
        shows_failure(record, facts, stated && stated->past)) {
        status_overrule(status, OUTCOME_FAILED, 0);
        status->labelled = true;
    }
    /* A status field speaks for the run, unless the record is about one step. */
    if (status->outcome == OUTCOME_OK)
        status_overrule(status, OUTCOME_OK, values[ROLE_STEP].rank ? SIGHTING_BARE : 0);

    if (values[ROLE_RETRIES].rank || values[ROLE_ATTEMPTS].rank) {
        double count = values[ROLE_RETRIES].rank ? values[ROLE_RETRIES].number
                                                 : values[ROLE_ATTEMPTS].number - 1;
        status->retries = (int)CLAMP(count, 0, 1e9);
    }
}

static Slice detail_of(const Record *record, Outcome outcome)
{
    bool is_troubled = outcome && outcome != OUTCOME_OK && outcome != OUTCOME_RUNNING;
    Role role = outcome == OUTCOME_BLOCKED ? ROLE_QUESTION
                : is_troubled              ? ROLE_ERROR
                                           : ROLE_MESSAGE;
    while (role < ROLE_MESSAGE && !record->values[role].rank)
        role++;
    return record->values[role].rank ? record->values[role].text : slice_of("");
}

static Stamp dated(const RecordTime *time, const RecordTime *day)
{
    Stamp stamp = time->stamp;
    if (time->rank && !stamp.has_date && day->stamp.has_date)
        stamp_set_day(&stamp, &day->stamp);
    return stamp;
}

Facts record_facts(const Record *record, bool may_guess)
{
    const RecordTime *times = record->times, *time = &times[TIME_ROLE_TIME],
                     *failure = &times[TIME_ROLE_FAILURE];
    const RecordTime *day = record->day.rank ? &record->day : &times[TIME_ROLE_NONE];
    /* A file with only last_success and last_failure is about whichever is later. The time
     * of a failure alone may be far older than one under an unknown name. */
    if (!time->rank)
        time = &times[TIME_ROLE_SUCCESS];
    if (time != &times[TIME_ROLE_TIME] && failure->rank && (time->rank || !record->guesses) &&
        sort_key(&failure->stamp) > MAX(sort_key(&time->stamp), sort_key(&record->day.stamp)))
        time = failure;

    /* A duration of exactly 0 stands for one that was not measured. */
    const RecordValue *values = record->values, *duration = &values[ROLE_DURATION];
    Facts facts = {
        .time = dated(time, day),
        .start = dated(&times[TIME_ROLE_START], day),
        .deadline = times[TIME_ROLE_DEADLINE].stamp,
        .going_since = times[TIME_ROLE_GOING].stamp,
        .status = STATUS_UNSTATED,
        .run_id = record->run_id,
        .names_step = values[ROLE_STEP].rank || record->has_phase,
        .usage = {.duration = duration->number > 0 ? MAX((Seconds)(duration->number + 0.5), 1) : 0,
                  .cost = (Cost)(values[ROLE_COST].number * DOLLAR + 0.5),
                  .tokens =
                      (int64_t)MIN(MAX(values[ROLE_TOKENS].number, values[ROLE_SOME_TOKENS].number),
                                   LARGEST_AMOUNT)}};
    if (!time->rank && !times[TIME_ROLE_START].rank && (record->day.rank || may_guess))
        facts.time = day->stamp;
    judge(record, &facts);
    facts.detail = detail_of(record, facts.status.outcome);
    return facts;
}

void facts_quote(const Facts *facts, GString *text)
{
    Slice status = slice_head(facts->status_text, EXCERPT_LENGTH);
    Slice detail = slice_head(facts->detail, LONGEST_LINE);
    g_string_append_len(text, status.at, (gssize)slice_size(status));
    g_string_append(text, slice_is_empty(status) || slice_is_empty(detail) ? "" : ": ");
    g_string_append_len(text, detail.at, (gssize)slice_size(detail));
}
