#include "probes/readers/transcripts/dialect.h"

#include "probes/readers/transcripts/json_lines.h"

constexpr int FIRST_LINES = 4;

/* Cursors hold the rows' numbers, so new ones go at the end. */
static const Dialect *const dialects[] = {
    nullptr,
    &claude_session_dialect,
    &claude_stream_dialect,
    &codex_exec_dialect,
    &codex_rollout_dialect,
    &gemini_dialect,
    &openclaw_dialect,
    &opencode_dialect,
};

const Dialect *dialect_of(const json_t *event)
{
    for (size_t i = 1; i < G_N_ELEMENTS(dialects); i++)
        if (dialects[i]->is_own(event))
            return dialects[i];
    return nullptr;
}

guint8 dialect_number(const Dialect *dialect)
{
    guint8 number = 0;
    while (dialects[number] != dialect)
        number++;
    return number;
}

const Dialect *dialect_numbered(guint8 number)
{
    return number < G_N_ELEMENTS(dialects) ? dialects[number] : nullptr;
}

const char *transcript_program(Slice text)
{
    const Dialect *dialect = nullptr;
    for (int i = 0; i < FIRST_LINES && !dialect && !slice_is_empty(text); i++) {
        JsonLine line = json_line_take(&text, nullptr);
        g_autoptr(json_t) value = line.value;
        if (slice_is_empty(line.label))
            dialect = dialect_of(json_is_array(value) ? json_array_get(value, 0) : value);
    }
    return dialect ? dialect->program : nullptr;
}
