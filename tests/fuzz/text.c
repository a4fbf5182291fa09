/* Times, durations, excerpts and redaction. Input: a choice of zone, and the text. */
#include "base/redact.h"
#include "fuzz.h"
#include "monitor/cli/moment.h"
#include "probes/readers/timestamp.h"

#define SECRET "Zq9-planted-secret"

static void read_times(const char *text, GTimeZone *zone)
{
    GError *error = nullptr;
    Time time, again;
    bool date_only;
    bool parsed = timestamp_parse(text, zone, FUZZ_NOW, &time, &date_only, &error);
    check_error(parsed, &error);
    if (parsed && timestamp_parse(time_iso(time).text, zone, FUZZ_NOW, &again, nullptr, nullptr))
        g_assert_cmpint(again, ==, time);

    Seconds duration;
    parsed = duration_parse(text, &duration, &error);
    check_error(parsed, &error);
    g_assert_true(!parsed || (duration >= 0 && duration < NEVER && *duration_text(duration).text));

    Span span;
    parsed = moment_parse("--since", text, zone, FUZZ_NOW, LOOK_BACK, &span, &error);
    check_error(parsed, &error);
    g_assert_true(!parsed || span.from <= span.until);
}

static void quote(const char *bytes, size_t size)
{
    g_autoptr(GString) text = g_string_new_len(bytes, (gssize)size);
    g_string_insert(text, (gssize)size / 2, SECRET);
    size_t limit = size % 2 ? EXCERPT_LENGTH : size % 32;
    g_autofree char *excerpt = text_excerpt(text->str, (gssize)text->len, limit);
    check_excerpt(excerpt, limit);
    g_assert_null(strstr(excerpt, SECRET));

    redact(text);
    g_assert_null(strstr(text->str, SECRET));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    redact_remember(SECRET);
    GTimeZone *zone = take_zone(&data, &size);
    g_autofree char *text = g_strndup((const char *)data, size);
    read_times(text, zone);
    g_assert_cmpuint(timestamp_gist((const char *)data, size), !=, 0);
    quote((const char *)data, size);
    return 0;
}
