/* Reads many probes at once, on one loop, sharing what they have in common. */
#pragma once

#include "probes/probe.h"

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

/* Fills every reading with a result or an error, within SURVEY_BUDGET. */
void survey_run(Survey *survey);
