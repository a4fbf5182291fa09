#include "probes/readers/state_facts.h"

#include "base/text.h"
#include "probes/readers/json_path.h"

constexpr int MOST_CANDIDATES = 8;
constexpr int CANDIDATE_DEPTH = 4;
constexpr int NAME_LENGTH = 60;

static const StateOptions unaided;

/* Whether a key may give only the time at which the file, or a job's definition, was written. */
static bool is_edit_time(const Key *key)
{
    return key->time_role == TIME_ROLE_TIME &&
           key->time_rank >= key_named(slice_of("updated")).time_rank && !key->past;
}

static bool is_next_run(const char *name)
{
    return slice_begins(slice_of(name), "next") && slice_find(slice_of(name), "run");
}

/* Whether a key gives the last run, one under way or, with `or_next`, the next. */
static bool names_run(json_t *object, bool or_next)
{
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        Key key = key_named(slice_of(name));
        bool is_run = key.time_role == TIME_ROLE_SUCCESS ||
                      key.time_rank == key_named(slice_of("run")).time_rank;
        if ((key.past && is_run && !json_is_object(value)) ||
            (key.time_role == TIME_ROLE_GOING && key.timely) || (or_next && is_next_run(name)))
            return true;
    }
    return false;
}

/* A scheduler's record of a job has a `state`, and the times of its edits beside that. */
static bool is_definition(json_t *object)
{
    json_t *state = json_object_get(object, "state");
    return state && (json_is_object(json_object_get(object, "schedule")) || names_run(state, true));
}

bool state_is_job(json_t *object)
{
    return is_definition(object) || names_run(object, false);
}

/* Whether a flag's name is itself bad news: paused, timed_out. "critical" only describes. */
static bool names_setback(const char *name)
{
    Meaning meaning = meaning_of(slice_of(name));
    return meaning.outcome == OUTCOME_FAILED ? !(meaning.traits & WORD_NOUN)
                                             : meaning.outcome && meaning.outcome != OUTCOME_OK &&
                                                   meaning.outcome != OUTCOME_RUNNING;
}

/* Adds an object's members, but for those whose purpose a setting has given to another key. */
static void add_members(Record *record, json_t *object, const StateOptions *options)
{
    const char *name;
    json_t *value;
    bool is_job = is_definition(object);
    json_object_foreach (object, name, value) {
        Key key = key_named(slice_of(name));
        const char *time_setting = key.time_role == TIME_ROLE_START      ? options->start_key
                                   : key.time_role == TIME_ROLE_DEADLINE ? options->deadline_key
                                                                         : options->time_key;
        if (time_setting || (is_job && (is_edit_time(&key) || !key.time_role)))
            key.time_role = TIME_ROLE_OTHER;
        bool gives_outcome =
            key.role < ROLE_RETRIES || key.role == ROLE_FAILURES || key.role == ROLE_LAST_ERROR;
        if (gives_outcome ? options->status_key != nullptr
                          : key.role < ROLE_QUESTION && options->retries_key)
            key.role = ROLE_NONE;
        /* A phase may be any step of a run, and a job's own state is that of its schedule. */
        bool is_doubtful =
            key.role == ROLE_STATUS && (is_job || slice_find(slice_of(name), "phase"));
        Status said = is_doubtful ? status_of_value(record_json_text(value, &(ValueBuffer){}))
                                  : STATUS_UNSTATED;
        if ((said.flags & SIGHTING_UNKNOWN_STATUS) && !is_job) {
            key = (Key){.role = ROLE_MESSAGE, .rank = PAST_RANK};
            record->has_phase = true;
        }
        if (is_job && !key.past && (said.outcome == OUTCOME_OK || said.outcome == OUTCOME_RUNNING))
            continue;
        record->awaits_run |= is_next_run(name);
        record_add_json(record, &key, value);
        if (json_is_true(value) && !options->status_key && names_setback(name))
            record_add(record, &(Key){.role = ROLE_STATUS, .rank = 2 * PAST_RANK - 1},
                       slice_of(name));
    }

    json_object_foreach (json_object_get(object, "usage"), name, value) {
        Key key = key_named(slice_of(name));
        if (key.role >= ROLE_DURATION)
            record_add_json(record, &key, value);
    }
}

/* Whether an object states an outcome, or a time that is surely a run's. */
static bool tells_of_run(json_t *object)
{
    Record record = {};
    add_members(&record, object, &unaided);
    const RecordTime *time = &record.times[TIME_ROLE_TIME];
    return record_facts(&record, false).status.outcome || record.times[TIME_ROLE_START].rank ||
           record.times[TIME_ROLE_SUCCESS].rank ||
           (time->rank && time->rank <= 2 * key_named(slice_of("ts")).time_rank);
}

const char *state_job_list(json_t *object)
{
    const char *name, *found = nullptr;
    json_t *value;
    int jobs = 0;
    json_object_foreach (object, name, value) {
        json_t *first = json_is_array(value) ? json_array_get(value, 0)
                                             : json_object_iter_value(json_object_iter(value));
        if (state_is_job(first) && strcmp(name, "jobs") == 0)
            return name;
        jobs += state_is_job(value);
        found = !found && (state_is_job(first) || jobs > 1) ? name : found;
    }
    return found && !tells_of_run(object) ? found : nullptr;
}

bool state_has_time(json_t *object)
{
    Record record = {};
    add_members(&record, object, &unaided);
    return record_knows_time(&record) && (record.day.rank || tells_of_run(object));
}

/* The only member that is an object with a time under a known name: {"last_run": {"at": …}}. If
 * the object has some time of its own, the member must be named for a run. */
static json_t *only_timed_member(json_t *object, bool has_time, const StateOptions *options)
{
    const char *name;
    json_t *value, *found = nullptr;
    json_object_foreach (object, name, value) {
        Key key = json_is_object(value) ? key_named(slice_of(name)) : (Key){};
        if (!json_is_object(value) || key.time_role == TIME_ROLE_OTHER ||
            (has_time && !key.time_role && !key.role && !key.past))
            continue;
        Record record = {};
        add_members(&record, value, options);
        if (record_knows_time(&record) && found)
            return nullptr;
        found = record_knows_time(&record) ? value : found;
    }
    return found;
}

/* An object with no time of its own takes that of its `state`, or of its only timed member. */
static void add_timed_member(Record *record, json_t *object, const StateOptions *options)
{
    json_t *state = json_object_get(object, "state");
    if (json_is_object(state) &&
        (state_is_job(object) || !record_facts(record, false).status.labelled))
        add_members(record, state, options);
    if (!record_knows_time(record) && !state_is_job(object))
        add_members(record, only_timed_member(object, record->guesses, options), options);
}

/* An object under a name such as last_run or result may hold the status that the file lacks. */
static void add_inner_status(Record *record, json_t *object, const StateOptions *options)
{
    const char *name, *inner_name;
    json_t *value, *inner;
    json_object_foreach (options->status_key ? nullptr : object, name, value) {
        Key key = json_is_object(value) ? key_named(slice_of(name)) : (Key){};
        bool is_verdict = key.role == ROLE_STATUS ||
                          (key.past && key.time_role == TIME_ROLE_TIME) ||
                          g_ascii_strcasecmp(name, "response") == 0;
        if (!is_verdict || record_facts(record, false).status.labelled)
            continue;
        json_object_foreach (value, inner_name, inner) {
            Key inner_key = key_named(slice_of(inner_name));
            inner_key.time_role = TIME_ROLE_NONE;
            if (inner_key.role)
                record_add_json(record, &inner_key, inner);
        }
    }
}

/* Times within a member such as lastChecks have as good a claim as one under an unknown name. */
static void count_inner_times(Record *record, json_t *object)
{
    const char *name, *inner_name;
    json_t *value, *inner;
    json_object_foreach (record->guesses ? object : nullptr, name, value) {
        Record times = {};
        json_object_foreach (key_named(slice_of(name)).past ? value : nullptr, inner_name, inner) {
            record_add_json(&times, &(Key){.timely = true}, inner);
        }
        record->guesses += times.guesses;
    }
}

static void add_set_key(Record *record, json_t *state, const char *path, Key key)
{
    json_t *value = path ? json_path_find(state, path, nullptr) : nullptr;
    if (!value)
        return;
    Key named = key_named(slice_of(path));
    if (key.role == ROLE_STATUS && !json_is_string(value))
        key.role = json_is_number(value) && named.role != ROLE_SUCCESS ? ROLE_EXIT_CODE
                   : named.role == ROLE_RUNNING                        ? ROLE_RUNNING
                                                                       : ROLE_SUCCESS;
    if (key.role == ROLE_RETRIES && named.role == ROLE_ATTEMPTS)
        key.role = ROLE_ATTEMPTS;
    if (key.role == ROLE_SUCCESS && json_is_number(value))
        value = json_boolean(json_number_value(value) != 0);
    key.zone = named.zone;
    key.timely = !key.role;
    key.time_rank = key.rank = 1;
    record_add_json(record, &key, value);
}

typedef struct {
    GString *list, *path;
    int count;
} Candidates;

static void list_candidates(Candidates *found, json_t *value, const char *name, int depth)
{
    size_t parent = found->path->len;
    g_autofree char *shown = text_excerpt(name, -1, NAME_LENGTH);
    g_string_append_printf(found->path, "%s%s", parent ? "." : "", shown);

    Record record = {};
    TimeRole role = key_named(slice_of(name)).time_role;
    if (role != TIME_ROLE_OTHER && role != TIME_ROLE_DEADLINE)
        record_add_json(&record, &(Key){.timely = true}, value);
    if (record.times[TIME_ROLE_NONE].stamp.year && found->count++ < MOST_CANDIDATES)
        g_string_append_printf(found->list, "%s%s", found->list->len ? ", " : "", found->path->str);

    const char *key;
    json_t *member;
    if (depth < CANDIDATE_DEPTH && json_array_size(value))
        list_candidates(found, json_array_get(value, json_array_size(value) - 1), "-1", depth + 1);
    json_object_foreach (value, key, member) {
        if (depth < CANDIDATE_DEPTH && found->count <= MOST_CANDIDATES)
            list_candidates(found, member, key, depth + 1);
    }
    g_string_truncate(found->path, parent);
}

/* Fails if there are times in the file, none of them clearly the run's, or if it says nothing. */
static bool check_timeless(json_t *state, const Facts *facts, GError **error)
{
    g_autoptr(GString) list = g_string_new(""), path = g_string_new("");
    Candidates found = {list, path};
    list_candidates(&found, state, "", 0);
    if (found.count)
        return fail(error,
                    "no key is clearly the time of the last run; set `time_key`, or `select` its "
                    "object. The candidates are %s%s",
                    list->str, found.count > MOST_CANDIDATES ? " and more" : "");
    if (facts->status.labelled || !(json_object_size(state) || json_array_size(state)))
        return true;
    return fail(error, "the file holds no time and no status; set `time_key`, or "
                       "`clock = \"watcher\"` to count each change when it is seen");
}

static bool check_set_key(json_t *state, const char *setting, const char *path, GError **error)
{
    if (!path || json_path_find(state, path, error))
        return true;
    g_prefix_error(error, "`%s`: ", setting);
    return false;
}

static bool check_time(json_t *state, const StateOptions *options, const Record *record,
                       const Facts *facts, GError **error)
{
    const Stamp *time = stamp_is_stated(&facts->time) ? &facts->time : &facts->start;
    if (time->has_date)
        return check_set_key(state, "status_key", options->status_key, error);
    if (time->has_clock)
        return fail(error, "the time has no date; set `time_key` to a key that has both, or "
                           "`clock = \"watcher\"`");
    if (!slice_is_empty(record->unreadable)) {
        g_autofree char *value = text_excerpt(record->unreadable.at,
                                              (gssize)slice_size(record->unreadable), NAME_LENGTH);
        return fail(error, "\"%s\" is not a time such as 2026-10-01T07:08:00Z", value);
    }
    if (record->time_is_blank)
        return true;
    if (!options->time_key)
        return check_timeless(state, facts, error);
    /* A run that dies at launch may leave its status and nothing else. */
    return facts->status.outcome == OUTCOME_RUNNING ||
           (json_is_object(state) && !json_object_size(state)) ||
           check_set_key(state, "time_key", options->time_key, error);
}

static bool refuse_job_list(json_t *state, const char *name, GError **error)
{
    json_t *list = json_object_get(state, name), *first = json_array_get(list, 0);
    const char *title = json_string_value(json_object_get(first, "name"));
    const char *id = state_is_job(list) ? nullptr : json_object_iter_key(json_object_iter(list));
    g_autofree char *path = title ? g_strdup_printf("%s[name=%s]", name, title)
                                  : g_strdup_printf("%s%s%s", name, first || id ? "." : "",
                                                    first ? "0"
                                                    : id  ? id
                                                          : "");
    g_autofree char *shown = text_excerpt(path, -1, 2 * NAME_LENGTH);
    return fail(
        error,
        "the file lists jobs, each with its own times; choose one, as with `select = \"%s\"`",
        shown);
}

/* A file that only says when it was written may have its runs, and their failures, in a list. */
static bool check_no_runs_listed(json_t *state, GError **error)
{
    const char *name;
    json_t *list;
    json_object_foreach (state, name, list) {
        json_t *first = json_array_get(list, 0);
        Facts facts = first ? state_facts_of_entry(first) : (Facts){};
        if (facts.status.outcome && (facts.time.has_date || facts.start.has_date)) {
            if (tells_of_run(state))
                break;
            g_autofree char *shown = text_excerpt(name, -1, NAME_LENGTH);
            return fail(
                error,
                "\"%s\" is a list of runs; read the file as a `log`, or set `select = \"%s.-1\"` or `time_key`",
                shown, shown);
        }
    }
    return true;
}

bool state_facts(json_t *state, const StateOptions *options, Facts *facts, GError **error)
{
    bool by_watcher = g_strcmp0(options->clock, "watcher") == 0,
         is_unaided = !options->time_key && !by_watcher;
    const char *job_list = is_unaided ? state_job_list(state) : nullptr;
    if (job_list)
        return refuse_job_list(state, job_list, error);
    if (is_unaided && !check_no_runs_listed(state, error))
        return false;

    Record record = {};
    if (json_is_object(state))
        add_members(&record, state, options);
    else if (status_of_value(record_json_text(state, &(ValueBuffer){})).outcome)
        record_add_json(&record, &(Key){.role = ROLE_STATUS, .rank = 1}, state);
    else
        record_add_json(&record, &(Key){.time_role = TIME_ROLE_TIME, .timely = true}, state);
    if (!options->time_key)
        add_timed_member(&record, state, options);
    add_inner_status(&record, state, options);
    count_inner_times(&record, state);

    add_set_key(&record, state, options->time_key, (Key){.time_role = TIME_ROLE_TIME});
    add_set_key(&record, state, options->start_key, (Key){.time_role = TIME_ROLE_START});
    add_set_key(&record, state, options->deadline_key, (Key){.time_role = TIME_ROLE_DEADLINE});
    add_set_key(&record, state, options->status_key, (Key){.role = ROLE_STATUS});
    add_set_key(&record, state, options->retries_key, (Key){.role = ROLE_RETRIES});

    /* A job that names its next run and no other has yet to run. One that names neither has its
     * runs elsewhere. */

    json_t *inner = json_object_get(state, "state"), *runs = inner ? inner : state;
    if (is_unaided && options->select && json_is_object(runs) && !json_object_size(runs) &&
        !record.awaits_run && !tells_of_run(state))
        return fail(
            error,
            "the job's record has no time of a last or next run; if its scheduler keeps those in "
            "another file, as OpenClaw does in jobs-state.json, read that one");
    record.time_is_blank |= !options->time_key && !record.guesses &&
                            (record.awaits_run || record.times[TIME_ROLE_GOING].rank);
    *facts = record_facts(&record, record.guesses == 1 && !record_knows_time(&record));
    return by_watcher || check_time(state, options, &record, facts, error);
}

Facts state_facts_of_entry(json_t *object)
{
    Record record = {};
    add_members(&record, object, &unaided);
    if (!record_knows_time(&record) && !record.guesses)
        add_members(&record, only_timed_member(object, false, &unaided), &unaided);
    add_inner_status(&record, object, &unaided);
    Facts facts = record_facts(&record, true);
    Slice level = record.values[ROLE_LEVEL].text;
    if (!facts.status.labelled && meaning_of(level).outcome == OUTCOME_FAILED)
        facts.status_text = level;
    return facts;
}
