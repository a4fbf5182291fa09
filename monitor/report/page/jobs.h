/* All jobs: cards, fleets as groups of rows, and a last group for those that are left. */
#pragma once

#include "monitor/report/overview.h"

/* Every job is named. Detail goes to the worst first, and ends before the page has `most_bytes`. */
void html_jobs(GString *page, const Overview *overview, Store *store, size_t most_bytes);
