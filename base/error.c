#include "base/error.h"

G_DEFINE_QUARK(noshow, noshow_error)

bool fail(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(NOSHOW_ERROR, ERROR_FAILED, format, args));
    va_end(args);
    return false;
}

bool fail_usage(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(NOSHOW_ERROR, ERROR_USAGE, format, args));
    va_end(args);
    return false;
}
