#include "probes/sighting.h"

#include "base/hash.h"

const char *outcome_name(Outcome outcome)
{
    static const char *const names[] = {
        [OUTCOME_OK] = "ok",           [OUTCOME_FAILED] = "failed",   [OUTCOME_RUNNING] = "running",
        [OUTCOME_BLOCKED] = "blocked", [OUTCOME_SKIPPED] = "skipped", [OUTCOME_STOPPED] = "stopped",
    };
    return outcome < G_N_ELEMENTS(names) ? names[outcome] : nullptr;
}

void sighting_clear(Sighting *sighting)
{
    g_clear_pointer(&sighting->file, g_free);
    g_clear_pointer(&sighting->text, g_free);
    g_clear_pointer(&sighting->link, g_free);
    g_clear_pointer(&sighting->member, g_free);
}

static int by_time(const void *left, const void *right)
{
    return COMPARE(((const Sighting *)left)->time, ((const Sighting *)right)->time);
}

void sightings_sort(GArray *sightings)
{
    g_array_sort(sightings, by_time);
}

void reading_add_gap(Reading *reading, Span gap)
{
    if (!reading->gaps)
        reading->gaps = g_array_new(FALSE, FALSE, sizeof(Span));
    g_array_append_val(reading->gaps, gap);
}

GArray *sightings_new()
{
    GArray *sightings = g_array_new(FALSE, FALSE, sizeof(Sighting));
    g_array_set_clear_func(sightings, (GDestroyNotify)sighting_clear);
    return sightings;
}

void reading_init(Reading *reading)
{
    *reading = (Reading){.sightings = sightings_new()};
}

Reading reading_with_sightings(const Reading *reading, GArray *sightings)
{
    Reading copy = *reading;
    copy.error = reading->error ? g_error_copy(reading->error) : nullptr;
    copy.warning = g_strdup(reading->warning);
    copy.cause = g_strdup(reading->cause);
    copy.sightings = sightings;
    copy.switches = reading->switches ? g_array_ref(reading->switches) : nullptr;
    copy.gaps = reading->gaps ? g_array_ref(reading->gaps) : nullptr;
    copy.troubles = reading->troubles ? g_hash_table_ref(reading->troubles) : nullptr;
    copy.changed = sightings->len;
    copy.cursor = nullptr;
    return copy;
}

uint32_t member_mark(const char *member)
{
    return member ? (uint32_t)(hash_text(0, member) % UINT32_MAX) + 1 : 0;
}

static void reading_free(Reading *reading)
{
    reading_clear(reading);
    g_free(reading);
}

Reading *reading_trouble_of(Reading *reading, uint32_t member)
{
    void *key = GUINT_TO_POINTER(member);
    if (!reading->troubles)
        reading->troubles =
            g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)reading_free);
    if (!g_hash_table_contains(reading->troubles, key))
        g_hash_table_insert(reading->troubles, key, g_new0(Reading, 1));
    return g_hash_table_lookup(reading->troubles, key);
}

static void add_trouble(Reading *reading, const Reading *trouble)
{
    if (!trouble)
        return;
    for (guint i = 0; trouble->gaps && i < trouble->gaps->len; i++)
        reading_add_gap(reading, g_array_index(trouble->gaps, Span, i));
    if (trouble->warning && (trouble->is_blind || !reading->is_blind)) {
        g_free(reading->warning);
        reading->warning = g_strdup(trouble->warning);
        reading->is_blind = trouble->is_blind;
    }
}

void reading_narrow_to_member(Reading *copy, const char *member)
{
    if (!copy->troubles)
        return;
    g_clear_pointer(&copy->gaps, g_array_unref);
    g_clear_pointer(&copy->warning, g_free);
    copy->is_blind = false;
    add_trouble(copy, g_hash_table_lookup(copy->troubles, nullptr));
    add_trouble(copy, g_hash_table_lookup(copy->troubles, GUINT_TO_POINTER(member_mark(member))));
}

void reading_clear(Reading *reading)
{
    g_clear_pointer(&reading->troubles, g_hash_table_unref);
    g_clear_error(&reading->error);
    g_clear_pointer(&reading->warning, g_free);
    g_clear_pointer(&reading->cause, g_free);
    g_clear_pointer(&reading->gaps, g_array_unref);
    g_clear_pointer(&reading->sightings, g_array_unref);
    g_clear_pointer(&reading->switches, g_array_unref);
    g_clear_pointer(&reading->cursor, g_bytes_unref);
}
