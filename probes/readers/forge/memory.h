/* What the workflow probe keeps from one read to the next. */
#pragma once

#include "base/times.h"

/* A run as it was last reported. */
typedef struct {
    int64_t id;
    Time created, updated;
    uint64_t state;
    bool is_finished, has_failed;
    bool is_on_short_page; /* so it is unchanged while that page is */
} KnownRun;

typedef struct {
    int64_t newest;    /* the highest id that a listing has shown, of any event */
    Time covered;      /* until when all runs are known; TIME_NONE before the first read */
    Time behind_since; /* of the reads that have proven nothing since; or TIME_NONE */
    Time state_read;   /* when the workflow itself was last asked for */
    guint8 state;      /* of the workflow: 0 if it is enabled, else a number for the reason */
    char *etag;        /* of the short page; may be empty */
    GArray *runs;      /* of KnownRun, newest first */
} ForgeMemory;

/* Takes any bytes, or NULL. */
ForgeMemory forge_memory_unpack(GBytes *cursor);
GBytes *forge_memory_pack(const ForgeMemory *memory);
void forge_memory_clear(ForgeMemory *memory);

/* NULL if it is not known. */
KnownRun *forge_memory_find(const ForgeMemory *memory, int64_t id);

/* Adds the run, or replaces what was known of it. */
void forge_memory_note(ForgeMemory *memory, const KnownRun *run);

/* Whether it may yet change in a way that matters: it is unfinished, or it is the newest and has
 * failed, so that someone may try it again. */
bool forge_memory_follows(const ForgeMemory *memory, const KnownRun *run, Time now);

/* Keeps the newest few runs, and those that are followed. */
void forge_memory_prune(ForgeMemory *memory, Time now);
