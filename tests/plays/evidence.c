#include "tests/plays/evidence.h"

#include <string.h>

#include "base/hash.h"

constexpr Time FIRST_DAY = 1790812800; /* Thursday, 1 October 2026 */

Time play_time(const char *text)
{
    const char *plus = strchr(text, '+');
    Time time = FIRST_DAY + (plus ? g_ascii_strtoll(text, nullptr, 10) * DAY : 0);
    g_auto(GStrv) parts = g_strsplit(plus ? plus + 1 : text, ":", 3);
    Seconds unit = HOUR;
    for (char **part = parts; *part; part++, unit /= 60)
        time += g_ascii_strtoll(*part, nullptr, 10) * unit;
    return time;
}

void source_init(Source *source)
{
    *source = (Source){g_array_new(FALSE, FALSE, sizeof(Sighting)),
                       g_array_new(FALSE, FALSE, sizeof(SwitchChange))};
    g_array_set_clear_func(source->sightings, (GDestroyNotify)sighting_clear);
}

void source_clear(Source *source)
{
    g_array_unref(source->sightings);
    g_array_unref(source->switches);
}

static bool take_word(Sighting *sighting, const char *word)
{
    static const char *const flags[] = {"retry",      "ends",           "merge",  "circling",
                                        "noteworthy", "elsewhere",      "future", "ignored",
                                        "no_work",    "unknown_status", "firm",   "bare",
                                        "undated",    "no_events",      "subject"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        if (g_str_equal(word, flags[i])) {
            sighting->flags |= 1U << i;
            return true;
        }
    }
    for (Outcome outcome = OUTCOME_OK; outcome <= OUTCOME_STOPPED; outcome++) {
        if (g_str_equal(word, outcome_name(outcome))) {
            sighting->outcome = outcome;
            return true;
        }
    }
    if (g_str_equal(word, "started")) {
        sighting->outcome = OUTCOME_RUNNING;
        sighting->start = sighting->time;
    } else if (g_str_equal(word, "dated")) {
        sighting->time -= sighting->time % DAY;
        sighting->day_end = sighting->time + DAY;
    } else {
        return false;
    }
    return true;
}

static void take_pair(Sighting *sighting, const char *word, const char *value)
{
    if (g_str_has_prefix(word, "start="))
        sighting->start = play_time(value);
    else if (g_str_has_prefix(word, "deadline="))
        sighting->deadline = play_time(value);
    else if (g_str_has_prefix(word, "progress="))
        sighting->progress_since = play_time(value);
    else if (g_str_has_prefix(word, "retries="))
        sighting->retries = (int)g_ascii_strtoll(value, nullptr, 10);
    else if (g_str_has_prefix(word, "tree="))
        sighting->tree = hash_text(0, value);
    else if (g_str_has_prefix(word, "key="))
        sighting->key = hash_text(0, value);
    else if (g_str_has_prefix(word, "id="))
        sighting->run_id = hash_text(0, value);
    else if (g_str_has_prefix(word, "branch="))
        sighting->branch = hash_text(0, value);
    else if (g_str_has_prefix(word, "cents="))
        sighting->usage.cost = g_ascii_strtoll(value, nullptr, 10) * DOLLAR / 100;
    else if (g_str_has_prefix(word, "took="))
        sighting->usage.duration = g_ascii_strtoll(value, nullptr, 10);
    else if (g_str_has_prefix(word, "member="))
        sighting->member = g_strdup(value);
    else if (g_str_has_prefix(word, "link="))
        sighting->link = g_strdup(value);
    else if (g_str_has_prefix(word, "file="))
        sighting->file = g_strdup(value);
    else
        g_error("a sighting has no %s", word);
}

void source_add(Source *source, ProbeKindId id, Time time, char **words)
{
    static uint64_t count;
    count++;
    Sighting sighting = {time, .retries = RETRIES_UNSTATED, .key = count, .tree = count};
    for (; *words; words++) {
        if (strchr(*words, '='))
            take_pair(&sighting, *words, strchr(*words, '=') + 1);
        else if (!take_word(&sighting, *words))
            sighting.text = g_strdup(*words);
    }
    if (sighting.text && probe_kinds[id]->form != EVIDENCE_VERSIONS)
        sighting.gist = hash_text(0, sighting.text);
    g_array_append_val(source->sightings, sighting);
}

/* As the real sources and readers give it. */
static Time coverage_of(Source *source, const ReadOrder *order, Time now)
{
    GArray *shown = order->reading->sightings;
    const Sighting *first = shown->len ? &g_array_index(shown, Sighting, 0) : nullptr;
    EvidenceForm form = order->probe->kind->form;
    if (source->begins)
        return source->begins;
    if (form == EVIDENCE_COMMITS || form == EVIDENCE_RUNS || (first && first->file))
        return order->cursor ? TIME_NONE : order->horizon;
    if (form == EVIDENCE_ENTRIES)
        return first && !order->cursor ? MIN(first->time, now) : TIME_NONE;
    if (!first)
        return TIME_NONE;
    bool continues = order->cursor && first->start && first->start == source->last_start;
    source->last_start = first->start;
    return continues ? TIME_NONE : first->time;
}

void source_read(Source *source, const ReadOrder *order, Time now)
{
    Reading *reading = order->reading;
    source->reads++;
    if (source->is_down) {
        fail(&reading->error, "%s: HTTP 503", order->probe->label);
        return;
    }

    for (guint i = order->cursor ? source->sightings_shown : 0; i < source->sightings->len; i++) {
        Sighting sighting = g_array_index(source->sightings, Sighting, i);
        bool is_overwritten = order->probe->kind->form == EVIDENCE_VERSIONS && !sighting.file &&
                              i + 1 < source->sightings->len;
        if (is_overwritten)
            continue;
        sighting.text = g_strdup(sighting.text);
        sighting.link = g_strdup(sighting.link);
        sighting.member = g_strdup(sighting.member);
        sighting.file = g_strdup(sighting.file);
        g_array_append_val(reading->sightings, sighting);
    }
    sightings_sort(reading->sightings);
    reading->switches = g_array_copy(source->switches);
    g_array_remove_range(reading->switches, 0, order->cursor ? source->switches_shown : 0);

    reading->changed = reading->sightings->len || source->was_touched;
    reading->covers_from = coverage_of(source, order, now);
    reading->covers_until = now - source->age;
    reading->cursor = order->cursor ? nullptr : g_bytes_new_static("read", 4);
    source->sightings_shown = source->sightings->len;
    source->switches_shown = source->switches->len;
    source->begins = TIME_NONE;
    source->was_touched = false;
}
