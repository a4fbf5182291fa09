#include "probes/sighting.h"

const char *outcome_name(Outcome outcome)
{
    static const char *const names[] = {
        [OUTCOME_OK] = "ok",           [OUTCOME_FAILED] = "failed",   [OUTCOME_RUNNING] = "running",
        [OUTCOME_BLOCKED] = "blocked", [OUTCOME_SKIPPED] = "skipped", [OUTCOME_STOPPED] = "stopped",
    };
    return outcome < G_N_ELEMENTS(names) ? names[outcome] : NULL;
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

GArray *sightings_new(void)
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
    copy.error = reading->error ? g_error_copy(reading->error) : NULL;
    copy.warning = g_strdup(reading->warning);
    copy.cause = g_strdup(reading->cause);
    copy.sightings = sightings;
    copy.switches = reading->switches ? g_array_ref(reading->switches) : NULL;
    copy.gaps = reading->gaps ? g_array_ref(reading->gaps) : NULL;
    copy.changed = sightings->len;
    copy.cursor = NULL;
    return copy;
}

void reading_clear(Reading *reading)
{
    g_clear_error(&reading->error);
    g_clear_pointer(&reading->warning, g_free);
    g_clear_pointer(&reading->cause, g_free);
    g_clear_pointer(&reading->gaps, g_array_unref);
    g_clear_pointer(&reading->sightings, g_array_unref);
    g_clear_pointer(&reading->switches, g_array_unref);
    g_clear_pointer(&reading->cursor, g_bytes_unref);
}
