/* Private to runs.c: which run a step belongs to. docs/verdicts.md has the same table. */
#pragma once

#include "monitor/judge/runs.h"

/* What is known of one probe's runs so far. The tables are made when first needed. */
typedef struct {
    Run *last;          /* that it showed */
    Run *skipped;       /* whose start its last skip cancelled */
    Time locked_out_at; /* when it last skipped because an earlier run had not ended */
    Run *in_place;      /* whose version is in its one file */
    GHashTable *by_file, *by_id;
    GPtrArray *open;     /* runs with a start that this log has yet to close */
    GPtrArray *preamble; /* steps that wait for the start that follows them */
} ProbeRuns;

typedef struct {
    const Window *window;
    const Job *job;
    const Timeline *timeline;
    Runs *out;
    GPtrArray *going; /* runs that may be in progress, oldest first */
    GPtrArray *begun; /* runs whose start was stated for the instant `begun_at` */
    Time begun_at;
    Run *last_ended;
    ProbeRuns *probes;
    bool any_success;
} Builder;

/* The run that the step belongs to, which is a new one if need be. */
Run *attribute(Builder *builder, Step *step);

/* The slot that holds a time; with no schedule, a new row. */
Row *row_for(Builder *builder, Time time);
/* With no schedule, any time is in a run's slot. */
bool is_in_slot_of(const Builder *builder, const Run *run, Time time);

/* After a gap in what was read of a log, the run may have ended unseen, and the entry be another's.
 * The moment between a read and a file's being overwritten is no gap. */
bool follows_in_log(const Builder *builder, const Run *run, const Step *step);

/* Each may give NULL. */
Run *run_with_id(const Builder *builder, const Observation *observation);
Run *run_in_file(const Builder *builder, const Observation *version);
Run *latest_open_start(const Builder *builder, guint probe);

/* Asks for a wider window if the start that an entry bears on is not `found` among the rows that
 * are judged. */
void ask_for_earlier_start(Builder *builder, const Step *step, const Run *found);
