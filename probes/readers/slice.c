#include "probes/readers/slice.h"

#include "base/text.h"

constexpr int SEARCH_STRIDE = 512;

const char *slice_find(Slice slice, const char *needle)
{
    for (; slice.at < slice.end; slice.at++)
        if (slice_begins(slice, needle))
            return slice.at;
    return nullptr;
}

/* Goes by strides, so that a file with one kind of ending is not searched whole for the other. */
static const char *find_line_ending(Slice rest)
{
    while (!slice_is_empty(rest)) {
        Slice stride = slice_head(rest, SEARCH_STRIDE);
        const char *feed = memchr(stride.at, '\n', slice_size(stride));
        const char *carriage = memchr(stride.at, '\r', (feed ? feed : stride.end) - stride.at);
        if (carriage || feed)
            return carriage ? carriage : feed;
        rest.at = stride.end;
    }
    return rest.end;
}

Slice slice_take_line(Slice *slice)
{
    Slice line = {slice->at, find_line_ending(*slice)};
    slice->at = line.end;
    slice_take(slice, "\r");
    slice_take(slice, "\n");
    return line;
}

Slice slice_visible(Slice line, GString *scratch)
{
    /* A log that is truncated under its writer begins with a hole. */
    while (line.at < line.end && !*line.at)
        line.at++;
    slice_take(&line, "\uFEFF");
    line = slice_head(line, LONGEST_LINE);

    if (!slice_is_empty(line) && memchr(line.at, '\033', slice_size(line))) {
        g_string_truncate(scratch, 0);
        while (line.at < line.end) {
            size_t escape = *line.at == '\033' ? text_escape_length(line.at, line.end) : 0;
            if (!escape)
                g_string_append_c(scratch, *line.at);
            line.at += MAX(escape, 1);
        }
        line = (Slice){scratch->str, scratch->str + scratch->len};
    }
    while (line.at < line.end && g_ascii_isspace(line.end[-1]))
        line.end--;
    return line;
}
