#include "probes/sources/git/wire.h"

#include <string.h>

#define ID "0123456789abcdef0123456789abcdef01234567"

/* Packets from lines that end with '|'. An empty one is a flush. */
static GString *packets(const char *script)
{
    GString *reply = g_string_new(nullptr);
    for (const char *end; (end = strchr(script, '|')); script = end + 1) {
        int length = (int)(end - script);
        g_string_append_printf(reply, "%04x%.*s", length ? length + 4 : 0, length, script);
    }
    return g_string_append(reply, script);
}

static void assert_error(const GError *error, const char *words)
{
    g_assert_cmpint(error != nullptr, ==, words != nullptr);
    if (error && words)
        g_assert_nonnull(strstr(error->message, words));
}

static void test_capabilities()
{
    static const struct {
        const char *script, *error;
        Filter filter;
    } cases[] = {
        {"version 2\n|ls-refs\n|fetch=shallow wait-for-done filter\n||", nullptr, FILTER_TREES},
        {"# service=git-upload-pack\n||version 2\n|fetch=filter shallow\n||", nullptr,
         FILTER_TREES},
        {"version 2\n|fetch=shallow\n|object-format=sha1\n||", nullptr, FILTER_NONE},
        {"version 2\n|fetch=shallow filtered\n||", nullptr, FILTER_NONE},
        {"version 2\n|fetch=shallow\n|object-format=sha256\n||", "SHA-256"},
        {"version 2\n|fetch\n||", "shallow"},
        {"# service=git-upload-pack\n||" ID " HEAD\n||", "protocol v2"},
        {"|", "protocol v2"},
        {"version 2\n|fetch=shallow\n|", "cut off"},
        {"ERR access denied|", "access denied"},
        {"<!DOCTYPE html>", "not git's"},
        {"", "cut off"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) reply = packets(cases[i].script);
        g_autoptr(GError) error = nullptr;
        Filter filter = FILTER_BLOBS;
        if (wire_parse_capabilities(reply->str, reply->len, &filter, &error))
            g_assert_cmpint(filter, ==, cases[i].filter);
        assert_error(error, cases[i].error);
    }
}

static void test_refs()
{
    static const struct {
        const char *script, *error, *branches, *head;
    } cases[] = {
        {"|", nullptr, ""},
        {ID " HEAD symref-target:x\n|" ID " refs/heads/a/b\n|" ID " refs/heads/c||", nullptr,
         "a/b c ", "HEAD"},
        {ID " HEAD peeled:x symref-target:refs/heads/a y\n|" ID " refs/heads/a\n||", nullptr, "a ",
         "a"},
        {ID " HEADS\n|" ID " refs/tags/v1\n|" ID " refs/heads/\n||", nullptr, ""},
        {ID " refs/heads/main\n|", "cut off"},
        {"z" ID " HEAD\n||", "not git's"},
        {ID "||", "not git's"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) reply = packets(cases[i].script);
        g_autoptr(GString) names = g_string_new(nullptr);
        g_autoptr(GError) error = nullptr;
        g_auto(Refs) refs;
        refs_init(&refs);
        bool parsed = wire_parse_refs(reply->str, reply->len, &refs, &error);
        assert_error(error, cases[i].error);
        for (guint j = 0; j < refs.branches->len; j++) {
            const Branch *branch = &g_array_index(refs.branches, Branch, j);
            g_string_append_printf(names, "%s ", branch->name);
            g_assert_cmpmem(branch->tip.id, 8, "\x01\x23\x45\x67\x89\xab\xcd\xef", 8);
        }
        if (parsed) {
            g_assert_cmpstr(names->str, ==, cases[i].branches);
            g_assert_cmpstr(refs.head.name, ==, cases[i].head);
        }
    }
}

static void test_pack()
{
    g_autoptr(GString) reply =
        packets("shallow-info\n|shallow " ID "|packfile\n|\1PA|\2progress|\1|\1CK||");
    g_autoptr(GBytes) pack = wire_parse_pack(reply->str, reply->len, nullptr);
    g_autoptr(GBytes) expected = g_bytes_new_static("PACK", 4);
    g_assert_true(g_bytes_equal(pack, expected));

    for (size_t size = 0; size < reply->len; size++) {
        g_autofree char *cut = g_memdup2(reply->str, size);
        g_autoptr(GError) error = nullptr;
        g_assert_null(wire_parse_pack(cut, size, &error));
        assert_error(error, "cut off");
    }

    g_autoptr(GString) aborted = packets("packfile\n|\1PA|\3out of memory|");
    g_autoptr(GError) error = nullptr;
    g_assert_null(wire_parse_pack(aborted->str, aborted->len, &error));
    assert_error(error, "out of memory");
}

static void test_stream()
{
    static const struct {
        const char *script;
        StreamState state;
    } cases[] = {
        {"packfile\n|\0010000||", STREAM_WHOLE},
        {"shallow-info\n|ERR no|", STREAM_REFUSED},
        {"version 2\n|\n", STREAM_NOT_GIT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) reply = packets(cases[i].script);
        size_t scanned = 0;
        for (size_t size = 0; size < reply->len; size++)
            g_assert_cmpint(wire_scan(reply->str, size, &scanned), ==, STREAM_GOES_ON);
        g_assert_cmpint(wire_scan(reply->str, reply->len, &scanned), ==, cases[i].state);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/git-wire/capabilities", test_capabilities);
    g_test_add_func("/git-wire/refs", test_refs);
    g_test_add_func("/git-wire/pack", test_pack);
    g_test_add_func("/git-wire/stream", test_stream);
    return g_test_run();
}
