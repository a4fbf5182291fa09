/* Settings in the making, and their text. */
#pragma once

#include "base/spelling.h"
#include "monitor/config/config.h"
#include "monitor/init/words.h"

/* Where a setting stands: in the probe with that ProbeKindId, or in one of these. */
enum {
    IN_JOB = PROBE_KIND_COUNT,
    IN_TOP,
    IN_ACCESS, /* credentials that name no probe: for the first source's host */
    IN_ANY,
};

typedef struct {
    int group;
    const char *key;
    const char *value;  /* a list, or one item; NULL leaves only the reason, as a comment */
    const char *reason; /* a sentence, which may quote the agent; or NULL */
} Guess;

/* An array of Guess: one job, or a part of one. */
typedef GArray Guesses;

Guesses *guesses_new();
Guesses *guesses_copy(const Guesses *guesses);

/* Takes the place of any guess about the same key. */
void guesses_set(Guesses *guesses, int group, const char *key, const char *value,
                 const char *reason);
const char *guesses_get(const Guesses *guesses, int group, const char *key);
bool guesses_has(const Guesses *guesses, int group);
void guesses_drop(Guesses *guesses, int group);

/* Sets those of `other`'s guesses that stand in `group`. */
void guesses_take(Guesses *guesses, const Guesses *other, int group);

/* The setting that a key names, perhaps as KEY_file or KEY_env; or NULL. Every other name in the
 * group is offered to `spelling`, unless that is NULL. */
const Setting *guesses_setting(int group, const char *key, Spelling *spelling);

/* For noshow's own use, with the secrets. `top` holds the settings outside the jobs. */
Config *guessed_config(Guesses *const *jobs, size_t count, const Guesses *top, GError **error);

/* For the user: valid whatever the guesses hold, with the reasons as comments. Each secret gives
 * way to a file whose name begins with `secrets`. Call guessed_config() first, which learns them.
 * With no `top`, only the items of the list of jobs are written. */
char *guessed_text(Guesses *const *jobs, size_t count, const Guesses *top, const char *secrets);
