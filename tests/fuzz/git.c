/* A git server's replies, addresses, and the cursors of sources. Every parser gets every input. */
#include "fuzz.h"
#include "probes/readers/git_address.h"
#include "probes/sources/file_index.h"
#include "probes/sources/git/pack.h"
#include "probes/sources/git/wire.h"

constexpr int LARGEST_OBJECT = 4096;

static void measure(const void *pack, size_t size)
{
    GError *error = nullptr;
    uint32_t count;
    bool sound = pack_measure(pack, size, LARGEST_OBJECT, &count, &error);
    check_error(sound, &error);
    g_assert_true(!sound || count < size);
}

static void read_replies(const char *reply, size_t size)
{
    GError *error = nullptr;
    Filter filter;
    check_error(wire_parse_capabilities(reply, size, &filter, &error), &error);

    g_auto(Refs) refs;
    refs_init(&refs);
    check_error(wire_parse_refs(reply, size, &refs, &error), &error);

    g_autoptr(GBytes) pack = wire_parse_pack(reply, size, &error);
    check_error(pack != nullptr, &error);
    if (pack)
        measure(g_bytes_get_data(pack, nullptr), g_bytes_get_size(pack));
}

/* Where a stream is cut into pieces makes no difference. */
static void scan_stream(const char *stream, size_t size)
{
    size_t at_once = 0, in_pieces = 0;
    StreamState state = STREAM_GOES_ON;
    for (size_t part = 0; state == STREAM_GOES_ON && part < size;)
        state = wire_scan(stream, part = MIN(part + 3, size), &in_pieces);
    g_assert_cmpint(wire_scan(stream, size, &at_once), ==, state);
    g_assert_cmpuint(at_once, ==, in_pieces);
}

static void make_link(const char *bytes, size_t size)
{
    g_autofree char *label = g_strndup(bytes, size);
    g_autofree char *link = git_address_commit_page(label, "1");
    g_assert_true(!link || g_regex_match_simple("^https://[a-z.]+/[-\\w.~/]+/1$", link, 0, 0));
}

/* Whatever the old cursor held, a record written to it is found again. */
static void rewrite_index(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) memory = g_bytes_new_static(data, size);
    g_autoptr(FileIndex) index = file_index_decode(memory);
    FileRecord record;
    file_index_recall(index, GUINT64_FROM_LE(0x3030303030303030), &record);
    file_index_write(index, (FileRecord){.name = 7, .content = 9, .open = true, .cursor = memory});

    g_autoptr(GBytes) encoded = file_index_encode(index, file_index_summary(memory));
    g_autoptr(FileIndex) again = file_index_decode(encoded);
    g_assert_true(file_index_recall(again, 7, &record));
    g_assert_cmpuint(record.content, ==, 9);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_replies((const char *)data, size);
    scan_stream((const char *)data, size);
    make_link((const char *)data, size);
    measure(data, size);
    rewrite_index(data, size);
    return 0;
}
