/* Finds the facts of a run in a state file's JSON, by the usual keys or by those that are set. */
#pragma once

#include "probes/readers/record.h"
#include "probes/readers/state.h"

/* `state` is the selected value; the facts point into it. They hold no time if the file says that
 * there has been no run, or gives only a status. Fails if the time's key is not clear. */
bool state_facts(json_t *state, const StateOptions *options, Facts *facts, GError **error);

/* The facts of a log's object, which may be NULL. With no status, a logger's level that tells of a
 * failure stands in its place. */
Facts state_facts_of_entry(json_t *object);

/* Whether an object has the time of a run of its own, and not just that of its last edit. */
bool state_has_time(json_t *object);

/* Whether an object describes a job, with a schedule or the time of its last run. */
bool state_is_job(json_t *object);

/* The name of a member that lists jobs, unless the object tells of a run of its own; or NULL. */
const char *state_job_list(json_t *object);
