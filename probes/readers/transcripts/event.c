#include "probes/readers/transcripts/event.h"

#include <string.h>

/* No run comes near it, and a file's worth of such numbers cannot overflow a sum. */
constexpr double LARGEST_NUMBER = 1e11;

json_t *value_at(const json_t *event, const char *path)
{
    const char *dot = strchr(path, '.');
    json_t *value = json_object_getn(event, path, dot ? (size_t)(dot - path) : strlen(path));
    return dot ? value_at(value, dot + 1) : json_is_null(value) ? nullptr : value;
}

const char *text_at(const json_t *event, const char *path)
{
    return json_string_value(value_at(event, path));
}

bool is_true_at(const json_t *event, const char *path)
{
    const json_t *value = value_at(event, path);
    return json_is_true(value);
}

bool says(const json_t *event, const char *path, const char *text)
{
    return g_strcmp0(text_at(event, path), text) == 0;
}

static int64_t scaled_at(const json_t *event, const char *path, double scale)
{
    const char *text = text_at(event, path);
    double number =
        (text ? g_ascii_strtod(text, nullptr) : json_number_value(value_at(event, path))) * scale;
    return number > 0 ? (int64_t)(MIN(number, LARGEST_NUMBER) + 0.5) : 0;
}

int64_t count_at(const json_t *event, const char *path)
{
    return scaled_at(event, path, 1);
}

Cost dollars_at(const json_t *event, const char *path)
{
    return scaled_at(event, path, DOLLAR);
}

Seconds milliseconds_at(const json_t *event, const char *path)
{
    return value_at(event, path) ? MAX(count_at(event, path) / 1000, 1) : 0;
}

const char *content_text(const json_t *content)
{
    const char *text = json_string_value(content);
    for (size_t i = json_array_size(content); !text && i > 0; i--)
        text = text_at(json_array_get(content, i - 1), "text");
    return text;
}
