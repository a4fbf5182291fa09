/* One job's part of the page. In every form it has the anchors that its newest alerts link to. */
#pragma once

#include "monitor/report/overview.h"

typedef struct {
    guint most_slots; /* 0 for no more than the job's state and incidents */
    bool with_charts;
    bool is_row; /* of a group, and folded; else it is a card */
} JobForm;

/* Returns how many rows it read. */
guint html_job(GString *page, const JobView *view, JobForm form, Store *store, Time now);

/* The attributes by which links find a job or a fleet. */
void html_job_id(GString *page, const Job *job);

/* Its schedule and zone. */
void html_job_timing(GString *page, const Job *job);

/* Its headline without the job's name. Free the result. */
char *incident_problem(const Job *job, const Incident *incident);

/* A line that opens to what was last told. `headline` may be NULL. */
void html_incident(GString *page, const Incident *incident, const char *headline, GTimeZone *zone);
