#pragma once

#include <stddef.h>

/* The statements that take a database from each format to the next, starting from an empty file.
 * One that has been released never changes: a new format is a new step. They may call redact(). */
extern const char *const schema_steps[];
extern const int schema_version;
