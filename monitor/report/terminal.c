#include "monitor/report/terminal.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"

static bool is_capable(FILE *out)
{
    return isatty(fileno(out)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static bool takes_colour(FILE *out)
{
    static FILE *asked;
    static bool answer;
    if (out != asked) {
        const char *no_colour = g_getenv("NO_COLOR");
        answer = is_capable(out) && !(no_colour && *no_colour);
        asked = out;
    }
    return answer;
}

void terminal_append(GString *line, FILE *out, Colour colour, const char *text)
{
    static const char *const codes[] = {
        [COLOUR_FAINT] = "2",   [COLOUR_BOLD] = "1", [COLOUR_GREEN] = "32",
        [COLOUR_YELLOW] = "33", [COLOUR_RED] = "31", [COLOUR_BLUE] = "34",
    };
    if (colour && takes_colour(out))
        g_string_append_printf(line, "\033[%sm%s\033[0m", codes[colour], text);
    else
        g_string_append(line, text);
}

size_t terminal_width(const char *text)
{
    size_t width = 0;
    for (const char *at = text, *end = text + strlen(text); at < end;) {
        if (g_ascii_isprint(*at)) {
            width++;
            at++;
            continue;
        }
        size_t escape = text_escape_length(at, end);
        gunichar character = g_utf8_get_char(at);
        if (!escape && !g_unichar_iszerowidth(character))
            width += g_unichar_iswide(character) ? 2 : 1;
        at = escape ? at + escape : g_utf8_next_char(at);
    }
    return width;
}

static const struct {
    const char *symbol;
    Colour colour;
} looks[SLOT_STATE_COUNT] = {
    [SLOT_PENDING] = {"·", COLOUR_FAINT},  [SLOT_RUNNING] = {">", COLOUR_BLUE},
    [SLOT_OK] = {"✓", COLOUR_GREEN},       [SLOT_LATE] = {"~", COLOUR_YELLOW},
    [SLOT_UNKNOWN] = {"?", COLOUR_YELLOW}, [SLOT_PAUSED] = {"-", COLOUR_FAINT},
    [SLOT_STOPPED] = {"=", COLOUR_BLUE},   [SLOT_MISSING] = {"M", COLOUR_RED},
    [SLOT_PARTIAL] = {"P", COLOUR_YELLOW}, [SLOT_FAILED] = {"F", COLOUR_RED},
    [SLOT_STUCK] = {"S", COLOUR_RED},      [SLOT_LOOPING] = {"L", COLOUR_RED},
};

Colour state_colour(SlotState state)
{
    return looks[state].colour;
}

const char *state_symbol(SlotState state)
{
    return looks[state].symbol;
}

char *terminal_strip(FILE *out, const GPtrArray *slots)
{
    GString *strip = g_string_new(nullptr);
    for (guint i = 0; i < slots->len; i++) {
        SlotState state = ((const Slot *)slots->pdata[i])->verdict.state;
        terminal_append(strip, out, state_colour(state), state_symbol(state));
    }
    return g_string_free(strip, FALSE);
}

struct Progress {
    const char *activity;
    GAsyncQueue *stop;
    GThread *thread;
};

static void *count_seconds(void *context)
{
    const Progress *progress = context;
    int seconds = 0;
    while (!g_async_queue_timeout_pop(progress->stop, G_USEC_PER_SEC))
        fprintf(stderr, "\r%s… %d s", progress->activity, ++seconds);
    if (seconds)
        fputs("\r\033[K", stderr);
    return nullptr;
}

Progress *progress_start(const char *activity)
{
    if (!is_capable(stderr))
        return nullptr;
    Progress *progress = g_new(Progress, 1);
    *progress = (Progress){activity, g_async_queue_new()};
    progress->thread = g_thread_new("progress", count_seconds, progress);
    return progress;
}

void progress_stop(Progress *progress)
{
    if (!progress)
        return;
    g_async_queue_push(progress->stop, progress);
    g_thread_join(progress->thread);
    g_async_queue_unref(progress->stop);
    g_free(progress);
}
