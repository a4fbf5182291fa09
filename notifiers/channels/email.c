/* Mail through an SMTP server. libcurl adds no headers, so all of them are written here. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/error.h"
#include "base/hash.h"
#include "notifiers/channel.h"

constexpr int WORD_BYTES = 39; /* 52 in base64, so that the Subject line stays within 76 */
constexpr int LINE_BYTES = 57; /* 76 in base64 */
#define SOME_REFUSED                                                                               \
    "\n\nThe mail server refused another recipient of this mail. Check `to` in the config."

typedef struct {
    const char *url, *user, *password, *tls;
    const char *from;
    const char *const *to;
} Options;

static const char *const schemes[] = {"smtp", "smtps", nullptr};
static const char *const tls_choices[] = {"required", "none", nullptr};

static const Setting settings[] = {
    SETTING(Options, url, SETTING_SECRET_URL, .required = true, .choices = schemes),
    SETTING(Options, from, SETTING_TEXT, .required = true),
    SETTING(Options, to, SETTING_TEXTS, .required = true),
    SETTING(Options, user, SETTING_TEXT),
    SETTING(Options, password, SETTING_SECRET),
    SETTING(Options, tls, SETTING_TEXT, .choices = tls_choices),
    {},
};

static bool check_address(const char *setting, const char *address, GError **error)
{
    return g_regex_match_simple("^[A-Za-z0-9!#$%&'*+/=?^_`{|}~.-]+@[A-Za-z0-9.-]+\\z", address, 0,
                                0) ||
           fail_usage(error,
                      "%s takes bare ASCII addresses such as \"me@example.com\", one a string",
                      setting);
}

static bool check(const Notifier *notifier, GError **error)
{
    const Options *options = notifier->options;
    if (!options->to[0])
        return fail_usage(error, "to must name an address");
    if (options->password && !options->user)
        return fail_usage(error, "password needs a user");
    for (const char *const *to = options->to; *to; to++)
        if (!check_address("to", *to, error))
            return false;
    return check_address("from", options->from, error);
}

static bool is_loopback(const char *url)
{
    g_autofree char *host = nullptr;
    struct in_addr address;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, nullptr, &host, nullptr, nullptr))
        return false;
    return g_ascii_strcasecmp(host, "localhost") == 0 || strcmp(host, "::1") == 0 ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

/* Anything but plain ASCII goes as encoded words, which are split between characters. */
static void append_subject(GString *mail, const char *subject)
{
    if (!g_regex_match_simple("[^ -~]|=\\?", subject, 0, 0)) {
        g_string_append_printf(mail, "Subject: %s\r\n", subject);
        return;
    }
    g_string_append(mail, "Subject:");
    for (size_t size; *subject; subject += size) {
        size = strnlen(subject, WORD_BYTES);
        while ((subject[size] & 0xC0) == 0x80)
            size--;
        g_autofree char *word = g_base64_encode((const guchar *)subject, size);
        g_string_append_printf(mail, " =?UTF-8?B?%s?=\r\n", word);
    }
}

static void append_body(GString *mail, const char *body)
{
    g_autoptr(GString) text = g_string_append_c(g_string_new(body), '\n');
    g_string_replace(text, "\n", "\r\n", 0);
    for (size_t at = 0; at < text->len; at += LINE_BYTES) {
        g_autofree char *line =
            g_base64_encode((const guchar *)text->str + at, MIN(LINE_BYTES, text->len - at));
        g_string_append_printf(mail, "%s\r\n", line);
    }
}

/* strftime would name the month in the user's language. */
static void append_date(GString *mail, Time now)
{
    static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    struct tm utc;
    gmtime_r(&(time_t){now}, &utc);
    g_string_append_printf(mail, "Date: %d %s %d %02d:%02d:%02d +0000\r\n", utc.tm_mday,
                           months[utc.tm_mon], utc.tm_year + 1900, utc.tm_hour, utc.tm_min,
                           utc.tm_sec);
}

static char *write_mail(const Attempt *attempt)
{
    const Options *options = attempt->notifier->options;
    const Message *message = attempt->message;
    g_autofree char *to = g_strjoinv(",\r\n ", (char **)options->to);
    uint64_t id = hash_text(hash_text(0, message->id), attempt->notifier->name);

    GString *mail = g_string_new(nullptr);
    append_date(mail, message->now);
    g_string_append_printf(mail, "From: noshow <%s>\r\nTo: %s\r\n", options->from, to);
    g_string_append_printf(mail, "Message-ID: <noshow.%016" PRIx64 "%s>\r\n", id,
                           strchr(options->from, '@'));
    append_subject(mail, attempt->draft->title);
    g_string_append(mail, "Auto-Submitted: auto-generated\r\n"
                          "MIME-Version: 1.0\r\n"
                          "Content-Type: text/plain; charset=UTF-8\r\n"
                          "Content-Transfer-Encoding: base64\r\n\r\n");
    g_autofree char *body =
        g_strconcat(attempt->draft->body, attempt->skips_refused ? SOME_REFUSED : "", nullptr);
    append_body(mail, body);
    return g_string_free(mail, FALSE);
}

static void compose(const Attempt *attempt, Post *post)
{
    const Options *options = attempt->notifier->options;
    Request *request = &post->request;
    request->access.user = options->user;
    request->access.password = options->password;
    request->mail_from = options->from;
    request->mail_to = options->to;
    request->skips_refused = attempt->skips_refused;
    request->require_tls =
        options->tls ? strcmp(options->tls, "required") == 0 : !is_loopback(options->url);
    post_to(post, options->url, nullptr, nullptr);
    post_text(post, write_mail(attempt));
}

/* libcurl names the command that was refused, but calls a refused mail a "Weird server reply". */
static const char *refusal_reason(const Reply *reply)
{
    if (reply->status == 530)
        return "the server wants STARTTLS or a login; see tls, user and password";
    if (g_str_has_prefix(reply->error, "RCPT"))
        return "an address in `to` was refused";
    if (g_str_has_prefix(reply->error, "MAIL"))
        return "the address in `from` was refused";
    return g_str_has_prefix(reply->error, "Weird") ? "the mail was refused" : reply->error;
}

/* SMTP's codes are not HTTP's: 4xx passes and 5xx stays. */
static void read_reply(const Reply *reply, const json_t *, Result *result)
{
    long code = reply->status;
    if (!reply->error)
        result->kind = RESULT_ACCEPTED;
    else if (code == 550 || code == 552 || code == 554) /* as from a spam filter */
        result->kind = RESULT_REJECTED;
    else if (code >= 500 || (code == 250 && strstr(reply->error, "STARTTLS")))
        result->kind = RESULT_PERMANENT;
    else
        result->kind = RESULT_PASSING;

    result->refused_recipient =
        code >= 500 && reply->error && g_str_has_prefix(reply->error, "RCPT");
    if (code >= 400 && reply->error) {
        g_free(result->error);
        result->error = g_strdup_printf("SMTP %ld: %s", code, refusal_reason(reply));
    }
}

static const Channel channel = {
    .style = {.limit = 500000, .short_title = true},
    .compose = compose,
    .read_reply = read_reply,
};

const NotifierKind email_kind = {
    .name = "email",
    .settings = settings,
    .options_size = sizeof(Options),
    .check = check,
    .channel = &channel,
};
