#include "monitor/alerts/alarm.h"
#include "base/text.h"
#include "monitor/cli/cli.h"
#include "monitor/config/file.h"

/* systemd describes the failure to an OnFailure= unit in its environment. */
static char *describe_failure(const char *result, const char *status)
{
    if (g_strcmp0(result, "timeout") == 0)
        return g_strdup("a tick did not finish in time");
    if (!result)
        return g_strdup("a tick failed");
    g_autofree char *raw = g_strdup_printf("a tick failed (%s %s)", result, status ? status : "");
    return text_excerpt(raw, -1, EXCERPT_LENGTH);
}

static bool run(Invocation *invocation, GError **error)
{
    const char *result = g_getenv("MONITOR_SERVICE_RESULT"),
               *status = g_getenv("MONITOR_EXIT_STATUS");
    /* A tick that exits with 2 or 3 has said all that it could. */
    if (!g_strcmp0(result, "exit-code") && (!g_strcmp0(status, "2") || !g_strcmp0(status, "3")))
        return true;

    g_autofree char *good_text = nullptr, *breakage = nullptr;
    invocation->config =
        config_load_or_last_good(invocation->config_path, &good_text, &breakage, error);
    if (!invocation->config || !cli_become_owner(invocation->config->database, error))
        return false;

    g_autofree char *problem = describe_failure(result, status);
    g_autoptr(GPtrArray) complaints = g_ptr_array_new_with_free_func(g_free);
    alarm_raise(
        invocation->config, problem,
        "While ticks fail, no job is watched; this is repeated hourly.\nMore: journalctl -u noshow",
        invocation->now, complaints);
    cli_complain_of_each(complaints);
    invocation->status = complaints->len ? EXIT_TROUBLE : EXIT_FINE;
    return true;
}

const Command alarm_command = {
    .name = "alarm",
    .usage = "",
    .summary = "Tell every channel that a tick crashed (systemd runs this)",
    .run = run,
};
