#include "probes/readers/fatal_message.h"

#include "probes/readers/slice.h"

constexpr int LONGEST_GAP = 24; /* bytes that a `*` stands for */

/* Spelled as the programs spell them. A `*` stands for a few bytes that vary. */
static const struct {
    const char *words, *cause;
} messages[] = {
    /* Claude Code */
    {"Invalid API key", CAUSE_LOGIN},
    {"Not logged in*Please run /login", CAUSE_LOGIN},
    {"Failed to authenticate. API Error", CAUSE_LOGIN},
    {"Failed to authenticate: OAuth*expired*refreshed", CAUSE_LOGIN},
    {"API Error: 401", CAUSE_LOGIN},
    {"OAuth token*expired", CAUSE_LOGIN},
    {"OAuth token*revoked", CAUSE_LOGIN},
    {"Credit balance is too low", CAUSE_CREDIT},
    {"Your credit balance is too low to access the", CAUSE_CREDIT},
    {"You*re out of*usage", CAUSE_LIMIT},
    {"You*ve hit your*limit", CAUSE_LIMIT},
    {"Claude*usage limit reached", CAUSE_LIMIT},
    {"5-hour limit reached", CAUSE_LIMIT},
    {"Session limit reached*resets", CAUSE_LIMIT},
    {"Weekly limit reached*resets", CAUSE_LIMIT},
    /* Codex */
    {"Your access token could not be refreshed", CAUSE_LOGIN},
    {"Quota exceeded. Check your plan and billing details", CAUSE_CREDIT},
    /* Gemini CLI */
    {"Please set an Auth method in your", CAUSE_LOGIN},
    {"API key not valid. Please pass a valid API key", CAUSE_LOGIN},
    {"You have exhausted your daily quota on this model", CAUSE_LIMIT},
};

static bool take_words(Slice *text, const char *words)
{
    size_t size = strcspn(words, "*");
    if (slice_size(*text) < size || memcmp(text->at, words, size) != 0)
        return false;
    text->at += size;
    while (words[size] == '*') {
        words += size + 1;
        size = strcspn(words, "*");
        const char *next =
            memmem(text->at, MIN(slice_size(*text), LONGEST_GAP + size), words, size);
        if (!next)
            return false;
        text->at = next + size;
    }
    return true;
}

/* Whether a word of a sentence stands before `at`. A time, a label or "ERROR" is none. */
static bool follows_prose(const char *start, const char *at)
{
    while (at > start && is_one_of(at[-1], " \t\"'`*("))
        at--;
    return at > start && (g_ascii_islower(at[-1]) || at[-1] == ',');
}

/* "Invalid API key errors are now explained" only talks about a message. */
static bool leads_into_prose(Slice rest, const char *words)
{
    bool breaks_off = g_str_has_suffix(words, " the") || g_str_has_suffix(words, " your") ||
                      g_str_has_suffix(words, "resets");
    slice_skip(&rest, " \"'`*)");
    return !breaks_off && g_ascii_islower(slice_peek(rest, 0));
}

static const char *cause_at(const char *at, const char *end)
{
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++) {
        Slice rest = {at, end};
        if (*at == messages[i].words[0] && take_words(&rest, messages[i].words) &&
            !leads_into_prose(rest, messages[i].words))
            return messages[i].cause;
    }
    return nullptr;
}

const char *fatal_message_cause(const char *text, size_t size)
{
    for (const char *at = text, *end = text + size; at < end; at++) {
        if (!(g_ascii_isupper(*at) || *at == '5') || (at > text && g_ascii_isalnum(at[-1])))
            continue;
        const char *cause = cause_at(at, end);
        if (cause && !follows_prose(text, at))
            return cause;
    }
    return nullptr;
}

bool is_fatal_message(const char *text)
{
    Slice line = slice_trim(slice_of(text), " \r\n");
    return !slice_is_empty(line) && cause_at(line.at, line.end) &&
           !memchr(line.at, '\n', slice_size(line));
}

/* A number must stand alone, as an HTTP status does. */
static bool mentions(const char *message, const char *word)
{
    const char *at = strcasestr(message, word);
    return at && (!g_ascii_isdigit(*word) || ((at == message || !g_ascii_isalnum(at[-1])) &&
                                              !g_ascii_isalnum(at[strlen(word)])));
}

const char *api_error_cause(const char *message)
{
    /* A lack of credit may come with the status of a limit, so it is sought first. */
    static const struct {
        const char *word, *cause;
    } signs[] = {
        {"credit balance", CAUSE_CREDIT},
        {"insufficient_quota", CAUSE_CREDIT},
        {"402", CAUSE_CREDIT},
        {"authentication", CAUSE_LOGIN},
        {"api key", CAUSE_LOGIN},
        {"api-key", CAUSE_LOGIN},
        {"401", CAUSE_LOGIN},
        {"usage limit", CAUSE_LIMIT},
        {"rate limit", CAUSE_LIMIT},
        {"quota", CAUSE_LIMIT},
        {"429", CAUSE_LIMIT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (mentions(message, signs[i].word))
            return signs[i].cause;
    return nullptr;
}
