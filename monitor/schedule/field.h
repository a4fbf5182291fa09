/* What the two syntaxes share: a field is a list of terms such as 5, 9-17 or 0..30/10. */
#pragma once

#include "monitor/schedule/calendar.h"

typedef struct {
    const char *noun;
    int least, most;
    const char *const *names; /* of 1, 2, …; each may be cut to three letters */
} Field;

typedef struct {
    int first, last, step;
    bool has_last, has_step;
} Term;

extern const char *const month_names[], *const weekday_names[];
extern const Field minute_field, hour_field, day_field;

/* Reads FIRST[MARK LAST][/STEP], overwriting `text`. Bounds are left to term_check(). */
bool term_parse(Term *term, char *text, const char *range_mark, const Field *field, GError **error);

bool term_check(const Term *term, const Field *field, GError **error);

/* Adds a checked term's values, less `origin`, to as many sets as they reach. A step with no last
 * value runs to the end of the field. */
void term_add(const Term *term, const Field *field, Set *sets, int origin);
