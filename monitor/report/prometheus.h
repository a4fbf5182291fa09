/* The report in Prometheus's text format, for the node exporter's textfile collector. */
#pragma once

#include "monitor/report/overview.h"

/* Reads `store` inside the caller's transaction. Free the result. */
char *prometheus_report(const Overview *overview, Store *store);
