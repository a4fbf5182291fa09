#include "monitor/judge/tally.h"

#include "base/text.h"

Tally tally_of(const GPtrArray *slots)
{
    Tally tally = {};
    g_autoptr(GArray) delays = g_array_new(FALSE, FALSE, sizeof(Seconds));
    for (guint i = 0; i < slots->len; i++) {
        const Slot *slot = slots->pdata[i];
        const Verdict *verdict = &slot->verdict;
        tally.in_state[verdict->state]++;
        tally.kept += state_is_kept(verdict->state);
        tally.due += state_is_kept(verdict->state) || state_is_missed(verdict->state);
        tally.unusual += slot->unusual != nullptr;
        tally.retries += verdict->retries;
        tally.retried += verdict->retries > 0;
        Seconds delay = MAX(verdict->first_seen - slot->time, 0) / MINUTE * MINUTE;
        if (verdict->first_seen)
            g_array_append_val(delays, delay);
    }
    tally.usual_lateness = median_of((Seconds *)delays->data, delays->len);
    tally.longest_lateness = delays->len ? g_array_index(delays, Seconds, delays->len - 1) : 0;
    return tally;
}

char *tally_in_words(const Tally *tally)
{
    GString *words = g_string_new("no runs were due");
    if (tally->due)
        g_string_printf(words, "%u of %u run%s kept", tally->kept, tally->due, plural(tally->due));

    const char *separator = " (";
    for (SlotState state = SLOT_STATE_COUNT; state-- > SLOT_RUNNING;) {
        if (state == SLOT_OK || !tally->in_state[state])
            continue;
        g_string_append_printf(words, "%s%u %s", separator, tally->in_state[state],
                               state_names[state]);
        separator = ", ";
    }
    if (tally->unusual) {
        g_string_append_printf(words, "%s%u unusual", separator, tally->unusual);
        separator = ", ";
    }
    return g_string_free(g_string_append(words, *separator == ',' ? ")" : ""), FALSE);
}
