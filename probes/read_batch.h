/* Reads many probes at once, on one loop, sharing what they have in common. */
#pragma once

#include "probes/probe.h"
#include "probes/readers/commits.h"

constexpr Seconds READ_BUDGET = 40;

typedef struct ReadBatch ReadBatch;

/* `real_clock` is false under --now, when a server's Date says nothing about coverage. */
ReadBatch *read_batch_new(TransferLoop *loop, Time now, bool real_clock);
void read_batch_free(ReadBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadBatch, read_batch_free)

/* Asks for a read; those added first are served first. `cursor` is that of the probe's last good
 * read, or NULL. History is wanted back to `horizon`, with the newest sighting before it where
 * that is cheap. `reading` has been initialised. All must outlive read_batch_run(). */
void read_batch_add(ReadBatch *batch, const Probe *probe, GBytes *cursor, Time horizon,
                    Reading *reading);

/* Evidence as it lies, for working out how to read it. All of it is untrusted. */
typedef struct {
    GError *error;
    GArray *commits;  /* of a git probe: every Commit back to the horizon, oldest first */
    GPtrArray *paths; /* of a git probe: the files at the branch's tip, shallowest first */
    GBytes *bytes;    /* of any other: its file; for a `*`, some match, or NULL if there is none */
} Sample;

void sample_clear(Sample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

/* As read_batch_add(), but no reader or filter is applied. `sample` is zeroed. */
void read_batch_add_sample(ReadBatch *batch, const Probe *probe, Time horizon, Sample *sample);

/* Fills every reading and sample with a result or an error, within READ_BUDGET. Call it once. */
void read_batch_run(ReadBatch *batch);
