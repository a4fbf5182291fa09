/* What becomes of a job's old rows. Both take a window that has just been judged. */
#pragma once

#include "monitor/judge/window.h"
#include "monitor/store/store.h"

/* Before it is saved: now and then, archives the rows that the next tick will not need. */
void retention_archive(Store *store, Window *window, Time now);

/* After it is saved: deletes what is older than `keep`. */
void retention_prune(Store *store, Window *window, Time now);
