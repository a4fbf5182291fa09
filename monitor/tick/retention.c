#include "monitor/tick/retention.h"

#include "base/hash.h"
#include "monitor/judge/window_rules.h"
#include "monitor/store/history.h"
#include "monitor/store/jobs.h"

/* Archiving touches the same pages for one row as for several, so it waits for about this many. */
constexpr int ARCHIVE_BATCH = 8;

/* So long with no sign of a run is likelier a leap of the clock, which must not wipe
 * the history. */
constexpr Seconds SUSPECT_SILENCE = 180 * DAY;

void retention_archive(Store *store, Window *window, Time now)
{
    guint needed = window_first_needed(window, now);
    if (needed == 0 || needed == window->slots->len)
        return;
    /* A window ends by looking at the row before it. The lot keeps jobs from all moving at once. */
    Time before = ((Slot *)window->slots->pdata[needed - 1])->time;
    uint64_t lot = hash_number(hash_number(0, window->record.id), before);
    if (needed > ARCHIVE_BATCH || lot % ARCHIVE_BATCH == 0)
        store_archive(store, &window->record, before);
}

/* Age is measured from the newest coverage, which a server's Date bounds. */
void retention_prune(Store *store, Window *window, Time now)
{
    Seconds keep = window->job->keep;
    guint needed = window_first_needed(window, now);
    if (needed == window->slots->len)
        return;

    Time cutoff = TIME_NONE;
    for (guint id = 0; id < window->probe_count; id++)
        cutoff = MAX(cutoff, window->probes[id].covers_until - keep);
    cutoff = MIN(cutoff, ((Slot *)window->slots->pdata[needed])->time);
    if (cutoff <= window->record.horizon + MIN(DAY, keep / 10))
        return;
    Time last_sign = store_last_sign(store, &window->record, NEVER);
    if (!last_sign || now < last_sign + SUSPECT_SILENCE)
        store_prune(store, &window->record, cutoff);
}
