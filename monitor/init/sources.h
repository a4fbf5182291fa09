/* What `noshow init` was pointed at. sources.c does the only I/O in this folder. */
#pragma once

#include "monitor/init/guesses.h"
#include "monitor/init/timetable.h"
#include "probes/read_batch.h"

/* A file, or a workflow's runs, as one probe reads it. */
typedef struct {
    ProbeKindId kind;
    Guesses *settings; /* of that probe */
    const Probe *probe;
    Reading reading;
    Traces *traces;         /* NULL until it has been read; none after an error */
    const Sighting *newest; /* or NULL */
    GArray *listed;         /* if it is a scheduler's job list, a Declared for each record */
} Find;

typedef struct {
    const Guesses *overrides;
    Time now;

    Guesses *repository; /* the settings that reach it; NULL if there is none */
    const Probe *git;
    Sample sample;
    Traces *commits; /* those that pass the user's filters */
    const char *default_branch;
    Guess stop_file; /* one that holds for every job */
    Clues clues;
    GPtrArray *given; /* a Find for each file that the user named */

    const char *first_source;
    GPtrArray *finds;
    TransferLoop *loop;
} Sources;

/* Reads at most one repository, and any files. */
Sources *sources_open(char *const *places, const Guesses *overrides, Time now, GError **error);

/* Asks for another read: with the settings `like`, which may be NULL, and one more.
 * sources_read() fills the result. */
Find *sources_ask(Sources *sources, ProbeKindId kind, const Guesses *like, const char *key,
                  const char *value, const char *reason);
void sources_read(Sources *sources);
