#include "monitor/init/draft.h"

#include <string.h>

#include "base/redact.h"
#include "base/text.h"
#include "base/zone.h"

#define LINE_WIDTH 90
#define LONGEST_REASON 500
#define INDENT 2

typedef struct {
    GString *text;
    bool for_user;
    int depth;
} Page;

static void job_draft_free(void *data)
{
    JobDraft *draft = data;
    g_ptr_array_unref(draft->settings);
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++)
        g_clear_pointer(&draft->probes[id], g_ptr_array_unref);
    g_free(draft);
}

GPtrArray *drafts_new(void)
{
    return g_ptr_array_new_with_free_func(job_draft_free);
}

JobDraft *drafts_add(GPtrArray *drafts, const char *name)
{
    JobDraft *draft = g_new0(JobDraft, 1);
    draft->settings = guesses_new();
    guesses_set(draft->settings, "name", name);
    g_ptr_array_add(drafts, draft);
    return draft;
}

GPtrArray *draft_probe(JobDraft *draft, ProbeKindId id)
{
    if (!draft->probes[id])
        draft->probes[id] = guesses_new();
    return draft->probes[id];
}

static void begin_line(Page *page, const char *text)
{
    g_string_append_printf(page->text, "%*s%s", page->depth * INDENT, "", text);
}

static void write_comment(Page *page, const char *sentence)
{
    if (!page->for_user || !sentence)
        return;
    g_autofree char *text = text_excerpt(sentence, -1, LONGEST_REASON);
    size_t width = LINE_WIDTH - page->depth * INDENT;
    for (const char *at = text; *at; at += strspn(at, " ")) {
        const char *space = strlen(at) > width ? memrchr(at, ' ', width) : NULL;
        size_t size = space ? (size_t)(space - at) : strlen(at);
        begin_line(page, "# ");
        g_string_append_printf(page->text, "%.*s\n", (int)size, at);
        at += size;
    }
}

static void write_string(GString *text, const char *value)
{
    g_string_append_c(text, '"');
    for (const char *at = value; *at; at++) {
        if (g_ascii_iscntrl(*at))
            g_string_append_printf(text, "\\x%02x", *at);
        else
            g_string_append_printf(text, strchr("\"\\", *at) ? "\\%c" : "%c", *at);
    }
    g_string_append_c(text, '"');
}

static void write_setting(Page *page, const char *key, char *const *values, bool is_bare)
{
    begin_line(page, key);
    g_string_append(page->text, values[1] ? " = [" : " = ");
    for (char *const *value = values; *value; value++) {
        g_string_append(page->text, value == values ? "" : ", ");
        if (is_bare)
            g_string_append(page->text, *value);
        else
            write_string(page->text, *value);
    }
    g_string_append(page->text, values[1] ? "];\n" : ";\n");
}

static bool holds_secret(const Guess *guess)
{
    if (g_strv_contains((const char *[]){"token", "password", "headers", "ping_url", NULL},
                        guess->key))
        return true;
    for (char **value = guess->values; *value; value++) {
        g_autoptr(GString) redacted = g_string_new(*value);
        redact(redacted);
        /* Over sftp, a name with no password is only a name. */
        bool is_login = g_regex_match_simple("^sftp://[\\w.-]+@[^@?]*$", *value, 0, 0);
        if (!is_login && strcmp(redacted->str, *value) != 0)
            return true;
    }
    return false;
}

static void write_stand_in(Page *page, const char *owner, const char *key)
{
    if (!g_strv_contains((const char *[]){"url", "token", "password", "ping_url", NULL}, key)) {
        g_autofree char *note = g_strdup_printf("Add %s yourself: it may hold a secret.", key);
        write_comment(page, note);
        return;
    }
    g_autofree char *note = g_strdup_printf(
        "The %s is secret. Put it in this file, beside the config, for noshow alone to read.", key);
    g_autofree char *file_key = g_strconcat(key, "_file", NULL);
    g_autofree char *file =
        g_strconcat("secrets/", owner ? owner : "", owner ? "-" : "", key, NULL);
    write_comment(page, note);
    write_setting(page, file_key, (char *[]){g_strdelimit(file, "_", '-'), NULL}, false);
}

static void write_guesses(Page *page, const GPtrArray *guesses, const char *owner)
{
    for (guint i = 0; guesses && i < guesses->len; i++) {
        const Guess *guess = guesses->pdata[i];
        write_comment(page, guess->reason);
        if (guess->values && page->for_user && holds_secret(guess))
            write_stand_in(page, owner, guess->key);
        else if (guess->values)
            write_setting(page, guess->key, guess->values, guess->is_bare);
    }
}

static void write_job(Page *page, const JobDraft *draft, bool is_last)
{
    begin_line(page, "{\n");
    page->depth++;
    write_guesses(page, draft->settings, NULL);
    for (ProbeKindId id = 0; id < PROBE_KIND_COUNT; id++) {
        if (!draft->probes[id])
            continue;
        begin_line(page, probe_kinds[id]->name);
        g_string_append(page->text, " = {\n");
        page->depth++;
        write_guesses(page, draft->probes[id], probe_kinds[id]->name);
        page->depth--;
        begin_line(page, "};\n");
    }
    page->depth--;
    begin_line(page, is_last ? "}\n" : "},\n");
}

static char *finish(Page *page, const GPtrArray *drafts, const GPtrArray *top)
{
    write_guesses(page, top, NULL);
    begin_line(page, "jobs = (\n");
    page->depth++;
    for (guint i = 0; i < drafts->len; i++)
        write_job(page, drafts->pdata[i], i + 1 == drafts->len);
    g_string_append(page->text, ");\n");
    return g_string_free(page->text, FALSE);
}

Config *drafts_load(const GPtrArray *drafts, const GPtrArray *top, GError **error)
{
    g_autofree char *text = finish(&(Page){g_string_new(NULL)}, drafts, top);
    return config_parse(text, NULL, error);
}

char *drafts_text(const GPtrArray *drafts, const GPtrArray *top, Time now)
{
    Page page = {g_string_new(NULL), .for_user = true};
    g_string_printf(
        page.text,
        "# Guessed by noshow init on %s. noshow.conf(5) explains each setting.\n\n"
        "# Until there is a notifier, alerts only go to standard output.\n"
        "# notifiers = ( { name = \"ops\"; type = \"slack\"; url_file = \"secrets/slack-url\"; } );\n\n",
        time_date(now, zone_utc()).text);
    return finish(&page, drafts, top);
}
