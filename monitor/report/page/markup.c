#include "monitor/report/page/markup.h"

#include "monitor/report/terminal.h"

void html_append(GString *page, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, args);
    va_end(args);
    g_string_append(page, markup);
}

void html_moment(GString *page, Time time, GTimeZone *zone)
{
    html_append(page, "<time datetime=%s>%s</time>", time_iso(time).text,
                time_local(time, zone).text);
}

Mark mark_of_state(SlotState state)
{
    return (Mark){state_names[state], state_symbol(state)};
}

Mark mark_of_warning(Kind kind)
{
    return (Mark){kind_names[kind], kind == KIND_RETRIES ? "R" : "U"};
}

Mark mark_of_slot(const Slot *slot)
{
    SlotState state = slot->verdict.state;
    if (state <= SLOT_OK && slot_has_problem(slot, KIND_UNUSUAL))
        return mark_of_warning(KIND_UNUSUAL);
    if (state <= SLOT_OK && slot_has_problem(slot, KIND_RETRIES))
        return mark_of_warning(KIND_RETRIES);
    return mark_of_state(state);
}

void html_mark(GString *page, Mark mark)
{
    g_string_append_printf(page, "<span class='state %s'><i aria-hidden=true>%s</i>%s</span>",
                           mark.name, mark.symbol, mark.name);
}

void html_badge(GString *page, Kind kind)
{
    g_string_append_printf(page, "<b class='badge %s'>%s</b>", kind_names[kind], kind_names[kind]);
}
