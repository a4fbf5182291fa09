/* The file descriptors that the loop waits on beside its transfers. Private to base/transfer*.c. */
#pragma once

#include <curl/curl.h>

#include "base/transfer.h"

typedef struct {
    GList link;
    struct pollfd descriptors[MOST_WATCHED];
    unsigned count;
    int64_t expires; /* by the loop's clock */
    WatchHandler handler;
    void *context;
} Watch;

/* Free it with g_free(). */
Watch *watch_new(const struct pollfd *descriptors, unsigned count, WatchHandler handler,
                 void *context);

/* libcurl wakes for a hang-up but does not report it, so the kernel is asked again. */
bool watch_is_ready(Watch *watch);

/* As curl_multi_poll(), for the transfers and a queue of Watch. */
void watches_await(const GQueue *watches, CURLM *multi, int milliseconds);
