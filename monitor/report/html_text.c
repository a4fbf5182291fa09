#include "monitor/report/html_parts.h"
#include "monitor/report/terminal.h"

void html_append(GString *page, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, args);
    va_end(args);
    g_string_append(page, markup);
}

void html_state(GString *page, SlotState state)
{
    g_string_append_printf(page, "<span class='state %s'><i aria-hidden=true>%s</i>%s</span>",
                           state_names[state], state_symbol(state), state_names[state]);
}

void html_moment(GString *page, Time time, GTimeZone *zone, Time now)
{
    if (time == TIME_NONE || time >= NEVER)
        g_string_append(page, "never");
    else
        html_append(page, "%s <small>(%s)</small>", time_local(time, zone).text,
                    time_ago(time, now).text);
}
