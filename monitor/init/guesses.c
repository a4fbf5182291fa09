#include "monitor/init/guesses.h"

#include <string.h>

#include "base/redact.h"
#include "base/text.h"
#include "monitor/config/tables.h"

constexpr int LINE_WIDTH = 90;
constexpr int LONGEST_REASON = 500;
constexpr int INDENT = 2;

Guesses *guesses_new()
{
    return POOL_KEEP(g_array_new(FALSE, FALSE, sizeof(Guess)), g_array_unref);
}

Guesses *guesses_copy(const Guesses *guesses)
{
    return g_array_append_vals(guesses_new(), guesses->data, guesses->len);
}

/* A NULL key stands for any. */
static Guess *find(const Guesses *guesses, int group, const char *key)
{
    for (guint i = 0; i < guesses->len; i++) {
        Guess *guess = &g_array_index(guesses, Guess, i);
        if (guess->group == group && (!key || g_str_equal(guess->key, key)))
            return guess;
    }
    return nullptr;
}

void guesses_set(Guesses *guesses, int group, const char *key, const char *value,
                 const char *reason)
{
    Guess guess = {group, intern(key), intern(value), reason};
    Guess *old = find(guesses, group, key);
    if (old)
        *old = guess;
    else
        g_array_append_val(guesses, guess);
}

const char *guesses_get(const Guesses *guesses, int group, const char *key)
{
    const Guess *guess = find(guesses, group, key);
    return guess ? guess->value : nullptr;
}

bool guesses_has(const Guesses *guesses, int group)
{
    return find(guesses, group, nullptr);
}

void guesses_drop(Guesses *guesses, int group)
{
    for (const Guess *guess; (guess = find(guesses, group, nullptr));)
        g_array_remove_index(guesses, (guint)(guess - (Guess *)guesses->data));
}

void guesses_take(Guesses *guesses, const Guesses *other, int group)
{
    for (guint i = 0; i < other->len; i++) {
        const Guess *guess = &g_array_index(other, Guess, i);
        if (group == IN_ANY || guess->group == group)
            guesses_set(guesses, guess->group, guess->key, guess->value, guess->reason);
    }
}

static const Setting *look_in(const Setting *table, const char *key, Spelling *spelling)
{
    for (; table->name; table++) {
        bool may_be_hidden = table->type == SETTING_SECRET || table->type == SETTING_SECRET_URL ||
                             table->type == SETTING_LOCATION;
        size_t length = strlen(table->name);
        const char *rest = strncmp(key, table->name, length) == 0 ? key + length : nullptr;
        if (rest && (!*rest || (may_be_hidden && matches("^_(file|env)$", rest))))
            return table;
        if (spelling)
            spelling_consider(spelling, table->name);
    }
    return nullptr;
}

const Setting *guesses_setting(int group, const char *key, Spelling *spelling)
{
    if (group >= IN_JOB)
        return look_in(group == IN_JOB   ? job_settings
                       : group == IN_TOP ? top_settings
                                         : access_settings,
                       key, spelling);
    const Setting *tables[] = {probe_kinds[group]->settings, probe_settings, access_settings,
                               file_settings};
    const Setting *found = nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(tables) && !found; i++)
        found = look_in(tables[i], key, spelling);
    return found;
}

typedef struct {
    GString *text;
    const char *secrets; /* NULL if the text is for noshow's own use */
    int depth;
} Page;

static void write_indented(Page *page, const char *text)
{
    g_string_append_printf(page->text, "%*s%s", page->depth * INDENT, "", text);
}

static void write_comment(Page *page, const char *sentence)
{
    if (!page->secrets || !sentence)
        return;
    g_autofree char *text = text_excerpt(sentence, -1, LONGEST_REASON);
    size_t width = LINE_WIDTH - page->depth * INDENT;
    for (const char *at = text; *at; at += strspn(at, " ")) {
        const char *space = strlen(at) > width ? memrchr(at, ' ', width) : nullptr;
        size_t size = space ? (size_t)(space - at) : strlen(at);
        write_indented(page, phrase("# %.*s\n", (int)size, at));
        at += size;
    }
}

static bool is_bare(const Guess *guess)
{
    const Setting *setting = guesses_setting(guess->group, guess->key, nullptr);
    return setting &&
           (setting->type == SETTING_FLAG || setting->type == SETTING_COUNT ||
            setting->type == SETTING_COUNT_LIMIT) &&
           matches("^(true|false|0|[1-9][0-9]{0,8})\\z", guess->value);
}

static void write_setting(Page *page, const Guess *guess)
{
    bool is_list = strchr(guess->value, '\n');
    write_indented(page, phrase("%s = %s", guess->key,
                                is_list          ? "[\""
                                : is_bare(guess) ? ""
                                                 : "\""));
    for (const char *at = guess->value; *at; at++) {
        if (*at == '\n')
            g_string_append(page->text, "\", \"");
        else if (g_ascii_iscntrl(*at))
            g_string_append_printf(page->text, "\\x%02x", *at);
        else
            g_string_append_printf(page->text, strchr("\"\\", *at) ? "\\%c" : "%c", *at);
    }
    g_string_append(page->text, is_list ? "\"];\n" : is_bare(guess) ? ";\n" : "\";\n");
}

static bool holds_secret(const Guess *guess)
{
    g_autoptr(GString) redacted = g_string_new(guess->value);
    redact(redacted);
    /* Over ssh, a name with no password is only a name. */
    bool is_login =
        g_regex_match_simple("^(sftp|ssh)://[\\w.-]+@[^@?]*$", guess->value, G_REGEX_RAW, 0);
    return matches("^(token|password|headers|ping_url)$", guess->key) ||
           (!is_login && !g_str_equal(redacted->str, guess->value));
}

static void write_stand_in(Page *page, const Guess *guess)
{
    const char *key = guess->key;
    if (!matches("^(url|token|password|ping_url)$", key)) {
        write_comment(page, phrase("Add %s yourself: it may hold a secret.", key));
        return;
    }
    const char *owner = guess->group < IN_JOB ? phrase("%s-", probe_kinds[guess->group]->name) : "";
    g_autofree char *file = g_strconcat(page->secrets, owner, key, nullptr);
    write_comment(page, phrase("The %s is secret. Put it in this file, beside the config, for "
                               "noshow alone to read.",
                               key));
    write_setting(page,
                  &(Guess){guess->group, phrase("%s_file", key), g_strdelimit(file, "_", '-')});
}

static void write_group(Page *page, const Guesses *guesses, int group)
{
    for (guint i = 0; i < guesses->len; i++) {
        const Guess *guess = &g_array_index(guesses, Guess, i);
        if (guess->group != group)
            continue;
        write_comment(page, guess->reason);
        if (guess->value && page->secrets && holds_secret(guess))
            write_stand_in(page, guess);
        else if (guess->value)
            write_setting(page, guess);
    }
}

static void write_job(Page *page, const Guesses *guesses, bool is_last)
{
    write_indented(page, "{\n");
    page->depth++;
    write_group(page, guesses, IN_JOB);
    for (int kind = 0; kind < PROBE_KIND_COUNT; kind++) {
        if (!guesses_has(guesses, kind))
            continue;
        write_indented(page, phrase("%s = {\n", probe_kinds[kind]->name));
        page->depth++;
        write_group(page, guesses, kind);
        page->depth--;
        write_indented(page, "};\n");
    }
    page->depth--;
    write_indented(page, is_last ? "}\n" : "},\n");
}

char *guessed_text(Guesses *const *jobs, size_t count, const Guesses *top, const char *secrets)
{
    Page page = {g_string_new(nullptr), secrets};
    if (top)
        write_group(&page, top, IN_TOP);
    g_string_append(page.text, top ? "jobs = (\n" : "");
    page.depth++;
    for (size_t i = 0; i < count; i++)
        write_job(&page, jobs[i], i + 1 == count);
    g_string_append(page.text, top ? ");\n" : "");
    return g_string_free(page.text, FALSE);
}

Config *guessed_config(Guesses *const *jobs, size_t count, const Guesses *top, GError **error)
{
    g_autofree char *text = guessed_text(jobs, count, top, nullptr);
    Config *config = config_parse(text, nullptr, error);
    /* A tick looks for notes of its own beside the config. Nothing can lie beside this one. */
    if (config)
        config->path = "/dev/null/init";
    return config;
}
