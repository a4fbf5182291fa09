/* A place that is read once for all the tasks that share its URL and credentials. */
#pragma once

#include "probes/sources/task.h"

typedef struct {
    uint64_t identity;
    const char *url;
    Access access; /* as configured */
    PlaceType place;
    char *path;       /* of a local source, once it is started */
    int64_t max_size; /* the largest that any task allows */
    GPtrArray *tasks;

    TransferLoop *loop;
    Time now;
    bool real_clock;
    int64_t deadline; /* by g_get_monotonic_time() */
} Source;

/* The rows of source_kinds[]. */
void url_start(Source *source);
void sftp_start(Source *source);
void local_start(Source *source);
void git_local_start(Source *source);
void forge_start(Source *source);

void source_fail(Source *source, const char *why);
bool source_is_overdue(const Source *source);

/* What to send: a token that has a user is a password. */
Access source_access(const Source *source);

/* The last moment of which a reply proves anything. */
Time source_covered_until(const Source *source, const Reply *reply);

/* Asks that no task of the source be read again for so long; an hour at most. */
void source_rest(const Source *source, Seconds wait);

/* For a reply whose status is not the one wanted. Obeys its Retry-After, and returns
 * "HTTP 401 Unauthorized" with what to do about it. Free the result. */
char *source_http_trouble(const Source *source, const Reply *reply);

/* Fails every task with that. */
void source_fail_http(Source *source, const Reply *reply);
