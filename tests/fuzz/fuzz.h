/* What the fuzz targets share. Beside the sanitizers, each asserts what its parser promises. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/times.h"
#include "base/zone.h"

constexpr Time FUZZ_NOW = 1790856000; /* 2026-10-01T12:00:00Z */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Takes the input's first byte as a choice among `count` things. In a seed, "0" is the first. */
static inline size_t take_choice(const uint8_t **data, size_t *size, size_t count)
{
    if (!*size)
        return 0;
    --*size;
    return (uint8_t)(*(*data)++ - '0') % count;
}

/* Zones whose clocks change by an hour, by half an hour, and at midnight. */
static inline GTimeZone *take_zone(const uint8_t **data, size_t *size)
{
    static const char *const names[] = {"UTC", "America/New_York", "Australia/Lord_Howe",
                                        "America/Santiago"};
    return zone_find(names[take_choice(data, size, G_N_ELEMENTS(names))], nullptr);
}

static inline void check_error(bool succeeded, GError **error)
{
    g_assert_true(succeeded == !*error);
    g_assert_true(succeeded || *(*error)->message);
    g_clear_error(error);
}

static inline void check_excerpt(const char *text, size_t limit)
{
    g_assert_cmpuint(strlen(text), <=, limit);
    g_assert_true(g_utf8_validate(text, -1, nullptr));
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        g_assert_false(g_unichar_iscntrl(character));
        g_assert_cmpint(g_unichar_type(character), !=, G_UNICODE_FORMAT);
    }
}
