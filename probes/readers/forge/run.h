/* What a forge's API says of a workflow's runs. All of it is untrusted. */
#pragma once

#include "base/json.h"
#include "probes/probe.h"

/* How the forges differ. */
typedef struct {
    const char *name;
    const char *api;       /* its path on the forge's host */
    const char *page_size; /* the name of that parameter, after any others */
    int most_pages;        /* in one read */
    guint most_details;    /* runs whose jobs are asked for, in one read */
    /* It lists the runs of all workflows together, and only its filter knows their events. */
    bool lists_by_event;
    bool dates_by_jobs; /* only a run's jobs say when it was created, and how often it was tried */
    bool may_lag;       /* a listing may come from a copy that is weeks old */
    const char *hint_if_absent, *hint_if_refused; /* sentences for a 404 and a 403 */
} Forge;

const Forge *forge_named(const char *name);

typedef struct {
    int64_t id;
    Time created, started; /* the latter of its present attempt; TIME_NONE if not stated */
    Time updated;
    int attempt;    /* from 1; 0 if not stated */
    uint64_t state; /* a hash that changes when it starts, waits, ends or is tried again */
    bool is_finished;
    bool is_wanted; /* it is of the probe's workflow and events */
    Outcome outcome;
    char *text, *link;
} ForgeRun;

void forge_run_clear(ForgeRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ForgeRun, forge_run_clear)

/* A link is taken only if it is on `host`. */
bool forge_run_read(const json_t *json, const Probe *probe, const char *host, ForgeRun *run,
                    GError **error);

/* Adds what the list of its jobs tells: where it failed, and what `dates_by_jobs` leaves out. */
void forge_run_add_jobs(ForgeRun *run, const Forge *forge, const json_t *json);

Sighting forge_run_sighting(const ForgeRun *run);
