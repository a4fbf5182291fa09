#include "probes/readers/document.h"

#include "base/error.h"
#include "base/hash.h"

constexpr int MOST_JSON_VALUES = 1000000;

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

bool document_refuse_transcript(const char *program, GError **error)
{
    return fail(error, "the file is a transcript of %s; read it with `transcript`", program);
}

const char *const clock_names[] = {"agent", "watcher", nullptr};

Time document_changed_at(const Document *document)
{
    return document->changed_at ? MIN(document->changed_at, document->now) : document->now;
}

void document_date_sighting(const Document *document, Sighting *sighting)
{
    sighting->time = document_changed_at(document);
    if (sighting->time == document->changed_at)
        sighting->key = hash_number(sighting->key, sighting->time);
    else
        sighting->flags |= SIGHTING_UNDATED;
}
