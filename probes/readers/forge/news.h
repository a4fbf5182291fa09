/* The runs that one read has come across, and which of them differ from what is known. */
#pragma once

#include "probes/readers/forge/memory.h"
#include "probes/readers/forge/run.h"

typedef struct {
    const Forge *forge;
    ForgeMemory *memory;
    Time now;
    GHashTable *seen;   /* the probe's own runs, each a ForgeRun, by id */
    int64_t others;     /* runs of other events or workflows */
    GPtrArray *changed; /* of those seen, newest first; from news_select() on */
} News;

News news_new(const Forge *forge, ForgeMemory *memory, Time now);
void news_clear(News *news);

/* Takes the run's strings. Of two states of one run, the later is kept. */
void news_add(News *news, ForgeRun *run);

/* A run that was followed is no longer there. */
void news_add_deleted(News *news, int64_t id);

/* The ids of the runs that are followed and were not seen, newest first. */
GArray *news_unseen(const News *news, bool short_page_is_unchanged);

void news_select(News *news);

/* Makes a sighting of each changed run, and notes it in the memory. */
void news_report(News *news, Reading *reading);
