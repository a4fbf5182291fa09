/* One tick: config → due jobs → sources → store → judge → incidents → outbox → notifiers. */
#pragma once

#include "monitor/alerts/sender.h"
#include "monitor/tick/job_tick.h"

typedef struct Tick Tick;

struct Tick {
    const Config *config;
    Store *store;
    TransferLoop *loop;
    Time now;
    bool pretending; /* `now` is not the clock's */
    bool all;        /* read every job, due or not */

    /* Trouble that the caller has met, to be told as incidents. Either may be NULL. */
    const char *config_breakage, *database_loss;

    /* The outside world. NULL means the real one; the simulation has its own. */
    void (*read)(const Tick *tick, const ReadOrder *orders, size_t count);
    SendFunction send;
    WindowInspector inspect; /* for tests; or NULL */

    GPtrArray *complaints; /* gets a line, which it owns, for each thing that went wrong; or NULL */
    bool overdue;          /* set if an alert has waited too long */
};

/* Reads and judges the jobs that are due, and fills the outbox, in one transaction that begins
 * after the reads. Both return false only if the database fails. */
bool tick_judge(Tick *tick, GError **error);
bool tick_deliver(Tick *tick, GError **error);
