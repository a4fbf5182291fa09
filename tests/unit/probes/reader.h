/* Drives a reader as a source would, and writes what it saw as one line of text. */
#pragma once

#include <string.h>

#include "base/pattern.h"
#include "base/zone.h"
#include "probes/probe.h"
#include "probes/readers/timestamp.h"

typedef struct {
    Probe probe;
    Document document;
    Reading reading; /* of the last read */
    GPtrArray *patterns;
    GStrv settings;
    GBytes *version; /* the file at the last good read */
    uint64_t resume_at;
} Reader;

static inline Time at(const char *text)
{
    Time time;
    g_autofree char *full = g_strconcat(text[2] == '-' ? "2026-" : "", text, nullptr);
    g_assert_true(timestamp_parse(full, zone_utc(), 0, &time, nullptr, nullptr));
    return time;
}

static inline void reader_set(Reader *reader, const char *name, const char *value)
{
    if (strcmp(name, "timezone") == 0) {
        reader->probe.timezone = zone_find(value, nullptr);
        return;
    }
    if (strcmp(name, "name") == 0) {
        reader->document.name = value;
        return;
    }
    if (strcmp(name, "each") == 0) {
        GRegex *each = pattern_compile(value, nullptr);
        g_ptr_array_add(reader->patterns, each);
        reader->probe.each = each;
        return;
    }
    const Setting *setting = reader->probe.kind->settings;
    while (setting->name && strcmp(setting->name, name) != 0)
        setting++;
    g_assert_nonnull(setting->name);
    void *field = (char *)reader->probe.options + setting->offset;
    if (setting->type == SETTING_PATTERN)
        g_ptr_array_add(reader->patterns, *(GRegex **)field = pattern_compile(value, nullptr));
    else if (setting->type == SETTING_COUNT_LIMIT)
        *(int64_t *)field =
            strcmp(value, "none") == 0 ? NEVER : g_ascii_strtoll(value, nullptr, 10);
    else
        *(const char **)field = value;
}

/* `settings` is NULL, or "name=value" pairs joined by " & ". It is 12:00 on 1 October 2026. */
static inline Reader reader_new(const ProbeKind *kind, const char *settings)
{
    Reader reader = {
        .probe = {.kind = kind, .timezone = zone_utc(), .options = g_malloc0(kind->options_size)},
        .document = {.name = "file", .now = at("10-01 12:00"), .first_read = true},
        .patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref),
        .settings = g_strsplit(settings ? settings : "", " & ", -1)};
    for (const Setting *setting = kind->settings; setting->name; setting++)
        if (setting->preset)
            reader_set(&reader, setting->name, setting->preset);
    for (char **pair = reader.settings; *pair; pair++) {
        char *sign = strchr(*pair, '=');
        *sign = '\0';
        reader_set(&reader, *pair, sign + 1);
    }
    return reader;
}

static inline void reader_clear(Reader *reader)
{
    reading_clear(&reader->reading);
    g_clear_pointer(&reader->document.cursor, g_bytes_unref);
    g_bytes_unref(reader->version);
    g_ptr_array_unref(reader->patterns);
    g_strfreev(reader->settings);
    g_free(reader->probe.options);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

/* Reads a copy with no NUL after it, so that a sanitizer sees any look past the end. */
static inline bool reader_read_bytes(Reader *reader, const char *bytes, size_t size)
{
    Document *document = &reader->document;
    Reading *reading = &reader->reading;
    g_autofree char *copy = g_memdup2(bytes, size);
    document->data = copy;
    document->size = size;
    reading_clear(reading);
    reading_init(reading);
    if (!reader->probe.kind->read(&reader->probe, document, reading, &reading->error))
        return false;
    if (reading->cursor) {
        g_clear_pointer(&document->cursor, g_bytes_unref);
        document->cursor = g_bytes_ref(reading->cursor);
    }
    document->first_read = false;
    return true;
}

static inline bool reader_read(Reader *reader, const char *text)
{
    return reader_read_bytes(reader, text, strlen(text));
}

/* Reads the next version of the file: only its tail, if it has only grown and that is enough. */
static inline bool reader_follow(Reader *reader, const char *bytes, size_t size)
{
    gsize old_size = 0;
    const char *old = reader->version ? g_bytes_get_data(reader->version, &old_size) : nullptr;
    bool only_grew = old_size && size >= old_size && memcmp(old, bytes, old_size) == 0;
    uint64_t offset = reader->document.offset = only_grew ? reader->resume_at : 0;
    if (!offset || !reader_read_bytes(reader, bytes + offset, size - offset)) {
        reader->document.offset = 0;
        if (!reader_read_bytes(reader, bytes, size))
            return false;
    }
    reader->resume_at = reader->reading.resume_at;
    g_assert_cmpuint(reader->resume_at, <=, size);
    g_assert_true(!reader->resume_at || reader->resume_at >= reader->document.offset);
    g_bytes_unref(reader->version);
    reader->version = g_bytes_new(bytes, size);
    return true;
}

static inline const Sighting *reader_sighting(const Reader *reader, guint index)
{
    g_assert_cmpuint(index, <, reader->reading.sightings->len);
    return &g_array_index(reader->reading.sightings, Sighting, index);
}

static inline void append_time(GString *out, const char *prefix, Time time)
{
    bool today = time >= at("10-01") && time < at("10-02");
    if (time)
        g_string_append_printf(out, "%s%s", prefix,
                               time_format(time, zone_utc(), today ? "%H:%M" : "%m-%d %H:%M").text);
}

/* "07:20 failed from 07:08 retries 2", in UTC. */
static inline void append_sighting(GString *out, const Sighting *sighting)
{
    append_time(out, sighting->day_end ? "day " : "", sighting->time);
    if (sighting->outcome)
        g_string_append_printf(out, " %s", outcome_name(sighting->outcome));
    append_time(out, " from ", sighting->start);
    append_time(out, " until ", sighting->deadline);
    append_time(out, " still since ", sighting->progress_since);
    if (sighting->retries != RETRIES_UNSTATED)
        g_string_append_printf(out, " retries %d", sighting->retries);
    g_string_append(out, sighting->flags & SIGHTING_RETRY ? " +retry" : "");
    g_string_append(out, sighting->flags & SIGHTING_ENDS_RUN ? " +ends" : "");
    g_string_append(out, sighting->flags & SIGHTING_UNKNOWN_STATUS ? " +unknown" : "");
    g_string_append(out, sighting->flags & SIGHTING_CIRCLING ? " +circling" : "");
    g_string_append(out, sighting->flags & SIGHTING_NOTEWORTHY ? " +noteworthy" : "");
}

/* `expected` is the sightings joined by "; ", or "!" and a part of the error. Goes on after a
 * mismatch, so that a table shows all its faults at once. */
static inline void reader_expect(Reader *reader, const char *text, const char *expected)
{
    g_autoptr(GString) got = g_string_new("");
    if (!reader_follow(reader, text, strlen(text)))
        g_string_printf(got, "!%s", reader->reading.error->message);
    for (guint i = 0; !reader->reading.error && i < reader->reading.sightings->len; i++) {
        g_string_append(got, i ? "; " : "");
        append_sighting(got, reader_sighting(reader, i));
    }
    if (*expected == '!' ? *got->str != '!' || !strstr(got->str, expected + 1)
                         : strcmp(got->str, expected) != 0) {
        g_test_message("%s\n  gave %s\n  not  %s", text, got->str, expected);
        g_test_fail();
    }
}

typedef struct {
    const char *text, *expected, *settings;
} ReadCase;

static inline void expect_cases(const ProbeKind *kind, const ReadCase *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_auto(Reader) reader = reader_new(kind, cases[i].settings);
        reader_expect(&reader, cases[i].text, cases[i].expected);
    }
}
