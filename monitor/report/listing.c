#include "monitor/report/listing.h"

#include "monitor/judge/reason.h"

typedef struct {
    const GArray *listing;
    Time now;
} Context;

static void listed_clear(ListedSlot *listed)
{
    slot_free(listed->slot);
}

GArray *listing_new()
{
    GArray *listing = g_array_new(FALSE, FALSE, sizeof(ListedSlot));
    g_array_set_clear_func(listing, (GDestroyNotify)listed_clear);
    return listing;
}

void listing_take(GArray *listing, const Job *job, GPtrArray *slots, unsigned states)
{
    for (guint i = 0; i < slots->len; i++) {
        if (!(states & 1U << ((Slot *)slots->pdata[i])->verdict.state))
            continue;
        ListedSlot listed = {job, g_steal_pointer(&slots->pdata[i])};
        g_array_append_val(listing, listed);
    }
}

static int oldest_first(const void *left, const void *right)
{
    return COMPARE(((const ListedSlot *)left)->slot->time, ((const ListedSlot *)right)->slot->time);
}

static const Column columns[] = {
    {"job", "JOB"}, {"slot", "SLOT"}, {nullptr, ""},     {"deadline"}, {"state", "STATE"},
    {"first_seen"}, {"retries"},      {"reason", "WHY"}, {},
};

static void fill(Cell *cells, size_t row, Format format, const void *data)
{
    const Context *context = data;
    const ListedSlot *listed = &g_array_index(context->listing, ListedSlot, row);
    const Slot *slot = listed->slot;
    GTimeZone *zone = listed->job->timezone;
    *cells++ = cell_text(listed->job->name);
    *cells++ = cell_time(slot->time, zone);
    *cells++ = cell_text(format == FORMAT_TEXT ? time_ago(slot->time, context->now).text : nullptr);
    *cells++ = cell_time(slot->deadline, zone);
    *cells++ = cell_state(slot->verdict.state);
    *cells++ = cell_time(slot->verdict.first_seen, zone);
    *cells++ = cell_number(slot->verdict.retries);
    *cells = cell_taking(slot_reason(listed->job, slot));
}

void listing_print(GArray *listing, Format format, Time now, FILE *out)
{
    g_array_sort(listing, oldest_first);
    table_print(&(Table){columns, listing->len, fill, &(Context){listing, now}}, format, out);
}
