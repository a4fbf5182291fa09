#include "base/secret_shapes.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

constexpr int SHORTEST_TOKEN = 12;
constexpr int LONGEST_LOOK = 256; /* bytes looked at to decide, which keeps the whole pass linear */
constexpr int LONGEST_WORD = 16;
#define QUOTES "\"'\\`"
#define ENDS_VALUE QUOTES "&,; \t\n"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, nullptr})

/* How the tokens of well-known services begin. */
static const char *const *const token_prefixes =
    WORDS("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gldt-", "glrt-",
          "xoxb-", "xoxp-", "xoxa-", "xapp-", "sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_",
          "AKIA", "ASIA", "AIza", "ya29.", "hf_", "npm_", "pypi-", "tk_", "syt_", "gsk_", "xai-",
          "pplx-", "tvly-", "ntn_", "shpat_", "eyJ");

/* What stands before a token. Here and below, the case of letters does not matter. */
static const char *const *const lead_ins =
    WORDS("bearer ", "hooks.slack.com/services/", "url: /services/", "api/webhooks/",
          "hc-ping.com/", "telegram.org/bot");

/* In a URL, these show that the path is all that it takes to use it. */
static const char *const *const hook_words =
    WORDS("hook", "ping", "push", "trigger", "ntfy", "cronitor", "nosnch");

/* Names whose value is a secret. They may end a longer name: GITHUB_TOKEN, --api-key. */
static const char *const *const password_names = WORDS("password", "passwd", "passphrase");
static const char *const *const secret_names =
    WORDS("token", "secret", "apikey", "api-key", "_key", "_pwd", "signature", "credential");

/* Names that have other uses too, so that the value must look random. */
static const char *const *const doubtful_names =
    WORDS("key", "pass", "pwd", "auth", "sig", "code", "credentials");

/* Whole names whose value is a secret in a URL's query. */
static const char *const *const query_names =
    WORDS("key", "sig", "auth", "pass", "pwd", "jwt", "hmac", "appid");

/* What follows an option where a message only speaks of it: "--token is required". */
static const char *const *const prose_words =
    WORDS("and", "argument", "can", "cannot", "flag", "for", "given", "has", "if", "in", "instead",
          "is", "missing", "must", "needs", "not", "on", "option", "or", "required", "requires",
          "to", "via", "was", "with");

static bool begins_with(const char *at, const char *prefix)
{
    for (; *prefix; at++, prefix++)
        if ((g_ascii_isupper(*at) ? *at + ('a' - 'A') : *at) != *prefix)
            return false;
    return true;
}

/* The one of `words` that the text has just before `end`, or NULL. */
static const char *ending(const SecretScan *scan, const char *end, const char *const *words)
{
    for (; *words; words++)
        if ((size_t)(end - scan->text) >= strlen(*words) &&
            begins_with(end - strlen(*words), *words))
            return *words;
    return nullptr;
}

static bool is_word(const char *at, const char *const *words)
{
    for (; *words; words++)
        if (begins_with(at, *words) && strchr(" .,:;)", at[strlen(*words)]))
            return true;
    return false;
}

static size_t span(const char *at, const char *punctuation, size_t most)
{
    size_t length = 0;
    while (length < most && at[length] &&
           (g_ascii_isalnum(at[length]) || strchr(punctuation, at[length])))
        length++;
    return length;
}

static bool is_mixed(const char *at, size_t length)
{
    for (size_t i = 1; i < length; i++)
        if (g_ascii_isdigit(at[i]) || g_ascii_isupper(at[i]))
            return true;
    return false;
}

/* Tells a token from the prose that may follow the same words: "token: authentication-failed". */
static size_t token_length(const char *at, size_t shortest)
{
    size_t length = span(at, "_-+/=.~%", LONGEST_LOOK);
    return length >= shortest && is_mixed(at, length) ? span(at, "_-+/=.~%", SIZE_MAX) : 0;
}

/* Names, paths and dates are made of words. A random text switches between digits, capitals and
 * small letters at every other byte. */
static size_t random_length(const char *at, const char *punctuation)
{
    size_t length = span(at, punctuation, LONGEST_LOOK), switches = 0;
    for (size_t i = 1; i < length; i++)
        switches += g_ascii_isalnum(at[i - 1]) && g_ascii_isalnum(at[i]) &&
                    (g_ascii_isdigit(at[i - 1]) != g_ascii_isdigit(at[i]) ||
                     (g_ascii_isupper(at[i]) && !g_ascii_isupper(at[i - 1])));
    return length >= SHORTEST_TOKEN && switches >= 4 ? span(at, punctuation, SIZE_MAX) : 0;
}

/* In text that was quoted as JSON, backslashes stand before it. */
static size_t opening_quote(const char *at)
{
    size_t escapes = strspn(at, "\\");
    return at[escapes] && strchr(QUOTES, at[escapes]) ? escapes + 1 : 0;
}

/* A value in quotes may hold blanks. */
static size_t value_length(const char *at, const char *ends)
{
    return strcspn(at, at[-1] == '"' ? "\"\\\n" : at[-1] == '\'' ? "'\n" : ends);
}

static SecretPlace secret_at_word(SecretScan *scan, const char *at)
{
    for (const char *const *prefix = token_prefixes; *prefix; prefix++)
        if (*at == **prefix && g_str_has_prefix(at, *prefix))
            return (SecretPlace){0, token_length(at, SHORTEST_TOKEN)};
    for (const char *const *lead_in = lead_ins; *lead_in; lead_in++)
        if (begins_with(at, *lead_in))
            return (SecretPlace){strlen(*lead_in),
                                 token_length(at + strlen(*lead_in), SHORTEST_TOKEN)};
    scan->takes_password |=
        is_word(at, WORDS("sshpass", "mysql", "mysqldump", "mariadb", "docker login"));
    return (SecretPlace){};
}

/* At the colon of 123456789:AAF… */
static SecretPlace telegram_token(const SecretScan *scan, const char *at)
{
    const char *digits = at;
    while (digits > scan->text && g_ascii_isdigit(digits[-1]))
        digits--;
    bool is_bot =
        ending(scan, digits, WORDS("bot")) || (at - digits >= 6 && g_str_has_prefix(at, ":AA"));
    size_t length = is_bot ? span(at + 1, "_-", SIZE_MAX) : 0;
    return (SecretPlace){1, length >= SHORTEST_TOKEN ? length : 0};
}

/* The header's value is a credential, perhaps after the name of a scheme. */
static SecretPlace authorization(const char *at, size_t skip)
{
    size_t scheme = span(at + skip, "", 16);
    if (at[skip + scheme] == ' ' && token_length(at + skip + scheme + 1, 6))
        skip += scheme + 1;
    return (SecretPlace){skip, token_length(at + skip, 6)};
}

static bool is_query_name(const SecretScan *scan, const char *end)
{
    const char *name = ending(scan, end, query_names);
    return name && ending(scan, end - strlen(name), WORDS("?", "&", "&amp;", "\\u0026"));
}

static SecretPlace secret_after_separator(const SecretScan *scan, const char *at)
{
    const char *end = at;
    while (end > scan->text && strchr(QUOTES " ", end[-1]))
        end--;
    if (end == scan->text || !g_ascii_isalpha(end[-1]))
        return (SecretPlace){};
    size_t skip = 1 + strspn(at + 1, " ");
    skip += opening_quote(at + skip);
    const char *value = at + skip;
    bool is_assigned = *at == '=' || strchr(QUOTES, value[-1]);
    bool is_password = ending(scan, end, password_names);
    bool is_secret = is_password || ending(scan, end, secret_names) ||
                     (end - scan->text > 5 && strncmp(end - 5, "_PASS", 5) == 0);

    if (is_assigned && (is_secret || is_query_name(scan, at)))
        return (SecretPlace){skip, value_length(value, ENDS_VALUE)};
    if (is_secret)
        return (SecretPlace){skip, token_length(value, is_password ? 4 : SHORTEST_TOKEN)
                                       ? value_length(value, ENDS_VALUE)
                                       : 0};
    if (ending(scan, end, WORDS("authorization")))
        return authorization(at, skip);
    if (ending(scan, end, WORDS("cookie")) && value[span(value, "_-.", LONGEST_LOOK)] == '=')
        return (SecretPlace){skip, strcspn(value, QUOTES "\n")};

    /* One word may stand between: "Incorrect API key provided: …". */
    const char *before = end;
    while (before > scan->text && end - before < LONGEST_WORD && g_ascii_isalpha(before[-1]))
        before--;
    bool is_doubtful = ending(scan, end, doubtful_names) ||
                       ending(scan, before, WORDS("key ", "token ", "secret ", "password "));
    return (SecretPlace){skip, is_doubtful ? random_length(value, "_-+/=.~%") : 0};
}

/* -u me:password, but not `docker -u 1000:1000` or `date -u +%H:%M`. */
static SecretPlace login_password(const char *at, size_t skip)
{
    const char *user = at + skip, *colon = user + span(user, "_-.@", LONGEST_LOOK);
    if (*colon != ':' || colon[1] == '/' || strspn(user, G_CSET_DIGITS) == (size_t)(colon - user))
        return (SecretPlace){};
    return (SecretPlace){colon + 1 - at, strcspn(colon + 1, QUOTES " \t\n")};
}

/* The value may follow as in a shell, or as in a list of arguments: '--token', 'X'. */
static SecretPlace secret_after_option(const SecretScan *scan, const char *at)
{
    const char *end = at + span(at, "-_", LONGEST_LOOK);
    size_t skip = end - at;
    if (strchr(QUOTES, *end))
        skip += strspn(end, QUOTES ",");
    bool is_apart = at[skip] == ' ' || (at[skip - 1] != ',' && memchr(end, ',', at + skip - end));
    skip += strspn(at + skip, " ");
    skip += opening_quote(at + skip);
    const char *value = at + skip;

    if (scan->takes_password && at[1] == 'p' && end > at + 2)
        return (SecretPlace){2, strcspn(at + 2, " \t\n")};
    if (g_str_has_prefix(at, "--user="))
        return login_password(at, strlen("--user="));
    if (!is_apart || strchr("-<$", *value) || is_word(value, prose_words))
        return (SecretPlace){};
    if (ending(scan, end, WORDS("-u", "-user")))
        return login_password(at, skip);
    if (ending(scan, end, password_names) || ending(scan, end, secret_names) ||
        ending(scan, end, WORDS("--pass")) ||
        (scan->takes_password && ending(scan, end, WORDS("-p"))))
        return (SecretPlace){skip, value_length(value, QUOTES " \t\n")};
    return (SecretPlace){skip,
                         ending(scan, end, doubtful_names) ? random_length(value, "_-+/=.~%") : 0};
}

static SecretPlace url_login(SecretScan *scan, const char *at)
{
    const char *authority = at + strlen("://");
    const char *sign = memrchr(authority, '@', strcspn(authority, "/ \t\n"));
    scan->in_url = true;
    return (SecretPlace){authority - at, sign ? sign - authority : 0};
}

static SecretPlace secret_in_url(SecretScan *scan, const char *at)
{
    if (*at == '/' && scan->in_hook_url)
        return (SecretPlace){1, random_length(at + 1, "_-@%=")};
    for (const char *const *word = hook_words; *word && !scan->in_hook_url; word++)
        scan->in_hook_url =
            begins_with(at, *word) && (!g_ascii_isalpha(at[-1]) || ending(scan, at, WORDS("web")));
    return (SecretPlace){};
}

/* At the dashes that end "-----BEGIN PRIVATE KEY-----". The key's lines may have been joined. */
static SecretPlace private_key(const char *at)
{
    size_t skip = strspn(at, "- \n");
    bool has_body = span(at + skip, "+/\\", LONGEST_LOOK) >= SHORTEST_TOKEN;
    return (SecretPlace){skip, has_body ? span(at + skip, "+/=\\ \n", SIZE_MAX) : 0};
}

SecretPlace secret_at(SecretScan *scan, const char *at)
{
    char before = (char)(at > scan->text ? at[-1] : ' ');
    if (*at == ' ' || *at == '"') {
        scan->in_url = scan->in_hook_url = false;
        return (SecretPlace){};
    }
    SecretPlace place = scan->in_url ? secret_in_url(scan, at) : (SecretPlace){};
    if (place.length)
        return place;
    if (g_ascii_isalpha(*at))
        return g_ascii_isalnum(before) ? place : secret_at_word(scan, at);
    if (*at == ':' && at[1] == '/' && at[2] == '/')
        return url_login(scan, at);
    if (*at == ':' && g_ascii_isdigit(before))
        return telegram_token(scan, at);
    if (*at == ':' || *at == '=')
        return secret_after_separator(scan, at);
    if (*at == '-' && before == 'Y' && at[1] == '-' && ending(scan, at, WORDS("private key")))
        return private_key(at);
    if (*at == '-' && strchr(QUOTES " ([", before))
        return secret_after_option(scan, at);
    return place;
}
