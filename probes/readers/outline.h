/* Decides, from the lines around it, whether a line with a time opens an entry or belongs to one.
 */
#pragma once

#include "probes/readers/entry.h"
#include "probes/readers/opening.h"
#include "probes/readers/timestamp.h"

#define MOST_ENTRIES 4000000

/* A dated heading, or a line that is only a date, and how far it holds. */
typedef struct {
    int level; /* 0 if there is none */
    Stamp stamp;
    guint index; /* of its entry */
} Section;

/* Starts zeroed, but for the first three. */
typedef struct {
    Log *log;
    TimeContext context;
    Stamp name_day; /* from the file's name */

    Section day, run; /* the one with a date alone, and the one with a time of day */
    bool fenced;
    uint32_t header;  /* as in Entry */
    uint32_t heading; /* 1 + the place of an undated heading that has no entry yet */
    int heading_level;

    bool is_open; /* the last entry takes the lines that follow */
    Opening opened_by;
    unsigned labels; /* the times that its labels have stated, a bit for each TimeRole */

    bool orders_shown[3];  /* by DateOrder */
    GError *lacking_order; /* a date has been passed over for want of its order */
} Outline;

typedef struct {
    uint32_t place;
    Slice text; /* as visible */
    Opening opening;
    bool is_row; /* of a table with a time column */
    bool forced; /* the `entry` pattern says that it opens one */
} Line;

/* Returns the entry that the line opens, which lasts until the next call; or NULL. */
Entry *outline_add(Outline *outline, const Line *line);

/* Ends the open entry, if any, before that place. */
void outline_close(Outline *outline, uint32_t place);

/* TIME_NONE if the stamp is not clear, which the outline remembers as an error. */
Time outline_resolve(Outline *outline, const Stamp *stamp);
