/* Logs of plain lines or Markdown, and the lines of any other log that are not its records. */
#pragma once

#include "probes/readers/outline.h"

/* Steps over a line. False for one that is blank, a fence, a comment or a template. */
bool text_take_line(Outline *outline, Line *line);

/* Reads a line that has been taken as plain text. */
void text_add_line(Outline *outline, Line *line);

/* Appends text without the markup around it, and with `joint` before it unless it is the first. */
void text_quote(GString *quote, const char *joint, Slice piece);
