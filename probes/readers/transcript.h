/* Reads an agent program's own account of its runs: a sighting of each run that has changed. */
#pragma once

#include "probes/probe.h"

typedef struct {
    const GRegex *ok, *failed; /* on the text of a run's result */
    int64_t max_denials;       /* NEVER for no limit */
} TranscriptOptions;

extern const ProbeKind transcript_probe;
