/* The file beside the database that lets one tick run at a time. It also holds the time of the last
 * tick, so that an idle tick need not sync the database just to say that it ran. */
#pragma once

#include "base/error.h"
#include "base/times.h"

typedef struct {
    int file;
    bool is_held;   /* false if another tick has it */
    Time last_tick; /* TIME_NONE if none has ever finished here */
} TickLock;

/* It is an error for another tick to have held it for far longer than a tick can last. */
bool lock_take(TickLock *lock, const char *database, GError **error);
bool lock_record_tick(const TickLock *lock, Time now, GError **error);
void lock_clear(TickLock *lock);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TickLock, lock_clear)
#define TICK_LOCK_INIT {.file = -1}

/* For those who only look. */
Time lock_last_tick(const char *database);
