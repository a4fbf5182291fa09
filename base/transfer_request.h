/* The loop's own copy of a request. Private to base/transfer*.c. */
#pragma once

#include "base/transfer.h"

Request request_copy(const Request *request);
void request_clear(Request *request);

/* Points a copy at `location`, or returns why not. If that is at another origin, it loses its
 * credentials and `left_origin` is set: libcurl's own following would carry headers such as
 * PRIVATE-TOKEN to any host. */
const char *request_redirect(Request *request, const char *location, bool *left_origin);
