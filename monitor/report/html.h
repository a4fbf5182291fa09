/* The report as one static page. Its size is bounded, however many jobs and slots there are. */
#pragma once

#include "monitor/report/overview.h"

/* How many of each job's newest rows an overview must hold for either report. */
#define REPORT_ROWS 4

/* Loads the history that it shows from `store`, inside the caller's transaction. Free the result.
 */
char *html_report(const Overview *overview, Store *store);
