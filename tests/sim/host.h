/* Where one probe's evidence lies. Files are written, rotated and deleted as time passes, and are
 * read through the real readers. Commits become sightings directly. */
#pragma once

#include "monitor/tick/job_tick.h"
#include "tests/sim/traces.h"

typedef struct {
    const Setup *setup;
    ProbeKindId id;
    GArray *traces; /* in the order in which they become visible */
    guint written;  /* how many of them have been */
    GPtrArray *files;
    bool was_empty;
    Time keeps_until; /* nothing is rotated or deleted before this */

    Time down_until;
    Time tried_at, read_at, failing_since;
    Time rests_from; /* the last try, by the watcher's clock if that was fast */
    /* From then on, each read has reached back to the one before. So what was not shown did not
     * happen, and noshow can know that. */
    Time unbroken_since;
} Host;

/* Its traces are written between these two. */
void host_init(Host *host, const Setup *setup, ProbeKindId id, Time keeps_until);
void host_sort(Host *host);
void host_clear(Host *host);

/* Answers a read at the true time `now`. */
void host_answer(Host *host, const ReadOrder *order, Time now, Time watchers_now);

/* Brings back every file that was rotated away or deleted. */
void host_restore(Host *host);
