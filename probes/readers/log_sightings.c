#include "probes/readers/log_sightings.h"

#include "base/hash.h"
#include "base/zone.h"
#include "probes/readers/log_text.h"

constexpr int ALL_KEPT = 10000; /* the newest, on which the rules for loops count */
constexpr int MOST_KEPT = 60000;

static gint compare_times(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const Entry *)a)->time, ((const Entry *)b)->time);
}

static void sort_entries(Log *log)
{
    for (guint i = 1; i < log->entries->len; i++) {
        if (log_entry(log, i)->time < log_entry(log, i - 1)->time) {
            g_array_sort(log->entries, compare_times); /* which is stable */
            return;
        }
    }
}

/* Identical lines have one time, and are told apart by their number. */
static void number_repeats(Log *log)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < log->entries->len; i++) {
        Entry *entry = log_entry(log, i);
        gpointer name = GSIZE_TO_POINTER(entry->key);
        guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name));
        if (i + 1 < log->entries->len && entry[1].time == entry->time)
            g_hash_table_insert(counts, name, GUINT_TO_POINTER(earlier + !entry->superseded));
        else if (g_hash_table_size(counts))
            g_hash_table_remove_all(counts);
        entry->key = hash_number(entry->key, earlier);
    }
}

/* Whether a later sighting of the same minute says all that the entry does. */
static bool adds_nothing(const Entry *entry, const Facts *facts, const char *member,
                         const Sighting *later)
{
    Outcome outcome = facts->status.outcome;
    return entry->time / MINUTE == later->time / MINUTE && !entry->date_only &&
           !facts->usage.cost && facts->run_id == later->run_id &&
           g_strcmp0(member, later->member) == 0 &&
           (outcome ? outcome == OUTCOME_OK && later->outcome == OUTCOME_OK &&
                          facts->status.flags == later->flags
                    : later->outcome != OUTCOME_RUNNING);
}

static char *member_of(Log *log, const Account *account)
{
    Slice lines = {account->above.at, account->opening.end};
    /* An object that is spread over lines opens with a lone brace. */
    if (slice_size(slice_trim(account->opening, " \t")) == 1)
        lines.end = account->below.end;
    return probe_member(log->probe, lines.at, MIN(slice_size(lines), LONGEST_LINE), &log->error);
}

/* False if it is no entry of this probe's. */
static bool add_sighting(Log *log, const Entry *entry, Account account, const char *member,
                         GArray *newest_first)
{
    (entry->is_record ? log->format : &text_format)->describe(log, entry, &account);
    if (!entry_apply_patterns(log, &account) ||
        (entry->superseded && account.facts.status.outcome != OUTCOME_FAILED))
        return false;

    guint count = newest_first->len;
    if (count >= ALL_KEPT && adds_nothing(entry, &account.facts, member,
                                          &g_array_index(newest_first, Sighting, count - 1)))
        return true;
    Sighting sighting = entry_sighting(entry, &account);
    sighting.member = g_strdup(member);
    if (entry->date_only)
        sighting.day_end = zone_day(log->probe->timezone, entry->time).until;
    g_array_append_val(newest_first, sighting);
    return true;
}

void log_add_sightings(Log *log, const Document *document, Reading *reading)
{
    sort_entries(log);
    number_repeats(log);

    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Sighting));
    /* The members whose newest entry before the horizon has been found. */
    g_autoptr(GHashTable) settled = g_hash_table_new(nullptr, nullptr);
    for (guint i = log->entries->len; i-- && !log->error;) {
        const Entry *entry = log_entry(log, i);
        if (found->len == MOST_KEPT) {
            reading->covers_from = MIN(entry->time + 1, document->now);
            break;
        }
        Account account = entry_lines(log, entry);
        g_autofree char *member = member_of(log, &account);
        gpointer mark = GUINT_TO_POINTER(member_mark(member));
        /* A date alone reaches to the end of its day. */
        bool is_old = entry->time + (entry->date_only ? DAY : 0) < document->horizon;
        if (g_hash_table_contains(settled, mark) ||
            !add_sighting(log, entry, account, member, found) || !is_old)
            continue;
        if (!log->probe->each)
            break;
        g_hash_table_add(settled, mark);
    }
    for (guint i = found->len; i--;)
        g_array_append_val(reading->sightings, g_array_index(found, Sighting, i));
}
