#include "monitor/init/declared.h"

#include <string.h>

#include "base/json.h"
#include "base/zone.h"
#include "monitor/schedule/schedule.h"

constexpr int MOST_DECLARED = 200;
constexpr int LONGEST_LINE = 1000;
constexpr int DEEPEST_RECORD = 2;

#define WORKFLOW "^\\.(github|gitea|forgejo)/workflows/[^/]*\\.ya?ml$"
#define YAML_KEY(key) "^[^#]*?(?<![\\w-])" key ":\\s*[\"']?"
#define CRON_LINE                                                                                  \
    "^(.*?)(?:^\\s*|[#`\"'>:|(]\\s*|\\s\\s|(?i:cron) )(@[a-z]+(?=\\s)|"                            \
    "(?:[\\d*][\\d*,/-]*+\\s++){3}[\\w*,/-]+?\\s++(?:\\*|[\\w,/-]++))(.*)"
#define COMMIT_SUBJECT                                                                             \
    "(?:\\bcommit\\b[^\\n\"']{0,40} -[a-z]*m|commit[-_]message:) *[\"']?([^\\n\"'$<{`]*)"
#define TOLD_TO_SKIP                                                                               \
    "(?i)(?<!never |not |n't )\\b(skip (the )?commit|commit( and push)?[ (]+(only )?if\\b)"
#define GUARDS_COMMIT                                                                              \
    "(?i)git diff[^\\n]*--(quiet|exit-code)|status --porcelain|git commit[^\\n]*\\|\\||"           \
    "git-auto-commit-action|add-and-commit"

GPtrArray *declared_choose_files(const GPtrArray *paths, guint most)
{
    static const char *const likeliest_first[] = {
        WORKFLOW,
        "(^|[/._-])cron(tab|\\.d/[^/]*|job)?s?([._-](txt|example|sample))?$|\\.timer$|"
        "(^|/)(cron/jobs|\\.claude/settings|vercel|[\\w-]*(routine|schedule|cron)[\\w-]*)\\.json$",
        "(?i)^([^/]+/)?((readme|claude|agents|setup|install|deploy|cron|schedule)[^/]*|"
        "(routines?|[\\w-]*tasks)/([^/]+|[^/]+/skill))\\.md$",
        "^([^/]+/){0,2}[^/]+\\.sh$|^[^/.][^/]*\\.(ya?ml|toml)$",
    };
    GPtrArray *chosen = array_new();
    for (size_t rank = 0; rank < G_N_ELEMENTS(likeliest_first); rank++) {
        /* No one kind crowds out the others. */
        guint limit = chosen->len + (most - chosen->len) * 2 / 3;
        for (guint i = 0; i < paths->len && chosen->len < limit; i++) {
            char *path = paths->pdata[i];
            if (g_utf8_validate(path, -1, nullptr) && matches(likeliest_first[rank], path) &&
                !strpbrk(path, "*\n"))
                g_ptr_array_add(chosen, path);
        }
    }
    return chosen;
}

static const char *stem_of(const char *path)
{
    return capture("(?is)([^/.]*)(/skill)?(\\.[^/]*)?$", path);
}

static GTimeZone *zone_named(const char *name, GTimeZone *otherwise)
{
    GTimeZone *zone = name ? zone_find(name, nullptr) : nullptr;
    return zone ? zone : otherwise;
}

static bool is_expression(const char *line)
{
    g_autoptr(Schedule) schedule = schedule_new(zone_utc());
    return line && !strchr(line, '\n') && schedule_add(schedule, line, nullptr);
}

static void declare(GArray *list, Declared entry)
{
    if (!is_expression(entry.lines) || list->len >= MOST_DECLARED)
        return;
    for (guint i = 0; i < list->len; i++) {
        Declared *at = &g_array_index(list, Declared, i);
        if (declared_alike(at, &entry) && at->zone == entry.zone) {
            at->lines =
                strlen(at->lines) < LONGEST_LINE / 2 ? list_add(at->lines, entry.lines) : at->lines;
            return;
        }
    }
    g_array_append_val(list, entry);
}

/* Each `- cron:` item. Its `timezone:` may come before or after. */
static void read_workflow(GArray *list, Declared entry, char **lines)
{
    const char *name = capture("(?m)^name:\\s*[\"']?([^\"'#\\n]+)", entry.text);
    entry.name = name ? name : entry.name;
    entry.is_workflow = true;
    for (; *lines; lines++) {
        if ((*lines)[strspn(*lines, " ")] == '-' || g_ascii_isalpha(**lines)) {
            declare(list, entry);
            entry.lines = nullptr;
            entry.zone = zone_utc();
        }
        if (!entry.lines && strstr(*lines, "cron:"))
            entry.lines = capture(YAML_KEY("cron") "([^\"'#}]+)", *lines);
        if (strstr(*lines, "timezone:"))
            entry.zone =
                zone_named(capture(YAML_KEY("timezone") "([\\w/+-]+)", *lines), entry.zone);
    }
    declare(list, entry);
}

static void read_timer(GArray *list, Declared entry, char **lines)
{
    entry.is_command = true;
    for (; *lines; lines++) {
        entry.lines = capture("^\\s*OnCalendar\\s*=(.+)", *lines);
        entry.zone = zone_named(capture("\\s(UTC|[A-Z]\\w+/[\\w/+-]+)\\s*$", *lines), nullptr);
        declare(list, entry);
    }
}

/* A cron line is named by its script, else by the words before it, else by its file. */
static void read_cron_lines(GArray *list, Declared file, char **lines)
{
    for (; *lines; lines++) {
        /* Plain TZ sets the zone of the command, not of the schedule. */
        if (strstr(*lines, "CRON_TZ"))
            file.zone = zone_named(capture("CRON_TZ\\s*=\\s*[\"']?([\\w/+-]+)", *lines), file.zone);
        g_autoptr(GMatchInfo) match = nullptr;
        if (!strpbrk(*lines, "*@") || !g_regex_match(regex_of(CRON_LINE), *lines, 0, &match) ||
            matches("enabled\\W+false", *lines))
            continue;
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        const char *name = capture("(?<![\\w-])([\\w-]++)\\.(?:sh|py|js|ts)\\b", parts[3]);
        file.is_command = name || !g_str_has_suffix(file.path, ".md");
        if (!name && !matches("(?i)^\\W*(cron|schedule)", parts[1]))
            name = capture("^\\P{L}*(\\p{L}[\\w/-]*( [\\w-]+)?)", parts[1]);

        Declared entry = file;
        entry.lines = intern(g_strdelimit(parts[2], "\t", ' '));
        entry.name = name ? name : file.name;
        entry.text = name ? intern(*lines) : file.text;
        declare(list, entry);
    }
}

static json_t *member_of(const json_t *object, const char *keys)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value)
        if (matches(keys, key) && !json_is_null(value))
            return value;
    return nullptr;
}

static const char *text_of(const json_t *object, const char *keys)
{
    return intern(json_string_value(member_of(object, keys)));
}

/* A record of OpenClaw's or Hermes's cron, or the like: it has a schedule or a last run. */
static bool read_record(GArray *list, Declared entry, const json_t *record)
{
    const json_t *when = member_of(record, "^(schedule|cron)$"),
                 *state = member_of(record, "^state$");
    if (!when &&
        !member_of(json_is_object(state) ? state : record, "(?i)^last_?(run|status|success)"))
        return false;
    const char *line = json_is_string(when) ? json_string_value(when) : text_of(when, "^expr$");
    entry.lines = is_expression(line) ? intern(line) : nullptr;
    entry.zone =
        zone_named(text_of(json_is_object(when) ? when : record, "^(tz|timezone)$"), nullptr);
    entry.interval =
        CLAMP(json_integer_value(json_object_get(when, "everyMs")) / 1000, 0, 400 * DAY) +
        CLAMP(json_integer_value(json_object_get(when, "minutes")), 0, 400 * DAY / MINUTE) * MINUTE;

    g_autofree char *dump = json_dumps(record, JSON_COMPACT), *text = g_strcompress(dump);
    entry.text = intern(text);
    bool is_once = text_of(when, "^kind$") && matches("^(at|once)$", text_of(when, "^kind$"));
    if (!json_is_false(json_object_get(record, "enabled")) && !is_once && list->len < MOST_DECLARED)
        g_array_append_val(list, entry);
    return true;
}

static void read_job_list(GArray *list, Declared entry, json_t *node, int depth)
{
    const char *within = entry.select, *key;
    if ((depth && read_record(list, entry, node)) || depth == DEEPEST_RECORD)
        return;
    size_t index;
    json_t *value;
    json_object_foreach (node, key, value) {
        entry.name = intern(key);
        entry.select = phrase("%s%s%s", within, *within ? "." : "", key);
        read_job_list(list, entry, value, depth + 1);
    }
    json_array_foreach (node, index, value) {
        const char *name = text_of(value, "^name$"), *id = text_of(value, "^(id|path)$");
        entry.name = name ? name : id;
        entry.select = name && !(id && strpbrk(name, "].\n"))
                           ? phrase("%s[name=%s]", within, name)
                           : phrase("%s[id=%s]", within, id ? id : "");
        if (entry.name)
            read_job_list(list, entry, value, depth + 1);
    }
}

static void read_file(GArray *list, const char *path, const char *text)
{
    text = intern(text + (g_str_has_prefix(text, "\uFEFF") ? 3 : 0));
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++)
        if (strlen(*line) > LONGEST_LINE)
            **line = '\0';

    Declared entry = {intern(path), stem_of(path), .text = text};
    g_autoptr(json_t) json = json_loads(text, 0, nullptr);
    if (json) {
        entry.select = "";
        read_job_list(list, entry, json, 0);
    } else if (matches(WORKFLOW, path)) {
        /* Its comments tell of other jobs, and of what it once did. */
        g_autofree char *bare =
            g_regex_replace_literal(regex_of("(?m)^ *#.*"), text, -1, 0, "", 0, nullptr);
        entry.text = intern(bare);
        entry.zone = zone_utc();
        read_workflow(list, entry, lines);
    } else {
        (g_str_has_suffix(path, ".timer") ? read_timer : read_cron_lines)(list, entry, lines);
    }
}

static void read_commands(Declared *entry)
{
    entry->is_scripted = entry->is_workflow && !strstr(entry->text, "prompt:");
    /* A model that a workflow sets to work has something to commit, or else it has failed. */
    if (entry->is_scripted || !entry->is_workflow)
        entry->commits =
            !entry->is_workflow && !entry->is_command && matches(TOLD_TO_SKIP, entry->text)
                ? COMMITS_ON_NEWS
            : matches(GUARDS_COMMIT, entry->text) ? COMMITS_UNLESS_EMPTY
                                                  : COMMITS_ALWAYS;
    g_autoptr(GMatchInfo) match = nullptr;
    g_regex_match(regex_of(COMMIT_SUBJECT), entry->text, 0, &match);
    for (int i = 0; i < MOST_DECLARED && g_match_info_matches(match);
         i++, g_match_info_next(match, nullptr)) {
        g_autofree char *subject = g_match_info_fetch(match, 1);
        const char *words = words_of(subject, OPENING_WORDS);
        if (words[1] && !is_common_word(words))
            entry->subjects = list_add(entry->subjects, words);
    }
}

GArray *declared_read(const char *const *paths, const char *const *texts, size_t count)
{
    GArray *list = POOL_KEEP(g_array_new(FALSE, FALSE, sizeof(Declared)), g_array_unref);
    for (size_t i = 0; i < count; i++)
        read_file(list, paths[i], texts[i]);

    for (guint d = 0; d < list->len; d++) {
        Declared *entry = &g_array_index(list, Declared, d);
        g_autoptr(GString) text = g_string_new(entry->text);
        for (size_t i = 0; i < count; i++) {
            bool is_run = !matches("(?i)(readme|claude|agents)\\.md$|\\.(ya?ml|json)$", paths[i]);
            bool is_named = strstr(entry->text, capture("([^/]*)$", paths[i])) ||
                            (!entry->is_workflow &&
                             name_from_words(stem_of(paths[i])) == name_from_words(entry->name));
            if (is_run && is_named && texts[i] != entry->text)
                g_string_append_printf(text, "\n%s", texts[i]);
        }
        entry->text = intern(text->str);
        read_commands(entry);
    }
    return list;
}
