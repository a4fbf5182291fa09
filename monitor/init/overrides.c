#include "monitor/init/overrides.h"

#include <string.h>

#include "base/spelling.h"
#include "monitor/config/tables.h"

/* A search of the tables for one key. */
typedef struct {
    Spelling key;
    const Setting *setting;
    GPtrArray *home;
} Search;

char *location_of(const char *source)
{
    return strstr(source, "://") ? g_strdup(source) : g_canonicalize_filename(source, NULL);
}

static bool names(const char *key, const Setting *setting)
{
    if (!g_str_has_prefix(key, setting->name))
        return false;
    const char *suffix = key + strlen(setting->name);
    bool may_be_hidden = setting->type == SETTING_SECRET || setting->type == SETTING_SECRET_URL ||
                         setting->type == SETTING_LOCATION;
    return !*suffix ||
           (may_be_hidden && (g_str_equal(suffix, "_file") || g_str_equal(suffix, "_env")));
}

static bool look_in(Search *search, const Setting *table, GPtrArray *home)
{
    for (; table->name; table++) {
        spelling_consider(&search->key, table->name);
        if (names(search->key.typed, table)) {
            search->setting = table;
            search->home = home;
            return true;
        }
    }
    return false;
}

static bool find_in_probe(Search *search, const Overrides *overrides, const char *probe,
                          GError **error)
{
    Spelling spelling = {.typed = probe};
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++) {
        spelling_consider(&spelling, probe_kinds[id]->name);
        if (!g_str_equal(probe, probe_kinds[id]->name))
            continue;
        GPtrArray *home = overrides->probes[id];
        return look_in(search, probe_kinds[id]->settings, home) ||
               look_in(search, probe_settings, home) || look_in(search, access_settings, home) ||
               look_in(search, file_settings, home) ||
               spelling_fail(&search->key, "setting", error);
    }
    return spelling_fail(&spelling, "probe", error);
}

static bool find_anywhere(Search *search, const Overrides *overrides, GError **error)
{
    if (look_in(search, job_settings, overrides->job) ||
        look_in(search, access_settings, overrides->access) ||
        look_in(search, top_settings, overrides->top))
        return true;

    int owners = 0;
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        owners += look_in(search, probe_kinds[id]->settings, overrides->probes[id]);
    if (owners > 1 || look_in(search, probe_settings, NULL) || look_in(search, file_settings, NULL))
        return fail_usage(error, "several probes have \"%s\"; say which, as in log.%s",
                          search->key.typed, search->key.typed);
    return owners || spelling_fail(&search->key, "setting", error);
}

static void add_wish(const Search *search, const char *text)
{
    const char *key = search->key.typed;
    SettingType type = search->setting->type;
    bool is_direct = g_str_equal(key, search->setting->name);
    bool is_place = is_direct ? type == SETTING_FILE || type == SETTING_LOCATION
                              : g_str_has_suffix(key, "_file");
    g_autofree char *value = is_place ? location_of(text) : g_strdup(text);

    Guess *wish = guesses_find(search->home, key);
    if (wish)
        strv_append(&wish->values, value);
    else
        wish = guesses_set(search->home, key, value);
    bool is_plain = type == SETTING_FLAG || type == SETTING_COUNT || type == SETTING_COUNT_LIMIT;
    wish->is_bare = is_plain && !wish->values[1] &&
                    g_regex_match_simple("^(true|false|0|[1-9][0-9]{0,8})\\z", value, 0, 0);
}

bool overrides_parse(Overrides *overrides, char *const *assignments, GError **error)
{
    *overrides = (Overrides){.top = guesses_new(), .job = guesses_new(), .access = guesses_new()};
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        overrides->probes[id] = guesses_new();

    for (; assignments && *assignments; assignments++) {
        g_auto(GStrv) sides = g_strsplit(*assignments, "=", 2);
        if (!sides[0] || !sides[1])
            return fail_usage(error, "--set takes KEY=VALUE, such as timezone=Europe/Berlin");
        char *dot = strchr(g_strstrip(sides[0]), '.');
        Search search = {.key.typed = dot ? dot + 1 : sides[0]};
        if (dot)
            *dot = '\0';
        if (!(dot ? find_in_probe(&search, overrides, sides[0], error)
                  : find_anywhere(&search, overrides, error)))
            return false;
        add_wish(&search, sides[1]);
    }
    return true;
}

void overrides_clear(Overrides *overrides)
{
    g_clear_pointer(&overrides->top, g_ptr_array_unref);
    g_clear_pointer(&overrides->job, g_ptr_array_unref);
    g_clear_pointer(&overrides->access, g_ptr_array_unref);
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        g_clear_pointer(&overrides->probes[id], g_ptr_array_unref);
}

void overrides_apply(const GPtrArray *chosen_kind, GPtrArray *guesses)
{
    for (guint i = 0; i < chosen_kind->len; i++) {
        const Guess *wish = chosen_kind->pdata[i];
        Guess *guess = guesses_set(guesses, wish->key, NULL);
        guess->values = g_strdupv(wish->values);
        guess->is_bare = wish->is_bare;
    }
}
