/* Runs a program with a time limit. */
#pragma once

#include "base/times.h"

typedef struct {
    bool timed_out;
    int wait_status;
    GString *output; /* the end of what it wrote to standard output and error; the caller's */
} ProcessEnd;

/* Returns when the program itself has ended, whatever it left running; at the limit, its whole
 * process group is killed. Fails only if it could not be started. */
bool process_run(const char *const *arguments, char **environment, const char *input, Seconds limit,
                 ProcessEnd *end, GError **error);
