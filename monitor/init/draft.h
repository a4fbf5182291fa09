/* A config in the making, and its text. */
#pragma once

#include "monitor/config/config.h"
#include "monitor/init/guess.h"

/* The guesses for one job. */
typedef struct {
    GPtrArray *settings;
    GPtrArray *probes[PROBE_KIND_COUNT]; /* NULL for those that it does not have */
} JobDraft;

GPtrArray *drafts_new(void);
JobDraft *drafts_add(GPtrArray *drafts, const char *name);

/* Gives the job that probe, if it has none yet. */
GPtrArray *draft_probe(JobDraft *draft, ProbeKindId id);

/* For noshow's own use: with the secrets. `top` holds the settings outside the jobs, or is NULL. */
Config *drafts_load(const GPtrArray *drafts, const GPtrArray *top, GError **error);

/* For the user: valid whatever the guesses hold, with the reasons as comments, and each secret
 * replaced by the name of a file for it. Call drafts_load() first, which learns the secrets. */
char *drafts_text(const GPtrArray *drafts, const GPtrArray *top, Time now);
