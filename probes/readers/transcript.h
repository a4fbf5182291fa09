/* Reads Claude Code's stream-json output: one sighting of its run for each new version. */
#pragma once

#include "probes/probe.h"

typedef struct {
    int64_t max_denials; /* NEVER for no limit */
} TranscriptOptions;

extern const ProbeKind transcript_probe;
