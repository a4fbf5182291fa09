/* Standard output, which under systemd is the journal. */
#include <errno.h>
#include <stdio.h>

#include "notifiers/channel.h"

static Result send_locally(const Attempt *attempt)
{
    if (puts(attempt->draft->text) != EOF && fflush(stdout) == 0)
        return (Result){RESULT_ACCEPTED};
    return (Result){RESULT_PASSING,
                    g_strconcat("cannot write to standard output: ", g_strerror(errno), nullptr)};
}

static const Channel channel = {
    .style = {.limit = SIZE_MAX},
    .send_locally = send_locally,
};

static const Setting no_settings[] = {{}};
static const NotifierKind kind = {.name = "stdout", .settings = no_settings, .channel = &channel};

const Notifier stdout_notifier = {.kind = &kind, .name = "stdout"};
