/* Posts what the judge has found to say of one job. */
#pragma once

#include "monitor/alerts/post.h"
#include "monitor/history/assessment.h"

/* Also tells a notifier that has been added of the open incidents that it takes. The window's rows
 * have been saved; the caller saves its incidents. */
void notices_post(const AlertContext *alerting, Window *window, const Assessment *assessment,
                  const GArray *notices);
