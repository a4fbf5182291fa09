/* What a file under channels/ provides, and the helpers that it has for that. */
#pragma once

#include "base/json.h"
#include "notifiers/draft.h"
#include "notifiers/notifier.h"

/* One try at saying something. */
typedef struct {
    const Notifier *notifier;
    const Message *message; /* with only the alerts that this try is to carry */
    const Draft *draft;     /* NULL for a channel that goes by incident */
    bool minimal;           /* the last try was rejected, so take the service's barest form */
    const char *moved_to;   /* what a Result last said, or NULL */
    bool skips_refused;     /* a recipient was refused, so reach the others */
    Seconds time_left;
} Attempt;

typedef enum {
    RESULT_ACCEPTED,
    RESULT_PASSING,   /* a later try may do */
    RESULT_PERMANENT, /* nothing will until someone mends something */
    RESULT_REJECTED,  /* another wording may do */
    RESULT_TOO_LARGE, /* fewer alerts or another wording may do */
} ResultKind;

/* Owns its strings. */
typedef struct {
    ResultKind kind;
    char *error; /* may still hold secrets and anything else */
    Seconds retry_after;
    char *moved_to;         /* a new name of the destination, to be tried at once */
    bool refused_recipient; /* any others are to be tried at once */
} Result;

/* A request that owns its URL and body. It begins with the notifier's `access`. */
typedef struct {
    Request request;
    char *url;
} Post;

struct Channel {
    Style style;
    size_t alerts_per_request; /* 0 if it sends none, but only words */
    bool any_reply;            /* even a web page, with a 2xx status, means success */

    /* A service on the network has `compose`, and `read_reply` if its replies need more than
     * reply_judge() knows. That one amends the result; `json` is the body, or NULL. */
    void (*compose)(const Attempt *attempt, Post *post);
    void (*read_reply)(const Reply *reply, const json_t *json, Result *result);

    /* A local one has this instead. It runs in a thread of its own. */
    Result (*send_locally)(const Attempt *attempt);
};

/* For services that need nothing but a URL. */
typedef struct {
    const char *url;
} Hook;
extern const Setting hook_settings[];

/* For the user's own server, which may ask for any sort of credentials. */
typedef struct {
    const char *url, *token, *user, *password;
    const char *const *headers;
} Endpoint;
extern const Setting endpoint_settings[];

extern const char *const http_schemes[];
#define SETTING_HTTP_URL(Struct, ...)                                                              \
    SETTING(Struct, url, SETTING_SECRET_URL, .choices = http_schemes, __VA_ARGS__)

/* Sends to `base`, with `path` (unless it ends so already) and `query` added; both may be NULL. */
void post_to(Post *post, const char *base, const char *path, const char *query);
void post_to_endpoint(Post *post, const Endpoint *endpoint, const char *path);
void post_json(Post *post, json_t *body); /* takes the body */
void post_text(Post *post, char *body);   /* likewise */
void post_clear(Post *post);

/* Notes a wait that a reply's body asks for, unless its header asked for a longer one. */
void result_wait(Result *result, double seconds);

/* {"text": heading, "attachments": [body in colour]}, as Slack's imitators take it. */
json_t *json_with_attachment(const Attempt *attempt);
json_t *json_colour(Severity severity); /* "#rrggbb" */

/* A list with what `make` gives for each link; NULL if there are none. */
json_t *json_links(const Links *links, json_t *(*make)(const Link *link));

/* Where a tap on the message should lead; or NULL. */
const char *first_url(const Links *links);

/* What `webhook` posts. */
json_t *webhook_json(const Attempt *attempt);
