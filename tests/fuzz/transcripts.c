/* Transcripts, read again with the cursor as they grow or are replaced. One reader gets whole
 * files and one only the tails, and they must see the same. */
#include "probes/readers/transcript.h"
#include "reading.h"

static void check_same(const Reader *whole, const Reader *tails)
{
    g_assert_cmpuint(whole->reading.sightings->len, ==, tails->reading.sightings->len);
    for (guint i = 0; i < whole->reading.sightings->len; i++) {
        const Sighting *one = reader_sighting(whole, i), *other = reader_sighting(tails, i);
        g_assert_true(one->key == other->key && one->run_id == other->run_id);
        g_assert_true(one->start && one->start <= one->time);
        g_assert_cmpstr(one->text, ==, other->text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const settings[] = {
        nullptr, "name=2026-10-01T07-08-00Z.jsonl & max_denials=0", "ok=^Sent & failed=could not"};
    const char *chosen = settings[take_choice(&data, &size, G_N_ELEMENTS(settings))];
    g_auto(Reader) whole = reader_new(&transcript_probe, chosen),
                   tails = reader_new(&transcript_probe, chosen);
    whole.document.is_match = tails.document.is_match = take_choice(&data, &size, 2);

    g_autoptr(GString) file = g_string_new(nullptr);
    for (int version = 0; version < 4 && size; version++) {
        next_version(file, &data, &size);
        whole.document.now = tails.document.now += MINUTE;
        if (!reader_read_bytes(&whole, file->str, file->len) || !read_bytes(&tails, file))
            break;
        check_same(&whole, &tails);
        g_assert_cmpuint(tails.reading.resume_at, <=, file->len);
    }
    return 0;
}
