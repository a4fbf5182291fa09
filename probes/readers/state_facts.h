/* Finds the facts of a run in a state file's JSON, by the usual keys or by those that are set. */
#pragma once

#include "probes/readers/record.h"
#include "probes/readers/state.h"

/* `state` is the selected value; the facts point into it. They hold no time if the file says that
 * there has been no run, or gives only a status. Fails if the time's key is not clear. */
bool state_facts(json_t *state, const StateOptions *options, Facts *facts, GError **error);

/* The facts of a log's object. With `may_descend`, one that has no time of its own takes that of
 * its only timed member, as a state file does. */
Facts state_facts_of_entry(json_t *object, bool may_descend);
