/* Drives a reader over the versions of one file. Input: a choice of settings, a choice of zone,
 * and the versions, separated by form feeds. */
#pragma once

#include "../unit/probes/reader.h"
#include "base/hash.h"
#include "fuzz.h"

static inline void check_sighting(const Sighting *sighting, const Sighting *previous)
{
    g_assert_true(!previous || previous->time <= sighting->time);
    g_assert_cmpint(sighting->time, !=, TIME_NONE);
    g_assert_true(!sighting->day_end || sighting->day_end > sighting->time);
    g_assert_cmpint(sighting->retries, >=, RETRIES_UNSTATED);
    if (sighting->text)
        check_excerpt(sighting->text, EXCERPT_LENGTH);
}

static inline bool read_bytes(Reader *reader, const GString *bytes)
{
    bool read = reader_follow(reader, bytes->str, bytes->len);
    check_error(read, &reader->reading.error);
    for (guint i = 0; read && i < reader->reading.sightings->len; i++)
        check_sighting(reader_sighting(reader, i), i ? reader_sighting(reader, i - 1) : nullptr);
    return read;
}

/* Each version follows the one before, precedes it or replaces it, as its first byte says. */
static inline void next_version(GString *file, const uint8_t **data, size_t *size)
{
    size_t change = take_choice(data, size, 3);
    const uint8_t *end = memchr(*data, '\f', *size);
    size_t length = end ? (size_t)(end - *data) : *size;
    if (change == 2)
        g_string_truncate(file, 0);
    g_string_insert_len(file, change == 1 ? 0 : -1, (const char *)*data, (gssize)length);
    *data += length + (end != nullptr);
    *size -= length + (end != nullptr);
}

/* Not the key, which a line that was read half-written keeps from then. */
static inline uint64_t identity(const Sighting *sighting)
{
    return hash_number(sighting->time, sighting->outcome);
}

static inline void note_sightings(GHashTable *seen, const Reader *reader)
{
    for (guint i = 0; i < reader->reading.sightings->len; i++)
        g_hash_table_add(seen, GSIZE_TO_POINTER(identity(reader_sighting(reader, i))));
}

/* Reading with the cursor must miss no entry that reading from scratch finds. */
static inline void check_none_missed(const Reader *stepwise, const char *settings,
                                     const GString *file, GHashTable *seen)
{
    g_auto(Reader) fresh = reader_new(stepwise->probe.kind, settings);
    fresh.probe.timezone = stepwise->probe.timezone;
    fresh.document.now = stepwise->document.now;
    bool read = read_bytes(&fresh, file);
    for (guint i = 0; read && i < fresh.reading.sightings->len; i++) {
        const Sighting *sighting = reader_sighting(&fresh, i);
        bool never_counts = sighting->time > FUZZ_NOW + CLOCK_TOLERANCE;
        g_assert_true(never_counts ||
                      g_hash_table_contains(seen, GSIZE_TO_POINTER(identity(sighting))));
    }
}

static inline void read_versions(const ProbeKind *kind, const char *settings, const uint8_t *data,
                                 size_t size)
{
    g_auto(Reader) reader = reader_new(kind, settings);
    reader.probe.timezone = take_zone(&data, &size);
    g_autoptr(GString) file = g_string_new(nullptr);
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    bool is_comparable = kind->form == EVIDENCE_ENTRIES;
    for (int version = 0; version < 4 && size; version++) {
        next_version(file, &data, &size);
        reader.document.now += MINUTE;
        if (!read_bytes(&reader, file))
            continue;
        note_sightings(seen, &reader);
        if (version && is_comparable)
            check_none_missed(&reader, settings, file, seen);
    }
}
