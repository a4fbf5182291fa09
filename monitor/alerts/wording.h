/* Puts a notice into words for someone who has only a phone. */
#pragma once

#include "monitor/judge/incidents.h"
#include "monitor/judge/runs.h"

/* What there is to go by. */
typedef struct {
    const Window *window;
    const Runs *runs;
    Observation *last_seen[MOST_PROBES];
    Time now;
} WordingContext;

typedef struct {
    char *summary, *details;
    char *cause; /* see OutboxEntry */
    char *link;  /* to the run or commit; or NULL */
} Wording;

Wording wording_of(const WordingContext *context, const Notice *notice);
void wording_clear(Wording *wording);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wording, wording_clear)

/* "shop: the run due Thu 1 Oct 11:08 EDT is missing". Free the result. */
char *wording_headline(const Job *job, const Incident *incident);
