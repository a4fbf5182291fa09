/* What every layer needs beside jansson itself. */
#pragma once

#include <jansson.h>

#include "base/times.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* UTC text, or null for TIME_NONE and NEVER. */
json_t *json_time(Time time);
