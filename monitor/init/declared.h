/* Schedules that a repository's own files state: GitHub workflows, crontab lines, systemd timers.
 */
#pragma once

#include "monitor/init/series.h"

#define USUAL_ZONE_COUNT 18

typedef struct {
    char *path;
    char *name;      /* of the workflow, timer or script; or NULL */
    GStrv lines;     /* valid expressions */
    GTimeZone *zone; /* NULL if it is that of a host which the file does not name */
} Declared;

GPtrArray *declared_list_new(void);

/* Where a host whose zone is not stated may be. The first is `given`, or UTC if that is NULL. */
GTimeZone *usual_zone(size_t index, GTimeZone *given);

/* Up to `most` of the paths, borrowed: those likeliest to tell how the agent is run. */
GPtrArray *declared_choose_files(const GPtrArray *paths, guint most);

/* Adds what a file states. `text` is valid UTF-8. */
void declared_read(GPtrArray *list, const char *path, const char *text);

/* The schedule that the runs keep best, or NULL if none fits. `zone` holds the user's zone or
 * NULL, and gets the one in which the schedule fits. */
const Declared *declared_choose(const GPtrArray *list, Times runs, GTimeZone **zone);
