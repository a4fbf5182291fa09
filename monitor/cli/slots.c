/* `slots`, and `missed`, which is the same listing with fewer states. */
#include "monitor/cli/selection.h"
#include "monitor/history/current.h"
#include "monitor/report/listing.h"

static void collect(const Selection *selection, const Window *window, Span span, void *listing)
{
    g_autoptr(GPtrArray) slots = current_slots(window, selection->invocation->store, span, NEVER);
    listing_take(listing, window->job, slots, selection->states);
}

static bool list(Invocation *invocation, unsigned states, const char *if_empty, GError **error)
{
    g_autoptr(GArray) listing = listing_new();
    Selection selection = {invocation, states};
    if (!selection_collect(&selection, collect, listing, error))
        return false;
    listing_print(listing, invocation->format, invocation->now, stdout);
    selection_conclude(&selection, listing->len ? nullptr : if_empty);
    return true;
}

static bool list_all(Invocation *invocation, GError **error)
{
    return list(invocation, G_MAXUINT, "No such slots in that time.", error);
}

static bool list_missed(Invocation *invocation, GError **error)
{
    unsigned wanted = 0;
    for (SlotState state = 0; state < SLOT_STATE_COUNT; state++)
        wanted |= (unsigned)state_is_missed(state) << state;
    return list(invocation, wanted, "No slot was missed in that time.", error);
}

const Command slots_command = {
    .name = "slots",
    .usage = "[JOB...]",
    .summary = "List every slot up to now",
    .options = selection_options,
    .is_listing = true,
    .most_arguments = ANY_NUMBER,
    .run = list_all,
};

const Command missed_command = {
    .name = "missed",
    .usage = "[JOB...]",
    .summary = "List the slots that were missed, late, or went wrong",
    .options = selection_options,
    .is_listing = true,
    .most_arguments = ANY_NUMBER,
    .run = list_missed,
};
