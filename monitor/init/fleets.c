/* Tells whether a folder of runs or a log is shared by several agents, and by what they
 * are named. */
#include "monitor/init/proposal.h"

constexpr int MOST_MEMBERS = 100;

#define MEMBER "([A-Za-z][\\w.-]*)"
#define NO_NAME                                                                                    \
    "(?i)^(info|debug|trace|warn(ing)?|error|fatal|ok|done|fail(ed)?|start(ed)?|success|utc)$|\\d{4}"

static const char *const in_paths[] = {
    "\\d[-_]([A-Za-z][\\w-]*)(?:/[^/]*|\\.\\w+)$",     /* 20261001-0100-translate/state.json */
    "([A-Za-z][A-Za-z_-]*?)[-_/]\\d[^/]*(?:/[^/]*)?$", /* translate-20261001.jsonl */
    "([^/]+)/[^/]*$",                                  /* translate/state.json */
    nullptr,
};

static const char *const in_entries[] = {
    "\\b(?:job|agent|skill|task|routine)\"?[=:] ?\"?" MEMBER,
    "\\[" MEMBER "\\]",
    "\\[[A-Za-z]+\\] *\\[" MEMBER "\\]",
    nullptr,
};

/* How many members the pattern finds, if it names nearly every sighting and the names recur. */
static guint count_members(const Find *find, const char *pattern)
{
    g_autoptr(GHashTable) names = g_hash_table_new(nullptr, nullptr);
    const GArray *sightings = find->reading.sightings;
    guint named = 0;
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *seen = &g_array_index(sightings, Sighting, i);
        const char *text = seen->file ? seen->file : seen->text;
        const char *name =
            text && g_utf8_validate(text, -1, nullptr) ? capture(pattern, text) : nullptr;
        if (name && matches(NO_NAME, name))
            return 0;
        named += name != nullptr;
        if (name)
            g_hash_table_add(names, (void *)name);
    }
    guint count = g_hash_table_size(names);
    bool recur = 2 * count <= named || pattern == in_paths[2];
    return 10 * named >= 9 * sightings->len && recur && count <= MOST_MEMBERS ? count : 0;
}

const Find *find_as_fleet(Sources *sources, const Find *find)
{
    if (!find->traces->len || find->probe->each)
        return find->traces->len ? find : nullptr;
    bool has_files = g_array_index(find->reading.sightings, Sighting, 0).file;
    for (const char *const *pattern = has_files ? in_paths : in_entries; *pattern; pattern++) {
        guint count = count_members(find, *pattern);
        if (count < 2)
            continue;
        const Find *fleet = sources_ask(
            sources, find->kind, find->settings, "each", *pattern,
            phrase("It shows the runs of %u agents. Each is watched by itself.", count));
        sources_read(sources);
        if (fleet->traces->len)
            return fleet;
    }
    return nullptr;
}
