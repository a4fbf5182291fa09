#include "probes/cursor.h"

#include <string.h>

#include "base/hash.h"

/* What follows an array of words in a variant: a zero byte, and its type. */
static const char words_ending[] = {'\0', 'a', 't'};

GBytes *cursor_pack(GVariant *value)
{
    g_autoptr(GVariant) typed = g_variant_ref_sink(g_variant_new_variant(value));
    return g_variant_get_data_as_bytes(typed);
}

GVariant *cursor_unpack(GBytes *cursor, const char *type)
{
    if (!cursor)
        return nullptr;
    g_autoptr(GVariant) typed =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARIANT, cursor, FALSE));
    g_autoptr(GVariant) value = g_variant_get_variant(typed);
    return g_variant_is_of_type(value, G_VARIANT_TYPE(type)) ? g_steal_pointer(&value) : nullptr;
}

static size_t words_for(uint64_t size)
{
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

/* The words are a hash of the layout, the size of each part, and the parts. */
GBytes *cursor_join(const char *layout, const CursorPart *parts, size_t count)
{
    size_t length = 1 + count;
    for (size_t i = 0; i < count; i++)
        length += words_for(parts[i].size);
    uint64_t *words = g_new0(uint64_t, length + 1), *next = words + 1 + count;
    words[0] = hash_text(0, layout);
    for (size_t i = 0; i < count; next += words_for(parts[i++].size)) {
        words[1 + i] = parts[i].size;
        if (parts[i].size)
            memcpy(next, parts[i].data, parts[i].size);
    }
    memcpy(next, words_ending, sizeof words_ending);
    return g_bytes_new_take(words, length * sizeof *words + sizeof words_ending);
}

bool cursor_split(GBytes *cursor, const char *layout, CursorPart *parts, size_t count)
{
    size_t size = 0, next = 1 + count;
    const uint64_t *words = cursor ? g_bytes_get_data(cursor, &size) : nullptr;
    size_t length = size / sizeof *words;
    bool fits = words && length >= next && size % sizeof *words == sizeof words_ending &&
                words[0] == hash_text(0, layout);
    for (size_t i = 0; fits && i < count; i++) {
        parts[i] = (CursorPart){words + next, words[1 + i]};
        fits = words[1 + i] <= (length - next) * sizeof *words;
        next += words_for(words[1 + i]);
    }
    if (!fits)
        memset(parts, 0, count * sizeof *parts);
    return fits;
}

void cursor_part_copy(CursorPart part, void *record, size_t size)
{
    if (part.size == size)
        memcpy(record, part.data, size);
}
