#include "base/redact.h"

#include <stdint.h>
#include <string.h>

#include "base/secret_shapes.h"

constexpr int SHORTEST_SECRET = 4;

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
        secrets = g_hash_table_new(nullptr, nullptr);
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
    g_autofree char *in_query = g_uri_escape_string(secret, nullptr, FALSE);
    g_autofree char *in_path = g_uri_escape_string(secret, ":", FALSE);
    g_autofree char *unescaped = g_uri_unescape_string(secret, nullptr);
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

/* Secrets may overlap, and one may lie in the words that announce another, so every byte is looked
 * at, and each stretch of hidden ones is replaced as a whole. */
void redact(GString *text)
{
    g_autoptr(GString) out = nullptr;
    const char *end = text->str + text->len, *copied = text->str, *hidden_until = text->str;
    SecretScan scan = {.text = text->str};
    const char *announced = nullptr, *announced_end = nullptr;
    for (const char *at = text->str; at < end; at++) {
        size_t length = known_secret_length(at, end);
        SecretPlace place =
            at < hidden_until || at == announced ? (SecretPlace){} : secret_at(&scan, at);
        if (at == announced) {
            length = MAX(length, (size_t)(announced_end - at));
            announced = nullptr;
        } else if (!place.skip) {
            length = MAX(length, place.length);
        } else if (place.length && !announced) {
            announced = at + place.skip;
            announced_end = announced + place.length;
        }
        if (!length)
            continue;

        if (!out)
            out = g_string_sized_new(text->len);
        if (at >= hidden_until)
            g_string_append(g_string_append_len(out, copied, at - copied), REDACTED);
        copied = hidden_until = MAX(hidden_until, at + length);
    }
    if (out)
        g_string_assign(text, g_string_append(out, copied)->str);
}
