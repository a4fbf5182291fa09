/* Decides who is to hear of an event, and puts it into the outbox for each of them. */
#pragma once

#include "monitor/alerts/wording.h"
#include "monitor/store/store.h"

typedef struct {
    Store *store;
    const Config *config;
    Time now;
} AlertContext;

typedef struct {
    Event event;
    const char *job_name; /* NULL for noshow's own trouble */
    const Job *job;       /* NULL for that, and for a job that has been removed */
    bool escalates;
    const char *except; /* a notifier to leave out, or NULL */
    Time slot;
    Time page_slot; /* the row to link to, if not `slot` */
    const Wording *wording;
} Posting;

/* Notes in the incident, which the caller saves, who was told what. */
void post_event(const AlertContext *alerting, Incident *incident, const Posting *posting);

/* Tells an open incident, as it was last told, to the notifiers that take it and have not heard of
 * it. `job` is NULL for noshow's own; `except` is as in a Posting. Returns whether there
 * were any. */
bool post_to_newcomers(const AlertContext *alerting, Incident *incident, const Job *job,
                       const char *except);

/* Resolves a job's open incidents for a reason that is no evidence, such as its removal. */
void post_closing(const AlertContext *alerting, const char *job_name, int64_t job_id,
                  const char *why);

/* Whether the job's settings send incidents of a kind to a notifier. `job` may be NULL. */
bool post_routes_to(const Job *job, Kind kind, const Notifier *notifier);

bool post_was_told(const Incident *incident, const char *notifier);
void post_note_told(Incident *incident, const char *notifier);

/* A job's slot on the page; NULL if there is no `page_url`, or no job. Free the result. */
char *post_page_link(const Config *config, const char *job, Time slot);
