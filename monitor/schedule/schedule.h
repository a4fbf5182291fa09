/* When a job is due: cron lines (Debian cron's rules) and OnCalendar expressions (systemd's). */
#pragma once

#include "base/times.h"

typedef struct Schedule Schedule;

/* `zone` serves the expressions that name none. */
Schedule *schedule_new(GTimeZone *zone);
void schedule_free(Schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)

/* Adds an expression; the schedule fires whenever any of them does. One that never fires is an
 * error, which like all the others quotes it. */
bool schedule_add(Schedule *schedule, const char *expression, GError **error);

/* The first slot strictly after `time`, or NEVER. */
Time schedule_next(const Schedule *schedule, Time time);

/* The last slot at or before `time`, or TIME_NONE. */
Time schedule_previous(const Schedule *schedule, Time time);

/* In words: "at 07:08 and 11:08, Monday to Friday". Free the result. */
char *schedule_describe(const Schedule *schedule);
