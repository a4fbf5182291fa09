#include "monitor/tick/upkeep.h"

#include "base/hash.h"
#include "monitor/store/history.h"
#include "monitor/store/jobs.h"

/* Shelving touches the same pages for one row as for several, so it waits for about this many. */
#define SHELVING_BATCH 8

/* So long with no sign of a run is likelier a leap of the clock, which must not wipe the history.
 */
#define SUSPECT_SILENCE (180 * DAY)

/* The first row that can still change, or else the newest. There is none if `len` is returned. */
static guint first_needed(const GPtrArray *slots, Time now)
{
    guint needed = slots->len;
    for (guint i = slots->len; i-- > 0;) {
        const Slot *slot = slots->pdata[i];
        if (slot->ordinal != ROW_SILENCE && (needed == slots->len || slot->carry.reach >= now))
            needed = i;
    }
    return needed;
}

void upkeep_shelve(Store *store, Ledger *ledger, Time now)
{
    guint needed = first_needed(ledger->slots, now);
    if (needed == 0 || needed == ledger->slots->len)
        return;
    /* A window ends by looking at the row before it. The lot keeps jobs from all moving at once. */
    Time before = ((Slot *)ledger->slots->pdata[needed - 1])->time;
    uint64_t lot = hash_number(hash_number(0, ledger->record.id), before);
    if (needed > SHELVING_BATCH || lot % SHELVING_BATCH == 0)
        store_shelve(store, &ledger->record, before);
}

/* Age is measured from the newest coverage, which a server's Date bounds. */
void upkeep_prune(Store *store, Ledger *ledger, Time now)
{
    Seconds keep = ledger->job->keep;
    guint needed = first_needed(ledger->slots, now);
    if (needed == ledger->slots->len)
        return;

    Time cutoff = TIME_NONE;
    for (ProbeId id = 0; id < PROBE_COUNT; id++)
        cutoff = MAX(cutoff, ledger->probes[id].covers_until - keep);
    cutoff = MIN(cutoff, ((Slot *)ledger->slots->pdata[needed])->time);
    if (cutoff <= ledger->record.horizon + MIN(DAY, keep / 10))
        return;
    Time last_sign = store_last_sign(store, &ledger->record, NEVER);
    if (!last_sign || now < last_sign + SUSPECT_SILENCE)
        store_prune(store, &ledger->record, cutoff);
}
