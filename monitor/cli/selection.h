/* The jobs, the time and the states that `slots`, `missed` and `runs` are asked about. */
#pragma once

#include "monitor/cli/cli.h"
#include "monitor/judge/window.h"

extern const GOptionEntry selection_options[];

typedef struct {
    Invocation *invocation;
    unsigned states; /* a bit for each; --state takes their place */

    /* Why an empty listing may not be good news. */
    Time last_tick;
    guint unreadable; /* jobs with a probe that is failing */
} Selection;

/* Calls `collect` for each job, with its window as of now. */
typedef void (*Collector)(const Selection *selection, const Window *window, Span span,
                          void *listing);
bool selection_collect(Selection *selection, Collector collect, void *listing, GError **error);

/* After the listing: prints `if_empty`, unless that is NULL, and any doubts. */
void selection_conclude(const Selection *selection, const char *if_empty);
