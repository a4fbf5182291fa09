/* One setting's value, by its type. */
#include "monitor/config/loader.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/pattern.h"
#include "base/redact.h"
#include "base/spelling.h"
#include "base/url.h"
#include "base/zone.h"
#include "probes/sources/source_kinds.h"

constexpr int LARGEST_COUNT = 1000000000;

static bool is_none(const char *text)
{
    return g_ascii_strcasecmp(text, "none") == 0;
}

static bool parse_choice(const Setting *setting, const char *text, const char **out, GError **error)
{
    Spelling spelling = {.typed = text};
    for (const char *const *choice = setting->choices; *choice; choice++) {
        if (g_ascii_strcasecmp(*choice, text) == 0) {
            *out = *choice;
            return true;
        }
        spelling_consider(&spelling, *choice);
    }
    if (spelling.nearest)
        return spelling_fail(&spelling, "value", error);
    g_autofree char *choices = g_strjoinv(", ", (char **)setting->choices);
    return fail_usage(error, "\"%s\" is not one of %s", text, choices);
}

/* The URL is never quoted: it may be the secret. */
static bool check_url(const Setting *setting, const char *url, GError **error)
{
    static const char *const web[] = {"https", "http", nullptr};
    const char *const *schemes = setting->choices ? setting->choices : web;
    const char *end = strstr(url, "://");
    for (const char *const *scheme = schemes; end && end[3] && *scheme; scheme++)
        if (strlen(*scheme) == (size_t)(end - url) && !g_ascii_strncasecmp(url, *scheme, end - url))
            return true;
    g_autofree char *list = g_strjoinv("://, ", (char **)schemes);
    return fail_usage(error, "must be a URL that begins with one of %s://", list);
}

static bool parse_location(Loader *loader, const char *text, const char **out)
{
    size_t first = strcspn(text, "/");
    const char *at = memchr(text, '@', first), *colon = memchr(text, ':', first);
    bool has_scheme = strstr(text, "://"), is_ssh = at && colon && at < colon;
    if (has_scheme || is_ssh)
        remember_url(text, text == loader->hidden);
    /* A URL that lacks its scheme would be shown as a path, with its secrets. */
    else if (*text != '/' && ((at && colon) || strchr(text, '?') || text == loader->hidden))
        return source_kind_check(loader->place, "://", loader->error);
    *out = has_scheme || is_ssh ? text : absolute_path(loader, text);
    return source_kind_check(loader->place, *out, loader->error);
}

static bool parse_count(const char *text, int64_t least, int64_t *out, GError **error)
{
    return g_ascii_string_to_signed(text, 10, least, LARGEST_COUNT, out, nullptr) ||
           fail_usage(error, "\"%s\" is not a whole number of at least %d", text, (int)least);
}

static bool parse_size(const char *text, int64_t *out, GError **error)
{
    static const char *const units[] = {"kB", "MB", "GB"};
    char *unit;
    int64_t number = g_ascii_strtoll(text, &unit, 10);
    for (size_t i = 0; i < G_N_ELEMENTS(units) && number > 0 && number <= LARGEST_COUNT; i++) {
        if (g_ascii_strcasecmp(unit + strspn(unit, " "), units[i]) == 0) {
            *out = number << (10 * (i + 1));
            return true;
        }
    }
    return fail_usage(error, "\"%s\" is not a size such as 500kB or 64MB", text);
}

static bool parse_cost(const char *text, Cost *out, GError **error)
{
    char *end;
    double dollars = g_ascii_strtod(text + (*text == '$'), &end);
    if (*end || !(dollars > 0 && dollars <= LARGEST_COUNT))
        return fail_usage(error, "\"%s\" is not a number of dollars above 0, such as 2.50", text);
    *out = llround(dollars * DOLLAR);
    return true;
}

static bool parse_flag(const char *text, bool *out, GError **error)
{
    *out = g_ascii_strcasecmp(text, "true") == 0;
    return *out || g_ascii_strcasecmp(text, "false") == 0 ||
           fail_usage(error, "\"%s\" is neither true nor false", text);
}

static bool parse_pattern(Loader *loader, const char *text, const GRegex **out)
{
    GHashTable *patterns = loader->config->memory->patterns;
    *out = g_hash_table_lookup(patterns, text);
    if (!*out && (*out = pattern_compile(text, loader->error)))
        g_hash_table_insert(patterns, (char *)text, (GRegex *)*out);
    return *out;
}

/* `text` lasts as long as the config. */
static bool parse_scalar(Loader *loader, const Setting *setting, const char *text, void *field)
{
    GError **error = loader->error;
    bool is_limit = setting->type == SETTING_COUNT_LIMIT ||
                    setting->type == SETTING_DURATION_LIMIT || setting->type == SETTING_COST_LIMIT;
    if (is_limit && is_none(text)) {
        *(int64_t *)field = NEVER;
        return true;
    }

    switch (setting->type) {
    case SETTING_TEXT:
        *(const char **)field = text;
        return !setting->choices || parse_choice(setting, text, field, error);
    case SETTING_SECRET:
        redact_remember(*(const char **)field = text);
        return true;
    case SETTING_SECRET_URL:
        remember_url(*(const char **)field = text, text != setting->preset);
        return check_url(setting, text, error);
    case SETTING_URL:
        *(const char **)field = text;
        return check_url(setting, text, error) &&
               ((!strpbrk(text, " #<>\"") && !url_has_login(text)) ||
                fail_usage(error, "must have no login, blank, quote or #"));
    case SETTING_LOCATION:
        return parse_location(loader, text, field);
    case SETTING_FILE:
        *(const char **)field = absolute_path(loader, text);
        return true;
    case SETTING_FLAG:
        return parse_flag(text, field, error);
    case SETTING_COUNT:
    case SETTING_COUNT_LIMIT:
        return parse_count(text, is_limit ? 0 : 1, field, error);
    case SETTING_DURATION:
        return duration_parse(text, field, error);
    case SETTING_DURATION_LIMIT:
        return duration_parse(text, field, error) &&
               (*(Seconds *)field > 0 || fail_usage(error, "must be above 0, or \"none\""));
    case SETTING_COST_LIMIT:
        return parse_cost(text, field, error);
    case SETTING_SIZE:
        return parse_size(text, field, error);
    case SETTING_PATTERN:
        return parse_pattern(loader, text, field);
    case SETTING_ZONE:
        return (*(GTimeZone **)field = zone_find(text, error));
    default:
        g_assert_not_reached();
    }
}

static const char *string_of(Loader *loader, const config_setting_t *node, const char *name)
{
    const char *text = config_setting_get_string(node);
    if (!text)
        loader_fail(loader, node, "%s must be text in double quotes", name);
    else if (!*text)
        loader_fail(loader, node, "%s is empty", name);
    else if (strpbrk(text, "\r\n") || !g_utf8_validate(text, -1, nullptr))
        loader_fail(loader, node, "%s must be one line of text", name);
    else
        return loader_keep(loader, text);
    return nullptr;
}

/* Counts and flags may be written bare. libconfig 1.5 mangles other long numbers. */
static const char *text_of(Loader *loader, const Setting *setting, const config_setting_t *node)
{
    int type = config_setting_type(node);
    if (setting->type == SETTING_FLAG && type != CONFIG_TYPE_STRING) {
        if (type == CONFIG_TYPE_BOOL)
            return config_setting_get_bool(node) ? "true" : "false";
        loader_fail(loader, node, "%s must be true or false", setting->name);
        return nullptr;
    }
    bool is_count = setting->type == SETTING_COUNT || setting->type == SETTING_COUNT_LIMIT;
    if (is_count && type != CONFIG_TYPE_STRING) {
        g_autofree char *digits = g_strdup_printf("%lld", config_setting_get_int64(node));
        if (type == CONFIG_TYPE_INT || type == CONFIG_TYPE_INT64)
            return loader_keep(loader, digits);
        loader_fail(loader, node, "%s must be a whole number", setting->name);
        return nullptr;
    }
    if (setting->type == SETTING_COST_LIMIT && config_setting_is_number(node)) {
        double dollars = type == CONFIG_TYPE_FLOAT ? config_setting_get_float(node)
                                                   : (double)config_setting_get_int64(node);
        return loader_keep(loader, g_ascii_formatd((char[G_ASCII_DTOSTR_BUF_SIZE]){},
                                                   G_ASCII_DTOSTR_BUF_SIZE, "%.15g", dollars));
    }
    bool is_duration = setting->type == SETTING_DURATION || setting->type == SETTING_DURATION_LIMIT;
    if (is_duration && type != CONFIG_TYPE_STRING) {
        loader_fail(loader, node, "%s must be a duration in quotes, such as \"90m\"",
                    setting->name);
        return nullptr;
    }
    return string_of(loader, node, config_setting_name(node));
}

const char *const *load_texts(Loader *loader, const config_setting_t *node)
{
    bool is_list = config_setting_is_array(node) || config_setting_is_list(node);
    int count = is_list ? config_setting_length(node) : 1;
    if (count == 0) {
        loader_fail(loader, node, "%s is an empty list", config_setting_name(node));
        return nullptr;
    }

    const char **texts = loader_allocate(loader, (count + 1) * sizeof *texts);
    for (int i = 0; i < count; i++) {
        const config_setting_t *element = is_list ? config_setting_get_elem(node, i) : node;
        if (!(texts[i] = string_of(loader, element, config_setting_name(node))))
            return nullptr;
    }
    return texts;
}

static bool load_list(Loader *loader, const Setting *setting, const config_setting_t *node,
                      const char *const **field, uint64_t *hash)
{
    const char **texts = (const char **)(*field = load_texts(loader, node));
    for (const char **text = texts; text && *text; text++) {
        *hash = hash_text(*hash, *text);
        if (setting->choices && !parse_choice(setting, *text, text, loader->error))
            return loader_locate(loader, node);
        if (setting->type != SETTING_HEADERS)
            continue;
        size_t name_length = strcspn(*text, ": ");
        if (!name_length || (*text)[name_length] != ':')
            return loader_fail(loader, node, "each of headers must read \"Name: value\"");
        remember_header(*text);
    }
    return texts;
}

/* `suffix` is what follows the setting's name in the key: "", "_file" or "_env". */
static bool load_value(Loader *loader, const Section *section, const Setting *setting,
                       const config_setting_t *node, const char *suffix)
{
    void *field = (char *)section->target + setting->offset;
    uint64_t hash = section->fingerprint ? hash_text(0, setting->name) : 0;

    if (setting->type == SETTING_TEXTS || setting->type == SETTING_HEADERS) {
        if (!load_list(loader, setting, node, field, &hash))
            return false;
    } else if (setting->type != SETTING_NESTED) {
        const char *text = text_of(loader, setting, node);
        if (!text)
            return false;
        if (*suffix)
            loader->hidden = text = g_str_equal(suffix, "_file")
                                        ? secret_from_file(loader, node, text)
                                        : secret_from_environment(loader, node, text);
        if (text && !parse_scalar(loader, setting, text, field)) {
            g_prefix_error(loader->error, "%s: ", config_setting_name(node));
            return loader_locate(loader, node);
        }
        hash = section->fingerprint ? hash_text(hash, text) : 0;
    }
    /* A sum, so that the order of settings does not matter. */
    if (section->fingerprint)
        *section->fingerprint += hash;
    return true;
}

static bool may_be_hidden(const Setting *setting)
{
    return setting->type == SETTING_SECRET || setting->type == SETTING_SECRET_URL ||
           setting->type == SETTING_LOCATION;
}

/* What follows the setting's name in `key`, or NULL if the key is not one of its forms. */
static const char *suffix_in(const char *key, const Setting *setting)
{
    if (*key != *setting->name || !g_str_has_prefix(key, setting->name))
        return nullptr;
    const char *suffix = key + strlen(setting->name);
    bool hides = g_str_equal(suffix, "_file") || g_str_equal(suffix, "_env");
    return !*suffix || (hides && may_be_hidden(setting)) ? suffix : nullptr;
}

static bool is_given_twice(const config_setting_t *node, const Setting *setting)
{
    const config_setting_t *group = config_setting_parent(node);
    int given = 0;
    for (int i = 0; i < config_setting_length(group); i++)
        given +=
            suffix_in(config_setting_name(config_setting_get_elem(group, i)), setting) != nullptr;
    return given > 1;
}

static bool fail_unknown(Loader *loader, const config_setting_t *node, const Section *sections)
{
    Spelling spelling = {.typed = config_setting_name(node)};
    for (const Section *section = sections; section->settings; section++) {
        for (const Setting *setting = section->settings; setting->name; setting++) {
            spelling_consider(&spelling, setting->name);
            if (!may_be_hidden(setting))
                continue;
            g_autofree char *file = g_strconcat(setting->name, "_file", nullptr);
            g_autofree char *env = g_strconcat(setting->name, "_env", nullptr);
            spelling_consider(&spelling, loader_keep(loader, file));
            spelling_consider(&spelling, loader_keep(loader, env));
        }
    }
    spelling_fail(&spelling, "setting", loader->error);
    return loader_locate(loader, node);
}

static bool load_member(Loader *loader, const config_setting_t *node, const Section *sections)
{
    for (const Section *section = sections; section->settings; section++) {
        for (const Setting *setting = section->settings; setting->name; setting++) {
            const char *suffix = suffix_in(config_setting_name(node), setting);
            if (suffix && *suffix && is_given_twice(node, setting))
                return loader_fail(loader, node, "give only one of %s, %s_file and %s_env",
                                   setting->name, setting->name, setting->name);
            if (suffix)
                return load_value(loader, section, setting, node, suffix);
        }
    }
    return fail_unknown(loader, node, sections);
}

bool load_group(Loader *loader, const config_setting_t *group, const Section *sections)
{
    if (group && !config_setting_is_group(group)) {
        const config_setting_t *list = config_setting_parent(group);
        const char *name = config_setting_name(group);
        return loader_fail(loader, group, "%s%s must be a group of settings in { }",
                           name ? "" : "each of ", name ? name : config_setting_name(list));
    }
    for (int i = 0; group && i < config_setting_length(group); i++)
        if (!load_member(loader, config_setting_get_elem(group, i), sections))
            return false;
    return true;
}

bool load_presets(Loader *loader, const Section *section)
{
    for (const Setting *setting = section->settings; setting->name; setting++) {
        void *field = (char *)section->target + setting->offset;
        if (setting->preset && !parse_scalar(loader, setting, setting->preset, field))
            return false;
    }
    return true;
}

bool check_required(Loader *loader, const config_setting_t *group, const Section *section)
{
    for (const Setting *setting = section->settings; setting->name; setting++) {
        bool given = !setting->required || setting->preset;
        for (int i = 0; !given && i < config_setting_length(group); i++)
            given = suffix_in(config_setting_name(config_setting_get_elem(group, i)), setting);
        if (!given)
            return loader_fail(loader, group, "%s is missing here", setting->name);
    }
    return true;
}
