/* The small pieces that every part of the page uses. */
#pragma once

#include "monitor/judge/window.h"

/* Like printf, but every argument is escaped, so that none can become markup. */
[[gnu::format(printf, 2, 3)]]
void html_append(GString *page, const char *format, ...);

/* "Sat 2 Jan 07:08 EST". The script adds "(3 h ago)", since that would not stay true in a file. */
void html_moment(GString *page, Time time, GTimeZone *zone);

/* How a slot is drawn. The name is also its class in the style sheet. */
typedef struct {
    const char *name, *symbol;
} Mark;

Mark mark_of_state(SlotState state);
/* Of `retries` or `unusual`. */
Mark mark_of_warning(Kind kind);
/* That of its state, unless that looks well and the slot has a problem all the same. */
Mark mark_of_slot(const Slot *slot);

/* The symbol and the name. */
void html_mark(GString *page, Mark mark);

/* The name of a kind of incident. */
void html_badge(GString *page, Kind kind);
