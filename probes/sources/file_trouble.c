#include "probes/sources/file_trouble.h"

/* Of all the files, or of some. */
typedef struct {
    Reading *reading;
    Time last; /* of the readable ones */
    bool any_readable;
    unsigned unreadable;
    const FileRecord *newest_unreadable, *newest_warning;
} Tally;

typedef struct {
    Tally all, common;
    GHashTable *members; /* of Tally, by member_mark(): those that have trouble; or NULL */
} Tallies;

static Time spoiled_until(const FileRecord *record)
{
    Time until = TIME_NONE;
    for (guint i = 0; record->gaps && i < record->gaps->len; i++)
        until = MAX(until, g_array_index(record->gaps, Span, i).until);
    return until;
}

static void count_in(Tally *tally, const FileRecord *record)
{
    tally->any_readable |= record->content != 0;
    tally->last = record->content ? MAX(tally->last, record->last) : tally->last;
    for (guint i = 0; record->gaps && i < record->gaps->len; i++)
        reading_add_gap(tally->reading, g_array_index(record->gaps, Span, i));
    if (!record->trouble)
        return;
    const FileRecord *unreadable = tally->newest_unreadable, *warning = tally->newest_warning;
    tally->unreadable += record->refusal != 0;
    if (record->refusal && (!unreadable || spoiled_until(record) > spoiled_until(unreadable)))
        tally->newest_unreadable = record;
    else if (!record->refusal && (!warning || record->last > warning->last))
        tally->newest_warning = record;
}

static void conclude(const Tally *tally)
{
    Reading *reading = tally->reading;
    const FileRecord *unreadable = tally->newest_unreadable, *warning = tally->newest_warning;
    bool unreadable_is_newest = unreadable && spoiled_until(unreadable) > tally->last;
    bool warning_is_newest = warning && warning->flags & FILE_BLIND &&
                             MAX(warning->last, spoiled_until(warning)) >= tally->last;
    reading->is_blind = unreadable_is_newest || warning_is_newest;
    const FileRecord *shown =
        unreadable_is_newest || (unreadable && !warning_is_newest) ? unreadable : warning;
    unsigned more = tally->unreadable - (shown && shown == unreadable);
    if (shown)
        reading->warning =
            more ? g_strdup_printf("%s (and %u more cannot be read)", shown->trouble, more)
                 : g_strdup(shown->trouble);
}

static void count_for_all(const FileRecord *record, void *context)
{
    Tallies *tallies = context;
    count_in(&tallies->all, record);
    if (!record->member || (!record->trouble && !record->gaps))
        return;
    if (!tallies->members)
        tallies->members = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    Tally tally = {reading_trouble_of(tallies->all.reading, record->member)};
    g_hash_table_insert(tallies->members, GUINT_TO_POINTER(record->member),
                        g_memdup2(&tally, sizeof tally));
}

static void count_for_member(const FileRecord *record, void *context)
{
    Tally *own =
        g_hash_table_lookup(((Tallies *)context)->members, GUINT_TO_POINTER(record->member));
    if (own)
        count_in(own, record);
}

/* A member with no readable file is not watched yet, so its trouble is everyone's. */
static void count_for_the_rest(const FileRecord *record, void *context)
{
    Tallies *tallies = context;
    const Tally *own = g_hash_table_lookup(tallies->members, GUINT_TO_POINTER(record->member));
    if (!own || !own->any_readable)
        count_in(&tallies->common, record);
}

const char *report_file_trouble(const FileIndex *index, Reading *reading)
{
    Tallies tallies = {{reading}};
    file_index_foreach(index, count_for_all, &tallies);
    conclude(&tallies.all);
    if (tallies.members) {
        tallies.common = (Tally){reading_trouble_of(reading, 0), tallies.all.last};
        file_index_foreach(index, count_for_member, &tallies);
        file_index_foreach(index, count_for_the_rest, &tallies);
        conclude(&tallies.common);
        g_autoptr(GList) members = g_hash_table_get_values(tallies.members);
        for (const GList *member = members; member; member = member->next)
            conclude(member->data);
        g_hash_table_unref(tallies.members);
    }
    return tallies.all.newest_unreadable ? tallies.all.newest_unreadable->trouble : nullptr;
}
