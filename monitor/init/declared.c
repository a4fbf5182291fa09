#include "monitor/init/declared.h"

#include <string.h>

#include "base/zone.h"
#include "monitor/init/guess.h"
#include "monitor/init/trial.h"

#define MOST_DECLARED 200
#define LONGEST_LINE 1000
#define LONGEST_USUAL_DELAY (5 * HOUR)   /* GitHub Actions on a bad day */
#define LONGEST_HOST_DELAY (45 * MINUTE) /* beyond which another zone would fit as well */

/* Of those that fit alike, the first wins. */
static const char *const usual_zones[USUAL_ZONE_COUNT - 1] = {
    "UTC",
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "America/Sao_Paulo",
    "Europe/London",
    "Europe/Berlin",
    "Europe/Athens",
    "Europe/Moscow",
    "Asia/Dubai",
    "Asia/Kolkata",
    "Asia/Bangkok",
    "Asia/Shanghai",
    "Asia/Tokyo",
    "Australia/Sydney",
    "Pacific/Auckland",
};

static void declared_free(void *data)
{
    Declared *declared = data;
    g_free(declared->path);
    g_free(declared->name);
    g_strfreev(declared->lines);
    g_free(declared);
}

GPtrArray *declared_list_new(void)
{
    return g_ptr_array_new_with_free_func(declared_free);
}

GTimeZone *usual_zone(size_t index, GTimeZone *given)
{
    GTimeZone *zone = index ? zone_find(usual_zones[index - 1], NULL) : given;
    return zone ? zone : zone_utc();
}

GPtrArray *declared_choose_files(const GPtrArray *paths, guint most)
{
    static const char *const likeliest_first[] = {
        "(^|[/._-])cron(tab|\\.d/[^/]*|job)?s?([._-](txt|example|sample))?$|\\.timer$",
        "^\\.github/workflows/[^/]*\\.ya?ml$",
        "^([^/]+/)?(readme|claude|agents|setup|install|deploy|cron)[^/]*\\.md$",
        "^([^/]+/)?[^/]+\\.sh$",
    };
    GPtrArray *chosen = g_ptr_array_new();
    for (size_t rank = 0; rank < G_N_ELEMENTS(likeliest_first); rank++) {
        g_autoptr(GRegex) wanted =
            g_regex_new(likeliest_first[rank], G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
        /* No one kind crowds out the others. */
        guint limit = chosen->len + (most - chosen->len) * 3 / 4;
        for (guint i = 0; i < paths->len && chosen->len < limit; i++) {
            char *path = paths->pdata[i];
            if (g_regex_match(wanted, path, 0, NULL) && g_utf8_validate(path, -1, NULL) &&
                !strchr(path, '*'))
                g_ptr_array_add(chosen, path);
        }
    }
    return chosen;
}

static void add_entry(GPtrArray *list, Declared entry, char **lines)
{
    entry.path = g_strdup(entry.path);
    entry.name = g_strdup(entry.name);
    entry.lines = g_strdupv(lines);
    g_ptr_array_add(list, g_memdup2(&entry, sizeof entry));
}

/* Lines of one file with one name and zone may be one job or several, so both are offered. */
static void declare(GPtrArray *list, Declared entry, char *line)
{
    char *lines[] = {line, NULL};
    g_autoptr(Schedule) schedule = line ? schedule_of_lines(lines, zone_utc()) : NULL;
    if (!schedule || list->len >= MOST_DECLARED)
        return;

    for (guint i = 0; i < list->len; i++) {
        Declared *all = list->pdata[i];
        if (strcmp(all->path, entry.path) != 0 || g_strcmp0(all->name, entry.name) != 0 ||
            all->zone != entry.zone)
            continue;
        if (g_strv_contains((const char *const *)all->lines, line))
            return;
        if (!all->lines[1])
            add_entry(list, entry, all->lines);
        strv_append(&all->lines, line);
        break;
    }
    add_entry(list, entry, lines);
}

/* The pattern's first group, or NULL. */
static char *capture(const char *pattern, const char *line)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, line, 0, &match) ? g_strstrip(g_match_info_fetch(match, 1)) : NULL;
}

static GTimeZone *capture_zone(const char *pattern, const char *line, GTimeZone *otherwise)
{
    g_autofree char *name = capture(pattern, line);
    GTimeZone *zone = name ? zone_find(name, NULL) : NULL;
    return zone ? zone : otherwise;
}

#define YAML_KEY(key) "^[^#]*?(?<![\\w-])" key ":\\s*[\"']?"

/* Each `- cron:` item of a workflow. Its `timezone:` may come before or after. */
static void read_workflow(GPtrArray *list, const char *path, char **lines)
{
    g_autofree char *name = NULL, *cron = NULL;
    for (char **line = lines; *line && !name; line++)
        if (g_str_has_prefix(*line, "name:"))
            name = capture(YAML_KEY("name") "([^\"'#]+)", *line);

    Declared entry = {(char *)path, name, .zone = zone_utc()};
    for (char **line = lines; *line; line++) {
        if ((*line)[strspn(*line, " ")] == '-' || g_ascii_isalpha(**line)) {
            declare(list, entry, cron);
            g_clear_pointer(&cron, g_free);
            entry.zone = zone_utc();
        }
        if (!cron && strstr(*line, "cron:"))
            cron = capture(YAML_KEY("cron") "([^\"'#}]+)", *line);
        if (strstr(*line, "timezone:"))
            entry.zone = capture_zone(YAML_KEY("timezone") "([\\w/+-]+)", *line, entry.zone);
    }
    declare(list, entry, cron);
}

static void read_timer(GPtrArray *list, const char *path, char **lines)
{
    g_autofree char *name = capture("([^/]*)\\.timer$", path);
    for (; *lines; lines++) {
        if (!strstr(*lines, "OnCalendar"))
            continue;
        g_autofree char *calendar = capture("^\\s*OnCalendar\\s*=(.+)", *lines);
        GTimeZone *zone = capture_zone("\\s(UTC|[A-Z]\\w+/[\\w/+-]+)\\s*$", *lines, NULL);
        declare(list, (Declared){(char *)path, name, .zone = zone}, calendar);
    }
}

#define CRON_NUMBERS "[\\d*][\\d*,/-]*+\\s++"
#define CRON_LINE                                                                                  \
    "(?:^\\s*|[#`\"'>:]\\s*)(@[a-z]+(?=\\s)|(?:" CRON_NUMBERS "){3}[\\w*,/-]++\\s++[\\w*,/-]++)"

/* Crontab lines, also where a script or a README quotes them. */
static void read_crontab(GPtrArray *list, const char *path, char **lines)
{
    g_autoptr(GRegex) regex = g_regex_new(CRON_LINE "(.*)", 0, 0, NULL);
    GTimeZone *zone = NULL;
    for (; *lines; lines++) {
        /* Plain TZ sets the zone of the command, not of the schedule. */
        if (strstr(*lines, "CRON_TZ"))
            zone = capture_zone("CRON_TZ\\s*=\\s*[\"']?([\\w/+-]+)", *lines, zone);
        g_autoptr(GMatchInfo) match = NULL;
        if (!strpbrk(*lines, "*@") || !g_regex_match(regex, *lines, 0, &match))
            continue;
        g_autofree char *cron = g_match_info_fetch(match, 1);
        g_autofree char *command = g_match_info_fetch(match, 2);
        g_autofree char *script = capture("(?<![\\w-])([\\w-]++)\\.(?:sh|py|js|ts)\\b", command);
        declare(list, (Declared){(char *)path, script, .zone = zone},
                g_strdelimit(cron, "\t", ' '));
    }
}

void declared_read(GPtrArray *list, const char *path, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text + (g_str_has_prefix(text, "\uFEFF") ? 3 : 0), "\n", 0);
    for (char **line = lines; *line; line++)
        if (strlen(*line) > LONGEST_LINE)
            **line = '\0';

    if (g_str_has_prefix(path, ".github/workflows/"))
        read_workflow(list, path, lines);
    else if (g_str_has_suffix(path, ".timer"))
        read_timer(list, path, lines);
    else
        read_crontab(list, path, lines);
}

/* Higher the more runs have a slot to themselves and the sooner they follow it; 0 for no fit. */
static double fitness(const Declared *declared, GTimeZone *zone, Times runs, Seconds longest_delay)
{
    g_autoptr(Schedule) schedule = schedule_of_lines(declared->lines, zone);
    g_auto(Trial) trial = {0};
    trial_run(&trial, schedule, runs);
    Seconds delay = quantile(trial.delays, 0.75);
    if (!trial_is_kept(&trial) || 2 * trial.filled < (int)runs.count || delay > longest_delay)
        return 0;
    double share = (double)trial.filled / (double)(trial.due + (int)runs.count - trial.filled);
    return share - 0.1 * (double)delay / (double)LONGEST_USUAL_DELAY;
}

const Declared *declared_choose(const GPtrArray *list, Times runs, GTimeZone **zone)
{
    GTimeZone *given = *zone;
    const Declared *best = NULL;
    double best_fitness = 0;
    for (guint i = 0; i < list->len; i++) {
        const Declared *declared = list->pdata[i];
        GTimeZone *known = declared->zone ? declared->zone : given;
        for (size_t z = 0; z < (known ? 1 : USUAL_ZONE_COUNT); z++) {
            GTimeZone *tried = usual_zone(z, known);
            Seconds longest_delay = known ? LONGEST_USUAL_DELAY : LONGEST_HOST_DELAY;
            double value = fitness(declared, tried, runs, longest_delay);
            if (value > best_fitness) {
                best = declared;
                best_fitness = value;
                *zone = tried;
            }
        }
    }
    return best;
}
