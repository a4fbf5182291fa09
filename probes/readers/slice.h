/* Runs of untrusted bytes, with no NUL after them, and the lines that they hold. */
#pragma once

#include <glib.h>
#include <string.h>

constexpr int LONGEST_LINE = 4096; /* bytes of a line of text that are looked at */

typedef struct {
    const char *at, *end;
} Slice;

static inline Slice slice_of(const char *text)
{
    return (Slice){text, text + strlen(text)};
}

static inline size_t slice_size(Slice slice)
{
    return slice.at < slice.end ? (size_t)(slice.end - slice.at) : 0;
}

static inline bool slice_is_empty(Slice slice)
{
    return slice.at >= slice.end;
}

static inline Slice slice_head(Slice slice, size_t limit)
{
    return slice_size(slice) > limit ? (Slice){slice.at, slice.at + limit} : slice;
}

/* The byte at `index`, or NUL past the end. */
static inline char slice_peek(Slice slice, size_t index)
{
    return (char)(index < slice_size(slice) ? slice.at[index] : '\0');
}

static inline bool is_one_of(char byte, const char *set)
{
    /* Unrolled, a constant set becomes a few comparisons. */
#pragma GCC unroll 16
    for (size_t i = 0; i < __builtin_strlen(set); i++)
        if (set[i] == byte)
            return true;
    return false;
}

/* Steps over `prefix`, which is in lower case, if the slice begins with it in any case. */
static inline bool slice_take(Slice *slice, const char *prefix)
{
    size_t size = 0;
    for (; prefix[size]; size++) {
        char byte = slice_peek(*slice, size);
        if ((g_ascii_isupper(byte) ? byte + ('a' - 'A') : byte) != prefix[size])
            return false;
    }
    slice->at += size;
    return true;
}

static inline bool slice_take_byte(Slice *slice, char byte)
{
    bool is_next = slice->at < slice->end && *slice->at == byte;
    slice->at += is_next;
    return is_next;
}

static inline bool slice_begins(Slice slice, const char *prefix)
{
    return slice_take(&slice, prefix);
}

/* Unlike slice_begins(), minds letter case. */
static inline bool slice_ends(Slice slice, const char *suffix)
{
    size_t size = strlen(suffix);
    return slice_size(slice) >= size && memcmp(slice.end - size, suffix, size) == 0;
}

/* Steps over the bytes that are in `set`, and counts them. */
static inline size_t slice_skip(Slice *slice, const char *set)
{
    size_t count = 0;
    for (; is_one_of(slice_peek(*slice, 0), set); slice->at++)
        count++;
    return count;
}

/* Steps over a whole number of `fewest` to `most` digits; `most` is at most 9. */
static inline bool slice_take_number(Slice *slice, size_t fewest, size_t most, int *number)
{
    size_t count = 0;
    int value = 0;
    for (; g_ascii_isdigit(slice_peek(*slice, count)); count++) {
        if (count == most)
            return false;
        value = value * 10 + (slice->at[count] - '0');
    }
    if (count < fewest)
        return false;
    slice->at += count;
    *number = value;
    return true;
}

/* Steps over exactly `count` digits, though more may follow. Returns their value, or -1. */
static inline int slice_take_digits(Slice *in, size_t count)
{
    Slice head = slice_head(*in, count);
    int number;
    if (!slice_take_number(&head, count, count, &number))
        return -1;
    in->at = head.at;
    return number;
}

/* Without the bytes of `set` at either end. */
static inline Slice slice_trim(Slice slice, const char *set)
{
    slice_skip(&slice, set);
    while (slice.at < slice.end && is_one_of(slice.end[-1], set))
        slice.end--;
    return slice;
}

/* Where `needle`, which is in lower case, first occurs in any case; or NULL. */
const char *slice_find(Slice slice, const char *needle);

/* Steps over one line and returns it without its ending, which is LF, CRLF or CR. */
Slice slice_take_line(Slice *slice);

/* The first LONGEST_LINE bytes of a line as a terminal would show them: no colours or other
 * escapes, and nothing blank at the end. The result may lie in `scratch`. */
Slice slice_visible(Slice line, GString *scratch);
