/* The report as one static page, which alerts link to. */
#pragma once

#include "monitor/report/overview.h"

/* Reads `store` inside the caller's transaction. Free the result. */
char *page_report(const Overview *overview, Store *store);
