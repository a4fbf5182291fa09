#include "monitor/init/overrides.h"

#include <string.h>

#include "base/error.h"

const char *location_of(const char *source)
{
    bool is_remote = g_regex_match_simple("://|^[\\w.-]+@[\\w.-]+:", source, G_REGEX_RAW, 0);
    g_autofree char *path = g_canonicalize_filename(source, nullptr);
    return intern(is_remote ? source : path);
}

static bool find_probe(const char *name, const char *key, int *group, GError **error)
{
    Spelling probe = {.typed = name}, setting = {.typed = key};
    for (*group = 0; *group < PROBE_KIND_COUNT; ++*group) {
        if (g_str_equal(name, probe_kinds[*group]->name))
            return guesses_setting(*group, key, &setting) ||
                   spelling_fail(&setting, "setting", error);
        spelling_consider(&probe, probe_kinds[*group]->name);
    }
    return spelling_fail(&probe, "probe", error);
}

static bool find_group(const char *key, int *group, GError **error)
{
    static const int first[] = {IN_JOB, IN_ACCESS, IN_TOP};
    Spelling spelling = {.typed = key};
    for (size_t i = 0; i < G_N_ELEMENTS(first); i++)
        if (guesses_setting(*group = first[i], key, &spelling))
            return true;

    int owners = 0;
    for (int kind = 0; kind < PROBE_KIND_COUNT; kind++) {
        if (guesses_setting(kind, key, &spelling)) {
            *group = kind;
            owners++;
        }
    }
    if (owners > 1)
        return fail_usage(error, "several probes have \"%s\"; say which, as in log.%s", key, key);
    return owners || spelling_fail(&spelling, "setting", error);
}

static bool add_override(Guesses *overrides, const char *assignment, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(assignment, "=", 2);
    if (!sides[0] || !sides[1] || !g_utf8_validate(assignment, -1, nullptr))
        return fail_usage(error, "--set takes KEY=VALUE, such as timezone=Europe/Berlin");
    char *dot = strchr(g_strstrip(sides[0]), '.');
    const char *key = dot ? dot + 1 : sides[0];
    if (dot)
        *dot = '\0';
    int group;
    if (!(dot ? find_probe(sides[0], key, &group, error) : find_group(key, &group, error)))
        return false;

    const Setting *setting = guesses_setting(group, key, nullptr);
    bool is_place = g_str_equal(key, setting->name)
                        ? setting->type == SETTING_FILE || setting->type == SETTING_LOCATION
                        : g_str_has_suffix(key, "_file");
    const char *value = is_place ? location_of(sides[1]) : sides[1];
    guesses_set(overrides, group, key, list_add(guesses_get(overrides, group, key), value),
                nullptr);
    return true;
}

Guesses *overrides_parse(char *const *assignments, GError **error)
{
    Guesses *overrides = guesses_new();
    for (; assignments && *assignments; assignments++)
        if (!add_override(overrides, *assignments, error))
            return nullptr;
    return overrides;
}
