/* Follows redirects, since libcurl's own following would carry headers such as PRIVATE-TOKEN to
 * any host. Private to base/transfer*.c. */
#pragma once

#include "base/transfer.h"

/* Points a request that owns its URL at `location`, or returns why not. If that is at another
 * origin, the request loses its credentials and `left_origin` is set. */
const char *request_redirect(Request *request, const char *location, bool *left_origin);
