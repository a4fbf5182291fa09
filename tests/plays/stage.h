/* A watcher with made-up sources and channels, and the lines of a play that direct it.
 *
 *   job SETTINGS…        the job, which begins or changes. "hourly" stands for a schedule with 20
 *                        minutes of grace, a probe's name for that probe, "git?" for an optional
 *                        one, and "fleet" for a log with `each`
 *   jobs N SETTINGS…     N such jobs, which see the same evidence
 *   top SETTINGS…        the rest of the config
 *   TIME PROBE WORDS…    a sighting, which the next read shows
 *   TIME tick EVENTS…    a tick, which must tell the first channel just these: +kind, ~kind, -kind
 *   TIME switch on|off, TIME pause UNTIL, TIME resume, TIME rotate, TIME reset, ack
 *   PROBE down|up|touched|forgets|age SECONDS
 *   CHANNEL fails|refuses|rests|trickles|drops|works
 *
 *   slots STATES…        all rows must have these states
 *   why TEXT             some row's reason has it
 *   says TEXT            the last message has it; "omits" if it has not
 *   CHANNEL heard EVENTS…, in the last tick; CHANNEL silent, so far
 *   reads N; overdue */
#pragma once

#include "monitor/tick/tick.h"
#include "tests/plays/evidence.h"

constexpr int MOST_CHANNELS = 3;

typedef struct {
    char *behaviour;
    GString *events, *text;
} Listener;

typedef struct {
    Tick tick; /* first, so that its callbacks can find the rest */
    Config *config;
    char *top;
    Source sources[PROBE_KIND_COUNT];
    Listener listeners[MOST_CHANNELS];
} Stage;

void stage_init(Stage *stage);
void stage_clear(Stage *stage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stage, stage_clear)

/* Fails if the line makes no sense, or if what it expects is not so. */
bool stage_direct(Stage *stage, const char *line, GError **error);
