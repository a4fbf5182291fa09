/* Private to this folder: one kind of incident of one job, through one tick. incidents.c opens,
 * resolves and tells it; problems.c and blindness.c say when. */
#pragma once

#include "monitor/judge/incidents.h"

/* An incident, with what this tick adds to it. */
typedef struct {
    Incident *incident;
    const Slot *latest, *cure;
    bool is_news;   /* some of it arose after `quiet_until` */
    bool has_grown; /* so much that it is told again at once, even after `ack` */
} Episode;

typedef struct {
    Window *window;
    Kind kind;
    Time quiet_until, now;
    bool paused;
    GArray *notices;
    Episode open;
    Episode past; /* all that began and ended unseen, as one, so that downtime makes no storm */
} Tracker;

/* Takes `reason`. `slot` may be NULL. */
void tracker_open(Tracker *tracker, const Slot *slot, char *reason);

/* The problem is back, or has never gone. */
void tracker_persist(Tracker *tracker);

/* The problem is over. That resolves the open incident, unless it is flapping. */
void tracker_mend(Tracker *tracker, const Slot *cure);

void problems_follow(Tracker *tracker);
void blindness_follow(Tracker *tracker);
