#include "monitor/init/timetable.h"

#include <string.h>

#include "base/zone.h"
#include "monitor/config/config.h"

constexpr int MOST_KNOWN_ZONES = 5;
constexpr int LONGEST_COUNTED_OUTAGE =
    2; /* slots: an outage is a gap to report, not a rhythm to learn */

constexpr Seconds WORKFLOW_PATIENCE = 11 * HOUR; /* GitHub Actions in a bad month */
constexpr Seconds HOST_PATIENCE = 3 * HOUR;
constexpr Seconds LONGEST_LAG = 70 * MINUTE;
constexpr Seconds PROMPT =
    45 * MINUTE; /* beyond which another zone, or another job's slot, fits as well */

void clues_know_zone(Clues *clues, GTimeZone *zone)
{
    guint place = clues->zones->len;
    if (!zone || clues->known_zones == MOST_KNOWN_ZONES ||
        (g_ptr_array_find(clues->zones, zone, &place) && place < clues->known_zones))
        return;
    g_ptr_array_remove(clues->zones, zone);
    g_ptr_array_insert(clues->zones, (int)clues->known_zones++, zone);
}

void clues_set_zones(Clues *clues, GTimeZone *given, const char *const *texts, size_t count)
{
    static const char *const usual[] = {
        "America/New_York",  "America/Chicago", "America/Denver",   "America/Los_Angeles",
        "America/Sao_Paulo", "Europe/Berlin",   "Europe/London",    "Europe/Athens",
        "Europe/Moscow",     "Asia/Dubai",      "Asia/Kolkata",     "Asia/Bangkok",
        "Asia/Shanghai",     "Asia/Tokyo",      "Australia/Sydney", "Pacific/Auckland"};
    clues->zones = array_new();
    clues_know_zone(clues, given ? given : zone_utc());
    for (size_t i = 0; i < G_N_ELEMENTS(usual) && !given; i++)
        if (zone_find(usual[i], nullptr))
            g_ptr_array_add(clues->zones, zone_find(usual[i], nullptr));
    for (size_t i = 0; i < count && !given; i++) {
        const char *name =
            capture("((Africa|America|Asia|Australia|Europe|Pacific)/[A-Za-z_/]+)", texts[i]);
        clues_know_zone(clues, name ? zone_find(name, nullptr) : nullptr);
    }
}

const Schedule *timetable_schedule(const Timetable *timetable)
{
    GHashTable *by_lines = pool_cache(timetable->zone);
    Schedule *schedule = g_hash_table_lookup(by_lines, timetable->lines);
    if (!schedule) {
        g_auto(GStrv) each = g_strsplit(timetable->lines, "\n", 0);
        g_hash_table_insert(by_lines, (void *)timetable->lines,
                            schedule = POOL_KEEP(schedule_new(timetable->zone), schedule_free));
        for (char **line = each; *line; line++)
            schedule_add(schedule, *line, nullptr);
    }
    return schedule;
}

Time timetable_slot(const Timetable *timetable, Time time)
{
    Time slot = schedule_previous(timetable_schedule(timetable), time + DEFAULT_EARLY);
    return time - slot <= timetable->patience ? slot : TIME_NONE;
}

double timetable_measure(Timetable *timetable, const Traces *traces, const Traces *runs)
{
    const Schedule *schedule = timetable_schedule(timetable);
    g_autoptr(GArray) delays = g_array_new(FALSE, FALSE, sizeof(Seconds));
    timetable->filled = timetable->empty = timetable->stray = 0;
    Time next = TIME_NONE;
    guint run = 0;
    for (guint i = traces_find(traces, trace_at(runs, 0)->time); i < traces->len; i++) {
        Time time = trace_at(traces, i)->time;
        bool begins_run = run < runs->len && trace_at(runs, run) == trace_at(traces, i);
        run += begins_run;
        Time slot = time + DEFAULT_EARLY < next ? TIME_NONE : timetable_slot(timetable, time);
        if (!slot) {
            timetable->stray += begins_run * recency(runs, time);
            continue;
        }
        for (int lost = 0; next && next < slot && lost < LONGEST_COUNTED_OUTAGE; lost++) {
            timetable->empty += recency(runs, time);
            next = schedule_next(schedule, next);
        }
        timetable->filled += recency(runs, time);
        next = schedule_next(schedule, slot);
        g_array_append_vals(delays, &(Seconds){time - slot}, 1);
    }
    timetable->delay = quantile(delays, 0.5);
    double all = timetable->filled + timetable->empty + timetable->stray / 2;
    return timetable->likeness = timetable->filled > 0 ? timetable->filled / all : 0;
}

/* The share of the name's telling words that the traces' own words have. */
static double share_named(const char *name, const Traces *traces, guint first)
{
    g_auto(GStrv) words = g_strsplit(words_of(name, OPENING_WORDS), " ", 0);
    double found = 0, sought = 0;
    for (char **word = words; *word; word++) {
        for (guint i = first; i < traces->len && **word && !is_common_word(*word); i++, sought++)
            found += strstr(trace_at(traces, i)->words, *word) != nullptr;
    }
    return found > 0 ? found / sought : 0;
}

static double tie_of(const Declared *declared, const Traces *traces)
{
    guint first = traces->len - MIN(traces->len, 20), stated = 0;
    g_auto(GStrv) subjects = g_strsplit(declared->subjects ? declared->subjects : "", "\n", 0);
    for (guint i = first; i < traces->len; i++)
        for (char **subject = subjects; *subject; subject++)
            stated += g_str_has_prefix(trace_at(traces, i)->words, *subject);
    const char *who = trace_at(traces, traces->len - 1)->who;
    const char *author = who && declared->is_workflow ? capture("(\\p{L}{3,})", who) : nullptr;
    bool has_subject = 2 * stated > traces->len - first,
         has_author = author && strcasestr(declared->text, author);
    /* A script that words its commits otherwise made none of these, whatever its name. */
    if (declared->is_scripted && declared->subjects && !has_subject)
        return 0;
    return TIE_SUBJECT * has_subject + TIE_NAME * share_named(declared->name, traces, first) +
           TIE_AUTHOR * has_author;
}

/* A quick look at the last few runs, which spares measuring most zones and declarations. It
 * errs after a few runs that were started by hand. */
static bool may_fit(const Timetable *timetable, const Traces *runs)
{
    guint count = MIN(runs->len, 6), near = 0;
    for (guint i = runs->len - count; i < runs->len; i++)
        near += timetable_slot(timetable, trace_at(runs, i)->time) != TIME_NONE;
    return 3 * near >= count;
}

/* A declaration's lines may be several jobs', or backups of one. This takes the line that fits
 * best, and then any that make it fit better. */
static void choose_lines(Timetable *chosen, const Traces *traces, const Traces *runs)
{
    g_auto(GStrv) lines = g_strsplit(chosen->declared->lines, "\n", 0);
    chosen->lines = nullptr;
    chosen->likeness = 0;
    for (const char *before = ""; before != chosen->lines;) {
        Timetable tried = *chosen;
        before = chosen->lines;
        for (char **line = lines; *line; line++) {
            tried.lines = list_add(before, *line);
            if (tried.lines == before)
                continue;
            double gain = timetable_measure(&tried, traces, runs) - chosen->likeness;
            /* Of lines that fit alike, the nearest. But of backups, or lines no further apart than
             * a scheduler may lag, the first: a run before its slot would be missing. */
            Seconds earlier = tried.delay - chosen->delay, lag = before ? PROMPT : LONGEST_LAG;
            bool is_preferred = earlier < -lag || (!before && earlier > 0 && earlier <= lag);
            if (gain > (chosen->lines != before && is_preferred ? -0.02 : 0.02))
                *chosen = tried;
        }
    }
}

/* 0 if the declaration is not about these traces. */
static double fitness(Timetable *timetable, const Traces *traces, const Traces *runs)
{
    const Declared *declared = timetable->declared;
    timetable->lines = declared->lines;
    bool commits_otherwise = declared->is_workflow && declared->subjects && timetable->tie <= 0 &&
                             trace_at(traces, 0)->commit;
    if (commits_otherwise || (timetable->tie < TIE_SUBJECT && !may_fit(timetable, runs)))
        return 0;
    choose_lines(timetable, traces, runs);
    bool is_prompt = timetable->delay <= PROMPT || (declared->zone && timetable->tie >= TIE_AUTHOR);
    bool is_theirs = timetable->likeness >= REGULAR ||
                     (timetable->tie >= TIE_NAME && 2 * timetable->filled > timetable->stray);
    if (!timetable->lines || !is_prompt || !is_theirs)
        return 0;
    return 1 + timetable->likeness + timetable->tie / 10 - 0.01 * (double)timetable->delay / HOUR;
}

Timetable timetable_declared(const Clues *clues, const Traces *traces, const Traces *runs)
{
    Timetable best = {};
    double best_fitness = 0;
    for (guint d = 0; d < clues->declared->len && traces->len; d++) {
        const Declared *declared = &g_array_index(clues->declared, Declared, d);
        Timetable tried = {declared->lines, declared->zone, declared, tie_of(declared, traces),
                           declared->is_workflow ? WORKFLOW_PATIENCE : HOST_PATIENCE};
        /* Any line fits in some zone or other, so it must name the job, or have few rivals. */
        bool may_be_anywhere =
            tried.tie >= TIE_NAME / 2 || (declared->is_command && clues->declared->len <= 3);
        guint zones = declared->zone ? 1 : may_be_anywhere ? clues->zones->len : clues->known_zones;
        for (guint z = 0; z < zones && declared->lines; z++) {
            tried.zone = declared->zone ? declared->zone : clues->zones->pdata[z];
            double value = fitness(&tried, traces, runs) - 0.005 * (z >= clues->known_zones);
            /* One run alone fits some zone or other. */
            if (value > best_fitness && (z < clues->known_zones || tried.filled > 1)) {
                best = tried;
                best_fitness = value;
            }
        }
        if (!best.lines && tried.tie >= MAX(best.tie, TIE_SUBJECT + TIE_NAME / 2))
            best = (Timetable){.declared = declared, .tie = tried.tie};
    }
    return best;
}

Timetable timetable_stated(const Clues *clues, const Declared *declared, const Traces *runs)
{
    Timetable stated = {declared->lines, declared->zone, declared, .patience = PROMPT};
    for (guint z = 0; !declared->zone && z <= clues->zones->len; z++) {
        stated.zone = clues->zones->pdata[z % clues->zones->len]; /* in the end, the first again */
        if (!stated.lines || may_fit(&stated, runs))
            break;
    }
    return stated;
}
