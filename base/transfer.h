/* The one libcurl multi loop. All network I/O (HTTP, sftp, SMTP) goes through it. */
#pragma once

#include <poll.h>

#include "base/times.h"

constexpr Seconds TRANSFER_TIMEOUT = 20;
constexpr int64_t MEGABYTE = (int64_t)1 << 20;

/* How to reach and be let into a server. */
typedef struct {
    const char *user, *password;
    const char *token;          /* sent as "Authorization: Bearer" */
    const char *const *headers; /* "Name: value" */
    const char *ca_file;
    const char *key_file, *known_hosts; /* sftp */
    Seconds timeout;                    /* of one transfer, once it has begun; 0 for the default */
} Access;

/* What of it may go to another origin: nothing that lets anyone in. */
Access access_anonymous(const Access *access);

/* transfer_start() copies it, except what `access` points to, which must outlive the transfer. */
typedef struct {
    const char *url;
    Access access;
    const char *method;         /* NULL for GET, or for POST if there is a body */
    const char *const *headers; /* besides those of `access` */
    GBytes *body;
    uint64_t offset;       /* of the first byte wanted; an HTTP server may send all the same */
    bool without_body;     /* over sftp: only the file's size and time are wanted */
    size_t max_size;       /* of the reply's body, as received and as inflated; 0 for 1 MB */
    bool follow_redirects; /* credentials never follow to another origin or to plain http */
    bool continues;        /* goes first in its host's queue, so that work once begun ends soon */
    bool http_1_1;         /* even if the server offers HTTP/2 */

    /* SMTP, where the body is the whole mail. */
    const char *mail_from;
    const char *const *mail_to;
    bool skips_refused; /* the mail goes to those of `mail_to` that the server takes */
    bool require_tls;
} Request;

/* Valid only during the callback. */
typedef struct {
    const char *error; /* why no whole reply came, without the URL; NULL if one did */
    long status;       /* HTTP's, or SMTP's last code, which may stand beside an error */
    const char *body;  /* followed by a NUL */
    size_t size;
    const char *url;      /* after redirects */
    const char *headers;  /* for reply_header(): lines that each end in a NUL, then an empty one */
    Time date;            /* of the server, or TIME_NONE */
    Time modified;        /* of the file, or TIME_NONE */
    uint64_t stated_size; /* of the body as it is sent, or 0 */
    Seconds age, retry_after; /* 0 if not stated */
    bool left_origin;         /* a redirect led elsewhere, and the credentials stayed behind */
    bool absent;              /* the error is that sftp found no such file */
    bool denied;              /* the error is that sftp may not read the file */
    bool past_end;            /* the error is that `offset` lies past the end of an sftp file */
    bool too_large;           /* the error is that the body exceeds `max_size` */
    bool out_of_time;         /* the error is that the loop's budget was spent */
} Reply;

/* The value of the first header of this name, in any letter case; or NULL. */
const char *reply_header(const Reply *reply, const char *name);

typedef struct TransferLoop TransferLoop;
typedef void (*ReplyHandler)(const Reply *reply, void *context);

/* Cheap: libcurl is initialised by the first transfer. */
TransferLoop *transfer_loop_new();
void transfer_loop_free(TransferLoop *loop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TransferLoop, transfer_loop_free)

/* Queues a request. Transfers begin in this order, as connections to their host come free.
 * The handler is called exactly once, from transfer_loop_run(), and may start further ones.
 * A redirect that is followed keeps the method and the body. An sftp URL that ends in a slash
 * gives the names in that folder, one a line. */
void transfer_start(TransferLoop *loop, const Request *request, ReplyHandler handler,
                    void *context);

constexpr int MOST_WATCHED = 3;

typedef enum {
    WATCH_READY,       /* one of the descriptors is, or its other end has been closed */
    WATCH_TIMED_OUT,   /* its own timeout has passed */
    WATCH_OUT_OF_TIME, /* the loop's budget was spent */
} WatchResult;

typedef void (*WatchHandler)(WatchResult result, void *context);

/* Waits on up to MOST_WATCHED descriptors, each for POLLIN or POLLOUT; a negative one is passed
 * over. The handler is called exactly once, from transfer_loop_run(). It may watch again, unless
 * the budget was spent. */
void transfer_watch(TransferLoop *loop, const struct pollfd *descriptors, unsigned count,
                    Seconds timeout, WatchHandler handler, void *context);

/* Returns when every transfer and watch has been handled. Those left when `budget` is
 * spent fail. */
void transfer_loop_run(TransferLoop *loop, Seconds budget);
