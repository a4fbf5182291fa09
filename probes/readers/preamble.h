/* The parts of a log that are not entries: its title, instructions, templates and comments. */
#pragma once

#include "probes/readers/outline.h"

bool preamble_is_fence(Slice line);

/* Sets `template_due` if the line announces a specimen of an entry: "## Format", "For example:". */
void preamble_note_cue(const Line *line, bool *template_due);

/* True if `line` begins a comment or the fenced specimen that is due; steps over the rest of it. */
bool preamble_skip(Slice *text, Slice line, bool *template_due);

/* For a log with no entries: sets its error unless all of its text is preamble. */
void preamble_check_alone(Log *log);
