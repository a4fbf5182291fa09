#include "probes/readers/document.h"

#include "base/error.h"
#include "base/hash.h"

#define MOST_JSON_VALUES 1000000

bool json_is_crowded(Slice text)
{
    size_t size = slice_size(text), count = 0;
    bool in_string = false;
    for (size_t i = 0; size > MOST_JSON_VALUES && i < size; i++) {
        in_string ^= text.at[i] == '"';
        count += !in_string && is_one_of(text.at[i], ",[{");
        i += text.at[i] == '\\';
    }
    return count > MOST_JSON_VALUES;
}

bool document_text(const Document *document, Slice *text, GError **error)
{
    *text =
        document->size ? (Slice){document->data, document->data + document->size} : slice_of("");
    slice_take(text, "\uFEFF");
    if (slice_begins(*text, "\xFF\xFE") || slice_begins(*text, "\xFE\xFF"))
        return fail(error, "the file is saved as UTF-16; save it as UTF-8");
    return true;
}

static uint64_t check_sum(const char *kind, const void *memo, size_t size)
{
    return hash_bytes(hash_text(0, kind), memo, size);
}

GBytes *memo_pack(const char *kind, const void *memo, size_t size)
{
    uint64_t sum = check_sum(kind, memo, size);
    char *bytes = g_malloc(size + sizeof sum);
    memcpy(bytes, memo, size);
    memcpy(bytes + size, &sum, sizeof sum);
    return g_bytes_new_take(bytes, size + sizeof sum);
}

bool memo_unpack(GBytes *cursor, const char *kind, void *memo, size_t size)
{
    uint64_t sum;
    if (!cursor || g_bytes_get_size(cursor) != size + sizeof sum)
        return false;
    const char *bytes = g_bytes_get_data(cursor, NULL);
    memcpy(&sum, bytes + size, sizeof sum);
    if (sum != check_sum(kind, bytes, size))
        return false;
    memcpy(memo, bytes, size);
    return true;
}
