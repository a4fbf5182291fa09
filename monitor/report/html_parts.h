/* What the html*.c files share. */
#pragma once

#include "monitor/report/overview.h"

#define CALENDAR_DAYS 30

/* One job's part of the page. */
typedef struct {
    const Job *job;
    guint number; /* in its anchors: job3, and job3-17 for slots[17] */
    Time now;
    const GPtrArray *slots; /* oldest first */
    const bool *is_listed;  /* for each slot, whether the list of reasons has it */
} Sheet;

/* Like printf, but every argument is escaped, so that none can become markup. */
void html_append(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The state's symbol and name. */
void html_state(GString *page, SlotState state);

/* "Sat 2 Jan 07:08 EST (3 h ago)", or "never". */
void html_moment(GString *page, Time time, GTimeZone *zone, Time now);

/* A job in full, with at most `most_slots` of its newest slots. */
void html_job(GString *page, const JobView *view, guint number, Store *store, int64_t most_slots,
              Time now);

/* The calendar and, under it and on the same days, the plots. */
void html_charts(GString *page, const Sheet *sheet);

/* When the calendar of a job in `zone` begins. */
Time html_calendar_start(GTimeZone *zone, Time now);
