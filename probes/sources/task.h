/* One probe's read, from the cursor that it starts with to the reading that it fills. */
#pragma once

#include "probes/read_batch.h"

typedef struct {
    const Probe *probe;
    Time now, horizon;
    Reading *reading;
    Sample *sample; /* if set, it takes the evidence in place of the reader */

    size_t load;       /* what it holds of files, counted in sightings */
    size_t *tick_load; /* the sum of that for all tasks; or NULL */
    guint tidied;      /* how many sightings were left when the old ones were last dropped */

    /* The two parts of the last cursor; either may be NULL. */
    GBytes *note;   /* the source's own, by which it tells cheaply that nothing has changed */
    GBytes *memory; /* of what has been read */
    bool first;     /* there was no cursor */
} Task;

Task *task_new(const Probe *probe, GBytes *cursor, Time now, Time horizon, Reading *reading);
Task *task_new_sample(const Probe *probe, Time now, Time horizon, Sample *sample);
void task_free(Task *task);

/* Names the probe, and makes the message safe to show. The first failure stands. */
[[gnu::format(printf, 2, 3)]]
void task_fail(Task *task, const char *format, ...);

/* Moves the sightings, switches and cause of one file's reading into the task's. */
void task_absorb(Task *task, Reading *part);

/* A tick holds all its sightings until it has judged them. */
bool task_tick_is_full(const Task *task);

/* Ends a good read: orders the sightings, keeps only each member's newest of those before the
 * horizon, and sets the cursor if it differs from the last. */
void task_finish(Task *task, GBytes *note, GBytes *memory);
