/* One pass through a forge's list of runs, newest first, and how much it proves. */
#pragma once

#include "probes/readers/forge/memory.h"
#include "probes/readers/forge/run.h"

typedef struct {
    int pages;
    int64_t count;
    int64_t newest, lowest; /* ids; 0 while it has no run */
    Time oldest;            /* it holds every run that was created after this; or TIME_NONE */
    Time oldest_at_first;   /* the same, after one page */
    bool is_whole;          /* no page follows */
    bool is_outdated;       /* it shows a run as it was before a change that is known */
} Listing;

/* Reads a page's runs, of all workflows and events, into an array of ForgeRun. */
GArray *listing_read_page(const json_t *json, const Probe *probe, const char *host, int64_t *total,
                          GError **error);

/* Fails if the listing makes no headway, and so would never end. */
bool listing_add_page(Listing *listing, const GArray *runs, int64_t total, const Forge *forge,
                      const ForgeMemory *memory, GError **error);

/* Whether it leaves no run out between the present and what is known, or the horizon. */
bool listing_reaches(const Listing *listing, const ForgeMemory *memory, Time horizon);

/* For Reading.covers_from. */
Time listing_covers_from(const Listing *listing, const ForgeMemory *memory);

/* Whether this is how the run was before it became what is known. */
bool listing_is_behind(const ForgeRun *run, const KnownRun *known, const Forge *forge);
