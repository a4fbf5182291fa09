/* Errors are GErrors whose message is fit to show a person. */
#pragma once

#include <glib.h>

#define NOSHOW_ERROR noshow_error_quark()
GQuark noshow_error_quark();

typedef enum {
    ERROR_FAILED,  /* something could not be done or read */
    ERROR_USAGE,   /* the command line or the config is wrong */
    ERROR_CORRUPT, /* the database is damaged */
} ErrorCode;

/* Each sets the error and returns false, so that a function can `return fail(…)`. */
[[gnu::format(printf, 2, 3)]]
bool fail(GError **error, const char *format, ...);
[[gnu::format(printf, 2, 3)]]
bool fail_usage(GError **error, const char *format, ...);
