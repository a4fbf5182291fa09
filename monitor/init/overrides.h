/* What the user fixed with --set KEY=VALUE, which outweighs any guess. */
#pragma once

#include "monitor/init/draft.h"

/* Guesses with no reason, by where they belong. */
typedef struct {
    GPtrArray *top, *job, *probes[PROBE_KIND_COUNT];
    GPtrArray *access; /* credentials that name no probe: for the first source's host */
} Overrides;

/* A key is a setting of the job or the config, PROBE.KEY, or a key that only one probe has. One
 * that is given again makes a list. Clear the overrides even after an error. */
bool overrides_parse(Overrides *overrides, char *const *assignments, GError **error);
void overrides_clear(Overrides *overrides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Overrides, overrides_clear)

/* Copies each of `chosen_kind` into `guesses`, in the place of any guess about the same key. */
void overrides_apply(const GPtrArray *chosen_kind, GPtrArray *guesses);

/* A URL as it is, or a local path made absolute, since the config may be saved anywhere. */
char *location_of(const char *source);
