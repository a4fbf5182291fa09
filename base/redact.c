#include "base/redact.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SHORTEST_SECRET 4
#define SHORTEST_TOKEN 12
#define TOKEN_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+/=.~%"

/* Known secrets, as lists keyed by their first four bytes, so that thousands cost no more than
 * one. `begins_secret` spares most look-ups. */
static GHashTable *secrets;
static bool begins_secret[256];

static gpointer first_bytes(const char *text)
{
    uint32_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    return GUINT_TO_POINTER(bytes);
}

/* Returns whether it is new, and long enough. */
static bool remember(const char *secret)
{
    static GHashTable *known;
    if (strlen(secret) < SHORTEST_SECRET)
        return false;
    if (!secrets) {
        secrets = g_hash_table_new(NULL, NULL);
        known = g_hash_table_new(g_str_hash, g_str_equal);
    }
    if (g_hash_table_contains(known, secret))
        return false;

    char *copy = g_strdup(secret);
    GSList *alike = g_hash_table_lookup(secrets, first_bytes(secret));
    g_hash_table_add(known, copy);
    g_hash_table_insert(secrets, first_bytes(secret), g_slist_prepend(alike, copy));
    begins_secret[(unsigned char)secret[0]] = true;
    return true;
}

/* Basic and SMTP logins put other bytes before a secret, so its base64 can fall in three ways. */
static void remember_in_base64(const char *secret)
{
    size_t length = strlen(secret);
    for (size_t skip = 0; skip < 3 && skip < length; skip++) {
        g_autofree char *encoded =
            g_base64_encode((const guchar *)secret + skip, (length - skip) / 3 * 3);
        remember(encoded);
    }
}

void redact_remember(const char *secret)
{
    if (!remember(secret))
        return;
    g_autofree char *in_query = g_uri_escape_string(secret, NULL, FALSE);
    g_autofree char *in_path = g_uri_escape_string(secret, ":", FALSE);
    g_autofree char *unescaped = g_uri_unescape_string(secret, NULL);
    remember(in_query);
    remember(in_path);
    remember_in_base64(secret);
    if (unescaped && remember(unescaped))
        remember_in_base64(unescaped);
}

static size_t known_secret_length(const char *at, const char *end)
{
    size_t longest = 0;
    if (!begins_secret[(unsigned char)*at] || end - at < SHORTEST_SECRET)
        return 0;
    for (GSList *link = g_hash_table_lookup(secrets, first_bytes(at)); link; link = link->next)
        if (g_str_has_prefix(at, link->data))
            longest = MAX(longest, strlen(link->data));
    return longest;
}

/* How the tokens of well-known services begin. */
static const char *const token_prefixes[] = {
    "ghp_",  "gho_",  "ghu_",  "ghs_",  "ghr_", "github_pat_", "glpat-",   "gldt-",    "glrt-",
    "xoxb-", "xoxp-", "xoxa-", "xapp-", "sk-",  "sk_live_",    "sk_test_", "rk_live_", "AKIA",
    "ASIA",  "AIza",  "ya29.", "hf_",   "npm_", "pypi-",       "tk_",      "syt_",     "eyJ",
};

/* What stands before a secret; compared without regard to case. */
static const char *const lead_ins[] = {
    "bearer ",       "authorization: basic ", "authorization: token ", "hooks.slack.com/services/",
    "api/webhooks/", "hc-ping.com/",          "telegram.org/bot",
};

/* Names whose value, after = or :, is a secret. They may end a longer name: GITHUB_TOKEN. */
static const char *const secret_names[] = {
    "token", "password", "passwd", "secret", "apikey", "api_key", "api-key", "_key", "signature",
};

static bool begins_with(const char *at, const char *prefix)
{
    return g_ascii_tolower(*at) == *prefix && g_ascii_strncasecmp(at, prefix, strlen(prefix)) == 0;
}

/* Tells a token from the prose that may follow the same words: "token: authentication-failed". */
static size_t token_length(const char *at)
{
    size_t length = strspn(at, TOKEN_BYTES);
    bool mixed = false;
    for (size_t i = 1; i < length && !mixed; i++)
        mixed = g_ascii_isdigit(at[i]) || g_ascii_isupper(at[i]);
    return length >= SHORTEST_TOKEN && mixed ? length : 0;
}

typedef struct {
    size_t skip, length; /* of a secret; no length means that none was found */
} Found;

static Found secret_at_word(const char *at)
{
    for (size_t i = 0; i < G_N_ELEMENTS(token_prefixes); i++)
        if (*at == token_prefixes[i][0] && g_str_has_prefix(at, token_prefixes[i]))
            return (Found){0, token_length(at)};
    for (size_t i = 0; i < G_N_ELEMENTS(lead_ins); i++)
        if (begins_with(at, lead_ins[i]))
            return (Found){strlen(lead_ins[i]), token_length(at + strlen(lead_ins[i]))};
    return (Found){0};
}

static bool ends_with_secret_name(const char *start, const char *end)
{
    while (end > start && strchr("\"' ", end[-1]))
        end--;
    for (size_t i = 0; i < G_N_ELEMENTS(secret_names); i++) {
        size_t length = strlen(secret_names[i]);
        if ((size_t)(end - start) >= length && begins_with(end - length, secret_names[i]))
            return true;
    }
    return false;
}

static Found secret_after_separator(const char *start, const char *at)
{
    if (g_str_has_prefix(at, "://")) {
        const char *authority = at + 3;
        const char *sign = memrchr(authority, '@', strcspn(authority, "/ \t\n"));
        return (Found){3, sign ? sign - authority : 0};
    }
    if (!ends_with_secret_name(start, at))
        return (Found){0};

    size_t skip = 1 + strspn(at + 1, "\"' ");
    bool assigned = *at == '=' || strchr("\"'", at[skip - 1]);
    return (Found){skip, assigned ? strcspn(at + skip, "\"'&,; \t\n") : token_length(at + skip)};
}

void redact(GString *text)
{
    g_autoptr(GString) out = NULL;
    const char *end = text->str + text->len, *copied = text->str;
    for (const char *at = text->str; at < end; at++) {
        Found found = {0, known_secret_length(at, end)};
        if (!found.length && (*at == '=' || *at == ':'))
            found = secret_after_separator(text->str, at);
        else if (!found.length && g_ascii_isalpha(*at) &&
                 (at == text->str || !g_ascii_isalnum(at[-1])))
            found = secret_at_word(at);
        if (!found.length)
            continue;

        const char *secret = at + found.skip;
        if (!out)
            out = g_string_sized_new(text->len);
        g_string_append_len(out, copied, secret - copied);
        g_string_append(out, REDACTED);
        copied = secret + MAX(found.length, known_secret_length(secret, end));
        at = copied - 1;
    }
    if (out)
        g_string_assign(text, g_string_append(out, copied)->str);
}
