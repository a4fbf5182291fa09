/* Errors are GErrors whose message is fit to show a person. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define NOSHOW_ERROR noshow_error_quark()
GQuark noshow_error_quark(void);

typedef enum {
    ERROR_FAILED,  /* something could not be done or read */
    ERROR_USAGE,   /* the command line or the config is wrong */
    ERROR_CORRUPT, /* the database is damaged */
} ErrorCode;

/* Each sets the error and returns false, so that a function can `return fail(…)`. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
