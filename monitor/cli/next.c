#include "base/zone.h"
#include "monitor/cli/cli.h"

constexpr int MOST_SLOTS = 1000000;

static char *zone_name;
static int count = 5;

static const GOptionEntry options[] = {
    {"timezone", 0, 0, G_OPTION_ARG_FILENAME, &zone_name, "The schedule's zone (default UTC)",
     "ZONE"},
    {"count", 0, 0, G_OPTION_ARG_INT, &count, "How many slots (default 5)", "N"},
    {},
};

static void print_slot(const Invocation *invocation, GTimeZone *zone, Time slot, bool is_first)
{
    if (invocation->format == FORMAT_JSON)
        printf("%s\"%s\"", is_first ? "" : ", ", time_iso(slot).text);
    else if (invocation->format == FORMAT_CSV)
        puts(time_iso(slot).text);
    else
        printf("%s  %s\n", time_format(slot, zone, "%a %Y-%m-%d %H:%M:%S %Z").text,
               time_ago(slot, invocation->now).text);
}

static bool run(Invocation *invocation, GError **error)
{
    if (count < 1 || count > MOST_SLOTS)
        return fail_usage(error, "--count must be between 1 and %d", MOST_SLOTS);
    GTimeZone *zone = zone_find(zone_name ? zone_name : "UTC", error);
    g_autoptr(Schedule) schedule = zone ? schedule_new(zone) : nullptr;
    for (char **expression = invocation->arguments; *expression; expression++)
        if (!schedule || !schedule_add(schedule, *expression, error))
            return false;

    g_autofree char *words = schedule_describe(schedule);
    if (invocation->format == FORMAT_TEXT)
        puts(words);
    else
        fputs(invocation->format == FORMAT_JSON ? "[" : "slot\n", stdout);
    Time slot = invocation->now;
    for (int i = 0; i < count && (slot = schedule_next(schedule, slot)) < NEVER; i++)
        print_slot(invocation, zone, slot, i == 0);
    fputs(invocation->format == FORMAT_JSON ? "]\n" : "", stdout);
    return true;
}

const Command next_command = {
    .name = "next",
    .usage = "'EXPRESSION'... [--timezone ZONE] [--count N]",
    .summary = "Show when a cron or OnCalendar schedule fires",
    .options = options,
    .is_listing = true,
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .run = run,
};
