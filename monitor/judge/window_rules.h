/* Why a tick need judge only the last few rows, however long the history.
 *
 * Each row has a *reach*: evidence about any later time cannot change it. Its Carry holds the
 * greatest reach of all rows up to it, and all else that later rows depend on. A window always ends
 * at the present, and has two parts:
 *
 *     final … | context, from `loaded_from` | judged again, from `judged_from` | now
 *
 * The judged part goes back until the rows before it do not reach the earliest news. The context
 * goes back until the rows before it do not reach the judged part, so that each sighting there
 * finds its run. Only a log's closing entry can go further, to `Carry.open_start`, and that widens
 * the window on demand.
 *
 * A job's clocks never cross: final_before <= horizon <= begin. */
#pragma once

#include "monitor/judge/run.h"

/* The latest time at which a stuck run that `alert_after` holds back is told. */
Time window_stuck_told_by(const Job *job, const Slot *slot);

/* Hands a judged row on: its reach, its open start and its streak. `row` is NULL for a silence. */
void window_carry_on(Carry *carry, const Window *window, const Slot *slot, const Row *row,
                     Time waits_until);

/* Walks stored rows from the newest back, to find where the two parts begin. */
typedef struct {
    Time threshold;   /* starts as the time of the earliest news */
    Time time, opens; /* of the earliest row so far */
    bool anchored;    /* that row holds the threshold */
    bool in_context;
} WindowWalk;

/* Returns whether the window needs the row. Sets `judged_from` and `before` on the way. */
bool window_walk(WindowWalk *walk, Window *window, const Slot *row);

/* The first row that can still change, or else the newest. There is none if the count
 * is returned. */
guint window_first_needed(const Window *window, Time now);

/* Whether a window that has just been judged keeps these rules. The tests ask after every step. */
bool window_check(const Window *window, Time now, GError **error);
