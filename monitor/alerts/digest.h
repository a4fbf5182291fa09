/* The regular summary, which is also the proof that noshow is alive. */
#pragma once

#include "monitor/alerts/post.h"

/* Posts one if its time has come. Takes the store's write lock only then; the caller commits. */
void digest_post_if_due(const AlertContext *alerting);
