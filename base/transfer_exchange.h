/* One request and its reply on a libcurl easy handle. Private to base/transfer*.c. */
#pragma once

#include <curl/curl.h>

#include "base/transfer.h"

typedef struct Exchange Exchange;

/* An exchange is used again and again, since that is cheaper than a new handle. `held` counts the
 * bytes in the replies of all exchanges that share it. */
Exchange *exchange_new(size_t *held);
void exchange_free(Exchange *exchange);

/* Returns the handle, ready to be added to the loop, or NULL with the reason in `refusal`.
 * `time_left` is in microseconds. The request must last until exchange_reset(). Unless it
 * `is_assured` of room, a large reply is crowded out while the others hold too much. */
CURL *exchange_prepare(Exchange *exchange, const Request *request, int64_t time_left,
                       bool is_assured, const char **refusal);

bool exchange_was_crowded_out(const Exchange *exchange);

/* The reply, valid until exchange_reset(). */
Reply exchange_reply(Exchange *exchange, CURLcode result);

/* Where the reply redirects to, or NULL. */
const char *exchange_redirect(const Exchange *exchange);

void exchange_reset(Exchange *exchange);

bool url_is_http(const char *url);
