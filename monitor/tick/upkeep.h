/* What becomes of a job's old rows. Both take a ledger that has just been judged. */
#pragma once

#include "monitor/judge/ledger.h"
#include "monitor/store/store.h"

/* Before it is saved: now and then, shelves the rows that the next tick will not need. */
void upkeep_shelve(Store *store, Ledger *ledger, Time now);

/* After it is saved: deletes what is older than `keep`. */
void upkeep_prune(Store *store, Ledger *ledger, Time now);
