#include "monitor/tick/guard.h"

#include "base/text.h"
#include "monitor/alerts/alarm.h"
#include "monitor/store/lock.h"
#include "monitor/tick/liveness.h"

#define WHAT_IS_LOST                                                                               \
    "The jobs' recent past has been judged afresh. Pauses and acknowledgements are lost."

static bool attempt(Tick *tick, const TickLock *lock, GError **error)
{
    const char *path = tick->config->database;
    g_autoptr(Store) store = tick->store = store_open(path, STORE_WRITE, tick->pretending, error);
    if (!store)
        return false;

    /* Whether the file is new tells nothing: a command or a crashed tick may have made it. */
    bool has_served = store_fact(store, "has_served");
    bool is_untold = lock->last_tick && !has_served;
    g_autofree char *loss = g_strdup_printf("%s was gone or empty.\n" WHAT_IS_LOST, path);
    const char *known_loss = tick->database_loss;
    tick->database_loss = known_loss ? known_loss : is_untold ? loss : nullptr;

    bool judged = tick_judge(tick, error);
    tick->database_loss = known_loss;
    if (judged && !has_served)
        store_set_fact(store, "has_served", true);
    return judged && tick_deliver(tick, error) && lock_record_tick(lock, tick->now, error) &&
           liveness_report(tick, !tick->overdue, error);
}

static bool attempt_afresh(Tick *tick, const TickLock *lock, const GError *damage, GError **error)
{
    g_autofree char *aside = store_set_aside(tick->config->database, tick->now, error);
    if (!aside)
        return false;
    g_autofree char *loss =
        g_strdup_printf("%s. It is kept as %s.\n" WHAT_IS_LOST, damage->message, aside);
    g_ptr_array_add(tick->complaints,
                    g_strdup_printf("%s; it is kept as %s", damage->message, aside));
    tick->database_loss = loss;
    bool done = attempt(tick, lock, error);
    tick->database_loss = nullptr;
    return done;
}

bool guarded_tick(Tick *tick, GError **error)
{
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    tick->loop = loop;
    g_auto(TickLock) lock = TICK_LOCK_INIT;
    g_autoptr(GError) failure = nullptr;

    if (lock_take(&lock, tick->config->database, &failure) && !lock.is_held) {
        g_ptr_array_add(tick->complaints,
                        g_strdup("another tick is running; leaving the work to it"));
        return true;
    }
    if (!failure && attempt(tick, &lock, &failure))
        return !tick->overdue;

    if (g_error_matches(failure, NOSHOW_ERROR, ERROR_USAGE)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (g_error_matches(failure, NOSHOW_ERROR, ERROR_CORRUPT)) {
        g_autoptr(GError) damage = g_steal_pointer(&failure);
        if (attempt_afresh(tick, &lock, damage, &failure))
            return false;
    }

    char *cause = text_excerpt(failure->message, -1, 2 * EXCERPT_LENGTH);
    g_ptr_array_add(tick->complaints, cause);
    g_autofree char *details = g_strdup_printf(
        "%s\nNo job is being watched. This is repeated hourly until it is mended.", cause);
    alarm_raise(tick->config, "it cannot use its database", details, tick->now, tick->complaints);
    return false;
}
