/* Decides, from the lines around it, whether a line with a time opens an entry or belongs
 * to one. */
#pragma once

#include "probes/readers/entry.h"
#include "probes/readers/opening.h"
#include "probes/readers/timestamp.h"

constexpr int MOST_ENTRIES = 4000000;

/* A dated heading, or a line that is only a date, and how far it holds. */
typedef struct {
    int level; /* 0 if there is none */
    Stamp stamp;
    guint index; /* of its entry */
} Section;

/* Starts zeroed, but for the first five. */
struct Outline {
    Log *log;
    Slice rest; /* of the log's text */
    TimeContext context;
    Stamp name_day;   /* from the file's name */
    uint32_t columns; /* as in Entry, until the next table */

    bool needs_whole;  /* it cannot be read from its middle: a JSON list, or an open quote */
    bool titled;       /* by a heading, so that sentences are taken for instructions */
    bool in_template;  /* a cue such as "## Format" has announced a specimen of an entry */
    bool template_due; /* and its fenced block has yet to come */
    Slice unread;      /* the first line that is no entry, title or instruction */
    guint undated;     /* headings with a time of day and no date */
    uint32_t opener;   /* 1 + the place of a line that `entry` matched, and that has no time */

    Section day, run; /* the one with a date alone, and the one with a time of day */
    bool fenced;

    uint32_t heading; /* 1 + the place of an undated heading that has no entry yet */
    int heading_level;

    bool is_open;  /* the last entry takes the lines that follow */
    bool has_body; /* and has taken one */
    Opening opened_by;
    unsigned labels; /* the times that its labels have stated, a bit for each TimeRole */

    bool orders_shown[3];  /* by DateOrder */
    GError *lacking_order; /* a date has been passed over for want of its order */
};

typedef struct {
    uint32_t place;
    Slice text; /* as visible */
    Opening opening;
    bool is_record; /* a table's row or a JSON object */
    bool forced;    /* the `entry` pattern says that it opens one */
} Line;

/* Returns the entry that the line opens, which lasts until the next call; or NULL. */
Entry *outline_add(Outline *outline, Line *line);

/* A row or an object leads with its time, wherever that stands in it. */
Entry *outline_add_record(Outline *outline, Line *line, const Facts *facts);

/* Ends the open entry, if any, before that place. */
void outline_close(Outline *outline, uint32_t place);
