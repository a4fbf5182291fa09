/* Where a job or a row lies on the page. An anchor depends on nothing but the name and the time, so
 * a link keeps its meaning. It needs no escaping in a URL or in HTML. */
#pragma once

#include "base/times.h"

/* "job.shop", or "slot.shop.20261001T150800Z" if `slot` is not TIME_NONE. Free the result. */
char *page_anchor(const char *job, Time slot);
