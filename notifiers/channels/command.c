/* The user's own program, with the message on its standard input. */
#include <string.h>
#include <sys/wait.h>
#include <sysexits.h>

#include "base/error.h"
#include "notifiers/channel.h"
#include "notifiers/process.h"

typedef struct {
    const char *const *command;
    const char *format;
} Options;

static const char *const formats[] = {"text", "json", nullptr};

static const Setting settings[] = {
    SETTING(Options, command, SETTING_TEXTS, .required = true),
    SETTING(Options, format, SETTING_TEXT, .choices = formats, .preset = "text"),
    {},
};

static bool check(const Notifier *notifier, GError **error)
{
    const char *const *command = ((const Options *)notifier->options)->command;
    if (!command[0] || !*command[0])
        return fail_usage(error, "command must name a program");
    if (!command[1] && strchr(command[0], ' ') && !g_file_test(command[0], G_FILE_TEST_EXISTS))
        return fail_usage(error, "command is run without a shell, so give each argument by "
                                 "itself: [\"program\", \"argument\"]");
    /* Else it would depend on the folder that noshow happens to be started in. */
    if (strchr(command[0], '/') && !g_path_is_absolute(command[0]))
        return fail_usage(error, "command must begin with an absolute path or a name in $PATH");
    return true;
}

static char *input_for(const Attempt *attempt)
{
    const Options *options = attempt->notifier->options;
    if (strcmp(options->format, "text") == 0)
        return g_strconcat(attempt->draft->text, "\n", nullptr);
    g_autoptr(json_t) json = webhook_json(attempt);
    g_autofree char *line = json_dumps(json, JSON_COMPACT);
    return g_strconcat(line, "\n", nullptr);
}

static char **environment_for(const Attempt *attempt)
{
    const Message *message = attempt->message;
    const Item *item = message->item_count == 1 ? message->items : &(Item){};
    const char *const variables[][2] = {
        {"NOSHOW_SEVERITY", severity_name(message->severity)},
        {"NOSHOW_LINK", item->link ? item->link : ""},
        {"NOSHOW_PAGE_LINK", item->page_link ? item->page_link : ""},
    };
    char **environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        environment = g_environ_setenv(environment, variables[i][0], variables[i][1], TRUE);
    return environment;
}

static Result judge(const ProcessEnd *end, Seconds limit)
{
    int status = WIFEXITED(end->wait_status) ? WEXITSTATUS(end->wait_status) : -1;
    if (status == 0)
        return (Result){RESULT_ACCEPTED};

    GString *error = g_string_new("the command ");
    if (end->timed_out)
        g_string_append_printf(error, "was killed after %s", duration_text(limit).text);
    else if (status < 0)
        g_string_append_printf(error, "was killed by signal %d", WTERMSIG(end->wait_status));
    else
        g_string_append_printf(error, "exited with status %d", status);
    const char *output = g_strchomp(end->output->str), *last_break = strrchr(output, '\n');
    if (*output)
        g_string_append_printf(error, ": %s", last_break ? last_break + 1 : output);
    return (Result){status == EX_DATAERR ? RESULT_REJECTED : RESULT_PASSING,
                    g_string_free(error, FALSE)};
}

static Result send_locally(const Attempt *attempt)
{
    const Options *options = attempt->notifier->options;
    Seconds timeout = attempt->notifier->access.timeout;
    Seconds limit = MAX(1, MIN(timeout ? timeout : NEVER, attempt->time_left));
    g_autofree char *input = input_for(attempt);
    g_auto(GStrv) environment = environment_for(attempt);
    g_autoptr(GError) error = nullptr;
    ProcessEnd end;
    if (!process_run(options->command, environment, input, limit, &end, &error)) {
        bool unusable = error->domain == G_SPAWN_ERROR && error->code != G_SPAWN_ERROR_FORK;
        /* GLib's own wording has quotation marks that the C locale turns into "?". */
        const char *reason = unusable ? strrchr(error->message, '(') : nullptr;
        return (Result){unusable ? RESULT_PERMANENT : RESULT_PASSING,
                        g_strdup_printf("cannot start %s %s", options->command[0],
                                        reason ? reason : error->message)};
    }
    Result result = judge(&end, limit);
    g_string_free(end.output, TRUE);
    return result;
}

static const Channel channel = {
    /* The program may well pass the text on to a chat service. */
    .style = {.limit = 64000, .escapes = ESCAPE_PINGS},
    .send_locally = send_locally,
};

const NotifierKind command_kind = {
    .name = "command",
    .settings = settings,
    .options_size = sizeof(Options),
    .check = check,
    .channel = &channel,
};
