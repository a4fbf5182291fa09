/* What the user fixed with --set KEY=VALUE, which outweighs any guess. */
#pragma once

#include "monitor/init/guesses.h"

/* A key is a setting of the job or the config, PROBE.KEY, or a key that only one probe has. One
 * that is given again makes a list. */
Guesses *overrides_parse(char *const *assignments, GError **error);

/* A remote place as it is, or a local path made absolute, since the config may be
 * saved anywhere. */
const char *location_of(const char *source);
