/* The calendar and, under it and on the same days, the plots. Both gather a job's rows by local day
 * and hour, which bounds their size. */
#pragma once

#include "monitor/report/page/history.h"

constexpr int HOURS = 24;

typedef struct {
    GTimeZone *zone;
    Time first_day; /* a wall time */
    int days;       /* the last is today */
} Axis;

Axis axis_of(const PageHistory *history);

/* The time on the wall clock since the axis began; negative before that. */
Seconds axis_place(const Axis *axis, Time time);

/* Marks as listed the entries that it links to. */
void html_calendar(GString *page, PageHistory *history, const Axis *axis);

void html_plots(GString *page, const PageHistory *history, const Axis *axis);
