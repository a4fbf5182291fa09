#include "probes/readers/record.h"

#define LONGEST_TIME 96
#define QUOTES " \t*`\"'"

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

    char *end = buffer->digits + sizeof buffer->digits, *at = end;
    for (uint64_t rest = (uint64_t)number; rest || at == end; rest /= 10)
        *--at = (char)('0' + rest % 10);
    return (Slice){at, end};
}

static bool says_nothing(Slice value)
{
    static const char *const blanks[] = {"0",   "-", "—",      "null", "none",  "never",
                                         "n/a", "",  "(none)", "[]",   "false", "unknown"};
    for (size_t i = 0; slice_size(value) <= 8 && i < G_N_ELEMENTS(blanks); i++) {
        Slice rest = value;
        if (slice_take(&rest, blanks[i]) && slice_is_empty(rest))
            return true;
    }
    return slice_begins(value, "1970-01-01") || slice_begins(value, "0001-01-01");
}

static bool read_time(const Key *key, Slice value, RecordTime *time)
{
    Slice rest = value;
    bool expected = key->time_role || key->timely || key->past;
    slice_skip(&rest, "~[");
    if (!expected && (slice_size(value) > LONGEST_TIME || slice_size(value) < 8))
        return false;
    if (!(expected && stamp_take_epoch(&rest, &time->stamp)) && !stamp_take(&rest, &time->stamp))
        return false;
    if (!expected && (!slice_is_empty(rest) || !time->stamp.year))
        return false;
    if (!time->stamp.zone.stated)
        time->stamp.zone = key->zone;
    time->role = key->time_role;
    /* Of two spellings of one time, that with a zone is the surer. */
    time->rank = 2 * key->time_rank + !time->stamp.zone.stated + 1;
    return true;
}

static void offer(RecordTime *best, const RecordTime *time)
{
    if (!best->rank || time->rank < best->rank)
        *best = *time;
}

static void add_time(Record *record, const RecordTime *time)
{
    if (time->role == TIME_ROLE_NONE) {
        if (!record->guesses++ || (!record->guess.stamp.has_clock && stamp_is_full(&time->stamp)))
            record->guess = *time;
    } else if (time->role == TIME_ROLE_DEADLINE) {
        if (stamp_is_full(&time->stamp))
            offer(&record->deadline, time);
    } else if (time->role == TIME_ROLE_FAILURE) {
        if (stamp_is_full(&time->stamp))
            offer(&record->failure, time);
    } else if (time->role != TIME_ROLE_OTHER) {
        RecordTime *timed = time->role == TIME_ROLE_START ? &record->start : &record->time;
        offer(time->stamp.has_clock ? timed : &record->day, time);
    }
}

/* A whole number, true or false; else -1. */
static int number_of(Slice value)
{
    int number;
    slice_take(&value, "-");
    if (slice_take_number(&value, 1, 9, &number))
        return number;
    if (slice_begins(value, "true") || slice_begins(value, "yes") || slice_begins(value, "✅"))
        return 1;
    return slice_begins(value, "false") || slice_begins(value, "no") || slice_begins(value, "❌")
               ? 0
               : -1;
}

static bool is_zero(Slice value)
{
    return slice_take(&value, "0") && slice_is_empty(value);
}

/* A failure's key with no time in it may be a flag or a count. */
static void add_failure(Record *record, Slice value)
{
    record->no_failures |= is_zero(value);
    if (slice_take(&value, "true") && slice_is_empty(value))
        record->flagged = true;
}

static void add_status(Record *record, const Key *key, Slice value)
{
    RecordText *best = &record->texts[ROLE_STATUS];
    Outcome outcome = status_of_value(value).outcome;
    bool is_better = !best->rank || key->rank < best->rank;
    record->contradicted |= outcome == OUTCOME_FAILED && !key->past;
    if (!outcome == !record->outcome ? is_better : outcome != OUTCOME_NONE) {
        *best = (RecordText){value, key->rank};
        record->outcome = outcome;
    }
}

static void add_value(Record *record, const Key *key, Slice value)
{
    Role role = key->role;
    RecordText *best = &record->texts[role];
    int number = role < ROLE_QUESTION ? number_of(value) : -1;
    if (role == ROLE_STATUS) {
        if (!slice_is_empty(value))
            add_status(record, key, value);
        return;
    }
    if (role == ROLE_SUCCESS && !key->past && is_zero(value)) {
        record->no_successes = true;
        return;
    }
    if (role < ROLE_QUESTION ? number < 0 : says_nothing(value))
        return;
    if (best->rank && key->rank >= best->rank)
        return;
    *best = (RecordText){role < ROLE_QUESTION ? slice_of("") : value, key->rank};
    record->numbers[role] = number;
    if (!key->past && role == (number ? ROLE_EXIT_CODE : ROLE_SUCCESS))
        record->contradicted = true;
}

void record_add(Record *record, const Key *key, Slice value)
{
    RecordTime time;
    value = slice_trim(value, QUOTES);
    if ((key->time_role || !key->role) && read_time(key, value, &time)) {
        add_time(record, &time);
        return;
    }
    if (key->role)
        add_value(record, key, value);
    if (key->time_role == TIME_ROLE_FAILURE && !key->past && !key->timely)
        add_failure(record, value);
    if (!key_gives_time(key) || !(key->timely || key->past || !key->role))
        return;
    if (says_nothing(value))
        record->time_is_blank |= key->timely || key->past || slice_is_empty(value);
    else if (number_of(value) < 0 || slice_size(value) > 8)
        record->unreadable = value;
}

void record_add_json(Record *record, const Key *key, const json_t *value)
{
    if (json_is_array(value) && key->role == ROLE_ERROR)
        value = json_array_get(value, 0);
    if (json_is_object(value) && key->role >= ROLE_QUESTION)
        value = json_object_get(value, "message");
    if (!value || json_is_object(value) || json_is_array(value))
        return;

    /* Numbers are kept only as numbers: their text is gone on return. */
    bool is_text = json_is_string(value) || json_is_null(value);
    bool may_be_time = key->time_role || key->timely || key->past;
    Key as_number = *key;
    if (!is_text && (key->role == ROLE_STATUS || key->role >= ROLE_QUESTION))
        as_number.role = ROLE_NONE;
    if (!is_text && !may_be_time && !as_number.role)
        return;
    ValueBuffer buffer;
    Slice unreadable = record->unreadable;
    record_add(record, &as_number, record_json_text(value, &buffer));
    if (!is_text)
        record->unreadable = unreadable;
}

bool record_knows_time(const Record *record)
{
    return record->time.rank || record->start.rank || record->day.rank || record->failure.rank ||
           record->time_is_blank;
}

static bool has(const Record *record, Role role)
{
    return record->texts[role].rank != 0;
}

static Status status_of_record(const Record *record)
{
    Status status = STATUS_UNSTATED;
    if (record->outcome)
        status = status_of_value(record->texts[ROLE_STATUS].text);
    else if (has(record, ROLE_RUNNING) && record->numbers[ROLE_RUNNING])
        status.outcome = OUTCOME_RUNNING;
    else if (has(record, ROLE_SUCCESS))
        status.outcome = record->numbers[ROLE_SUCCESS] ? OUTCOME_OK : OUTCOME_FAILED;
    else if (has(record, ROLE_EXIT_CODE))
        status.outcome = record->numbers[ROLE_EXIT_CODE] ? OUTCOME_FAILED : OUTCOME_OK;
    else if (!has(record, ROLE_STATUS) &&
             record->texts[ROLE_ERROR].rank == key_named(slice_of("error")).rank)
        status.outcome = OUTCOME_FAILED;

    /* A run that had nothing to do counts no successes, and no failures either. */
    bool went_wrong = record->flagged || (record->no_successes && !record->no_failures);
    if (status.outcome == OUTCOME_OK ? went_wrong || record->contradicted
                                     : went_wrong && !status.outcome)
        status.outcome = OUTCOME_FAILED;
    status.labelled = status.outcome || has(record, ROLE_STATUS);

    if (has(record, ROLE_RETRIES))
        status.retries = record->numbers[ROLE_RETRIES];
    else if (has(record, ROLE_ATTEMPTS))
        status.retries = MAX(record->numbers[ROLE_ATTEMPTS] - 1, 0);
    return status;
}

/* Good enough for two times that one program wrote in one way. */
static int64_t sort_key(const Stamp *stamp)
{
    return ((stamp->year * 12 + stamp->month) * 31 + stamp->day) * DAY + stamp->clock -
           stamp->zone.offset;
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
    const RecordTime *day = record->day.rank ? &record->day : &record->guess;
    Facts facts = {.time = dated(&record->time, day),
                   .start = dated(&record->start, day),
                   .deadline = record->deadline.stamp,
                   .status = status_of_record(record),
                   .status_text = record->texts[ROLE_STATUS].text};
    if (!record->time.rank && !record->start.rank && (record->day.rank || may_guess))
        facts.time = day->stamp;

    /* A file with only last_success and last_failure is about whichever is later. */
    bool is_success = record->time.role == TIME_ROLE_SUCCESS;
    if (record->failure.rank && (is_success || !stamp_is_stated(&facts.time)) &&
        sort_key(&record->failure.stamp) > sort_key(&facts.time)) {
        facts.time = record->failure.stamp;
        if (!facts.status.outcome)
            facts.status.outcome = OUTCOME_FAILED;
    }

    Outcome outcome = facts.status.outcome;
    bool troubled = outcome && outcome != OUTCOME_OK && outcome != OUTCOME_RUNNING;
    if (outcome == OUTCOME_BLOCKED && has(record, ROLE_QUESTION))
        facts.detail = record->texts[ROLE_QUESTION].text;
    else if (troubled && has(record, ROLE_ERROR))
        facts.detail = record->texts[ROLE_ERROR].text;
    else
        facts.detail = record->texts[ROLE_MESSAGE].text;
    return facts;
}
