/* One job that init proposes, and the steps that make it. */
#pragma once

#include "monitor/init/series.h"
#include "monitor/init/sources.h"

typedef struct {
    Guesses *guesses;
    const char *title; /* for its name, if there are other jobs */
    const char *label; /* of its first source */
    Series *commits;   /* or NULL */
    Series *timing;    /* what shows its runs best: its commits, or a find's sightings */
    const Find *finds[PROBE_KIND_COUNT];
    const Declared *declared; /* or NULL */
    const char *notes;        /* a list of sentences, for the preview; or NULL */
} Proposal;

typedef struct {
    GPtrArray *jobs;   /* of Proposal */
    const char *notes; /* a list of sentences on what is not watched; or NULL */
} Proposals;

/* There is always a job. Its name may be that of another. */
Proposals propose(Sources *sources);

Proposal *proposals_add(Proposals *all, const char *title, const char *label);

/* The job that was made from that declaration, or NULL. */
Proposal *proposals_find(const Proposals *all, const Declared *declared);

/* Sets the schedule or max_silence, and the limits that its normal runs need. */
void choose_timing(const Sources *sources, Proposal *job);

/* Sets the branches and filters that pick out its commits. */
void choose_filters(const Sources *sources, Proposal *job);

/* Gives each file, and each workflow's list of runs, to the job that it shows, or makes it
 * a job. */
void place_files(Sources *sources, Proposals *all);

/* The same find with `each` set, if it shows the runs of several agents; else NULL. */
const Find *find_as_fleet(Sources *sources, const Find *find);
