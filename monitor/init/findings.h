/* All that was read for `noshow init`. gather.c does the reading, the only I/O in this folder;
 * propose.c draws the conclusions. */
#pragma once

#include "monitor/init/declared.h"
#include "monitor/init/overrides.h"
#include "probes/read_batch.h"

/* A file that a probe can read. */
typedef struct {
    ProbeKindId id;
    GPtrArray *place; /* guesses that say where it is, and how to get in */
    bool is_given;    /* by the user, so that it is used even if it does not track the runs */
    char *name;

    /* Times with no zone read differently in each. There is one if the zone is settled. */
    size_t zone_count;
    GTimeZone *zones[USUAL_ZONE_COUNT];
    Reading readings[USUAL_ZONE_COUNT];
} Find;

typedef struct {
    GPtrArray *repository; /* as a Find's place; NULL if there is none */
    char *name;            /* of the repository */
    Sample sample;
    GPtrArray *declared;
    GPtrArray *stop_file;    /* a guess, or none */
    GPtrArray *stop_readers; /* the paths of the files that mention it */
    GPtrArray *finds;        /* likeliest first */
    GTimeZone *zone;         /* the user's, or NULL */
} Findings;

/* Reads the sources: at most one repository, and any files. Clear the findings even after an
 * error. */
bool findings_gather(Findings *findings, char *const *sources, const Overrides *overrides, Time now,
                     GError **error);
void findings_clear(Findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

/* Returns a JobDraft for each job. */
GPtrArray *propose(const Findings *findings, const Overrides *overrides, Time now, GError **error);
