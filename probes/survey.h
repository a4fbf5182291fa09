/* Reads many probes at once, on one loop, sharing what they have in common. */
#pragma once

#include "probes/probe.h"
#include "probes/readers/commits.h"

#define SURVEY_BUDGET ((Seconds)40)

typedef struct Survey Survey;

/* `real_clock` is false under --now, when a server's Date says nothing about coverage. */
Survey *survey_new(TransferLoop *loop, Time now, bool real_clock);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* Asks for a read; those added first are served first. `cursor` is that of the probe's last good
 * read, or NULL. History is wanted back to `horizon`, with the newest sighting before it where
 * that is cheap. `reading` has been initialised. All must outlive survey_run(). */
void survey_add(Survey *survey, const Probe *probe, GBytes *cursor, Time horizon, Reading *reading);

/* Evidence as it lies, for working out how to read it. All of it is untrusted. */
typedef struct {
    GError *error;
    GArray *commits;  /* of a git probe: every Commit back to the horizon, oldest first */
    GPtrArray *paths; /* of a git probe: the files at the branch's tip, shallowest first */
    GBytes *bytes;    /* of any other: its file; for a `*`, some match, or NULL if there is none */
} Sample;

void sample_clear(Sample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

/* As survey_add(), but no reader or filter is applied. `sample` is zeroed. */
void survey_add_sample(Survey *survey, const Probe *probe, Time horizon, Sample *sample);

/* Fills every reading and sample with a result or an error, within SURVEY_BUDGET. Call it once. */
void survey_run(Survey *survey);
