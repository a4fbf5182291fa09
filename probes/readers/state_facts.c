#include "probes/readers/state_facts.h"

#include "base/text.h"
#include "probes/readers/json_path.h"

#define MOST_CANDIDATES 8
#define CANDIDATE_DEPTH 4
#define NAME_LENGTH 60

/* Adds an object's members, but for those whose purpose a setting has given to another key. */
static void add_members(Record *record, json_t *object, const StateOptions *options)
{
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        Key key = key_named(slice_of(name));
        const char *time_setting = key.time_role == TIME_ROLE_START      ? options->start_key
                                   : key.time_role == TIME_ROLE_DEADLINE ? options->deadline_key
                                                                         : options->time_key;
        if (time_setting)
            key.time_role = TIME_ROLE_OTHER;
        if (key.role < ROLE_RETRIES ? options->status_key != NULL
                                    : key.role < ROLE_QUESTION && options->retries_key)
            key.role = ROLE_NONE;
        if (options->status_key && key.time_role == TIME_ROLE_FAILURE && json_is_boolean(value))
            continue;
        record_add_json(record, &key, value);
    }
}

/* The only member that is an object with a time under a known name: {"last_run": {"at": …}}. */
static json_t *only_timed_member(json_t *object, const StateOptions *options)
{
    const char *name;
    json_t *value, *found = NULL;
    json_object_foreach (object, name, value) {
        if (!json_is_object(value) || key_named(slice_of(name)).time_role == TIME_ROLE_OTHER)
            continue;
        Record record = {0};
        add_members(&record, value, options);
        if (record_knows_time(&record) && found)
            return NULL;
        found = record_knows_time(&record) ? value : found;
    }
    return found;
}

/* A job's definition may have a time of its own, that of its last edit, and its runs in `state`. */
static void add_timed_member(Record *record, json_t *object, const StateOptions *options)
{
    json_t *member = only_timed_member(object, options);
    bool holds_runs =
        member == json_object_get(object, "state") && !record_facts(record, false).status.labelled;
    if (holds_runs || !record_knows_time(record))
        add_members(record, member, options);
}

/* An object under a name such as last_run may hold the status that the file lacks, or times that
 * have as good a claim as one under an unknown name. */
static void add_last_members(Record *record, json_t *object, const StateOptions *options)
{
    const char *name, *inner_name;
    json_t *value, *inner;
    json_object_foreach (object, name, value) {
        Key key = key_named(slice_of(name));
        if (!key.past)
            continue;
        bool is_run = key.time_role == TIME_ROLE_TIME || key.role == ROLE_STATUS;
        Record times = {0};
        json_object_foreach (value, inner_name, inner) {
            Key inner_key = key_named(slice_of(inner_name));
            if (is_run && inner_key.role == ROLE_STATUS && !options->status_key &&
                !record_facts(record, false).status.labelled)
                record_add_json(record, &inner_key, inner);
            record_add_json(&times, &(Key){.timely = true}, inner);
        }
        record->guesses += record->guesses ? times.guesses : 0;
    }
}

static void add_set_key(Record *record, json_t *state, const char *path, Key key)
{
    json_t *value = path ? json_path_find(state, path, NULL) : NULL;
    if (!value)
        return;
    Key named = key_named(slice_of(path));
    if (key.role == ROLE_STATUS && !json_is_string(value))
        key.role = json_is_number(value)        ? ROLE_EXIT_CODE
                   : named.role == ROLE_RUNNING ? ROLE_RUNNING
                                                : ROLE_SUCCESS;
    if (key.role == ROLE_RETRIES && named.role == ROLE_ATTEMPTS)
        key.role = ROLE_ATTEMPTS;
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

    Record record = {0};
    TimeRole role = key_named(slice_of(name)).time_role;
    if (role != TIME_ROLE_OTHER && role != TIME_ROLE_DEADLINE)
        record_add_json(&record, &(Key){.timely = true}, value);
    if (record.guess.stamp.year && found->count++ < MOST_CANDIDATES)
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

/* The state of a job in OpenClaw's cron, which has no `lastRunAtMs` until a run has ended. */
static json_t *openclaw_state(json_t *selected)
{
    json_t *inner = json_object_get(selected, "state"), *state = inner ? inner : selected;
    return json_object_get(state, "nextRunAtMs") || json_object_get(state, "runningAtMs") ? state
                                                                                          : NULL;
}

static Stamp going_since(json_t *openclaw)
{
    Record record = {0};
    record_add_json(&record, &(Key){.time_role = TIME_ROLE_START},
                    json_object_get(openclaw, "runningAtMs"));
    return record.start.stamp;
}

bool state_facts(json_t *state, const StateOptions *options, Facts *facts, GError **error)
{
    json_t *openclaw = options->time_key ? NULL : openclaw_state(state);
    Record record = {0};
    if (openclaw)
        add_members(&record, openclaw, options);
    else if (json_is_object(state))
        add_members(&record, state, options);
    else if (status_of_value(record_json_text(state, &(ValueBuffer){0})).outcome)
        record_add_json(&record, &(Key){.role = ROLE_STATUS, .rank = 1}, state);
    else
        record_add_json(&record, &(Key){.time_role = TIME_ROLE_TIME, .timely = true}, state);
    if (!options->time_key && !openclaw)
        add_timed_member(&record, state, options);
    add_last_members(&record, state, options);

    add_set_key(&record, state, options->time_key, (Key){.time_role = TIME_ROLE_TIME});
    add_set_key(&record, state, options->start_key, (Key){.time_role = TIME_ROLE_START});
    add_set_key(&record, state, options->deadline_key, (Key){.time_role = TIME_ROLE_DEADLINE});
    add_set_key(&record, state, options->status_key, (Key){.role = ROLE_STATUS});
    add_set_key(&record, state, options->retries_key, (Key){.role = ROLE_RETRIES});

    Stamp going = going_since(openclaw);
    record.time_is_blank |= openclaw && record.guesses == (going.has_date ? 1 : 0);
    *facts = record_facts(&record, record.guesses == 1 && !record_knows_time(&record));
    facts->going_since = going;
    return g_strcmp0(options->clock, "watcher") == 0 ||
           check_time(state, options, &record, facts, error);
}

Facts state_facts_of_entry(json_t *object, bool may_descend)
{
    static const StateOptions unaided;
    Record record = {0};
    add_members(&record, object, &unaided);
    if (may_descend && !record_knows_time(&record) && !record.guesses)
        add_members(&record, only_timed_member(object, &unaided), &unaided);
    return record_facts(&record, true);
}
