/* Colour and width on a terminal. */
#pragma once

#include <stdio.h>

#include "monitor/judge/window.h"

typedef enum {
    COLOUR_NONE,
    COLOUR_FAINT,
    COLOUR_BOLD,
    COLOUR_GREEN,
    COLOUR_YELLOW,
    COLOUR_RED,
    COLOUR_BLUE,
} Colour;

/* Plain, unless `out` is a terminal and NO_COLOR is unset. */
void terminal_append(GString *line, FILE *out, Colour colour, const char *text);

/* In columns, not counting escape sequences. */
size_t terminal_width(const char *text);

Colour state_colour(SlotState state);

/* One character, which tells the states apart without colour. */
const char *state_symbol(SlotState state);

/* A symbol for each row. Free the result. */
char *terminal_strip(FILE *out, const GPtrArray *slots);

/* Counts the seconds on standard error, if that is a terminal, once a second has passed. */
typedef struct Progress Progress;
Progress *progress_start(const char *activity);
void progress_stop(Progress *progress);
