#include "base/hash.h"

#include <glib.h>
#include <string.h>

uint64_t hash_number(uint64_t hash, uint64_t number)
{
    /* An odd multiplier carries each bit upwards, and the shift brings the top bits back down. */
    hash = ((hash + 1) ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t word;
    hash = hash_number(hash, size);
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_number(hash, GUINT64_FROM_LE(word));
    }
    for (word = 0; size; size--)
        word = word << 8 | at[size - 1];
    return hash_number(hash, word);
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text)) : hash_number(hash, UINT64_MAX);
}
