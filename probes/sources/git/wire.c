#include "probes/sources/git/wire.h"

#include <string.h>

constexpr int LENGTH_DIGITS = 4;
#define ID_DIGITS (2 * sizeof(((git_oid *)nullptr)->id))
#define FLUSH "0000"
#define DELIMITER "0001"
#define BRANCH_PREFIX "refs/heads/"
#define TARGET_ATTRIBUTE " symref-target:"
#define NOT_GIT "the reply is not git's; is this the repository's clone URL?"

enum {
    BAND_PACK = 1,
    BAND_ERROR = 3,
};

G_DEFINE_QUARK(noshow_fetch, fetch_error)

static void branch_clear(Branch *branch)
{
    g_free(branch->name);
}

void refs_init(Refs *refs)
{
    *refs = (Refs){.branches = g_array_new(FALSE, FALSE, sizeof(Branch))};
    g_array_set_clear_func(refs->branches, (GDestroyNotify)branch_clear);
}

void refs_clear(Refs *refs)
{
    g_clear_pointer(&refs->branches, g_array_unref);
    g_clear_pointer(&refs->head.name, g_free);
}

static const char *short_name(const char *name)
{
    size_t prefix = strlen(BRANCH_PREFIX);
    return name && g_str_has_prefix(name, BRANCH_PREFIX) && name[prefix] ? name + prefix : nullptr;
}

void refs_add(Refs *refs, const char *name, const git_oid *tip, const char *target)
{
    if (g_str_equal(name, "HEAD") && !refs->head.name) {
        refs->head = (Branch){g_strdup(short_name(target) ? short_name(target) : name), *tip};
    } else if (short_name(name)) {
        Branch branch = {g_strdup(short_name(name)), *tip};
        g_array_append_val(refs->branches, branch);
    }
}

const Branch *refs_find(const Refs *refs, const char *name)
{
    if (g_str_equal(name, "HEAD"))
        return refs->head.name ? &refs->head : nullptr;
    for (guint i = 0; i < refs->branches->len; i++)
        if (g_str_equal(g_array_index(refs->branches, Branch, i).name, name))
            return &g_array_index(refs->branches, Branch, i);
    return nullptr;
}

static void put_line(GString *request, const char *word, const char *value)
{
    size_t length = LENGTH_DIGITS + strlen(word) + strlen(value) + 1;
    g_string_append_printf(request, "%04zx%s%s\n", length, word, value);
}

static GString *begin_command(const char *command)
{
    GString *request = g_string_new(nullptr);
    put_line(request, "command=", command);
    return g_string_append(request, DELIMITER);
}

GBytes *wire_list_request(const char *const *prefixes)
{
    GString *request = begin_command("ls-refs");
    put_line(request, "symrefs", "");
    put_line(request, "ref-prefix ", "HEAD");
    for (; *prefixes; prefixes++)
        put_line(request, "ref-prefix " BRANCH_PREFIX, *prefixes);
    return g_string_free_to_bytes(g_string_append(request, FLUSH));
}

/* Depth is asked for by count, since "deepen-since" with no newer commit kills the server. */
GBytes *wire_fetch_request(const Fetch *fetch)
{
    char text[ID_DIGITS + 1];
    GString *request = begin_command("fetch");
    put_line(request, "no-progress", "");
    put_line(request, "ofs-delta", "");
    if (fetch->filter != FILTER_NONE)
        put_line(request, "filter ", fetch->filter == FILTER_TREES ? "tree:0" : "blob:none");
    if (fetch->depth) {
        g_snprintf(text, sizeof text, "%u", fetch->depth);
        put_line(request, "deepen ", text);
    }
    for (size_t i = 0; i < fetch->count; i++)
        put_line(request, "want ", git_oid_tostr(text, sizeof text, &fetch->wants[i]));
    if (fetch->have)
        put_line(request, "have ", git_oid_tostr(text, sizeof text, fetch->have));
    put_line(request, "done", "");
    return g_string_free_to_bytes(g_string_append(request, FLUSH));
}

typedef struct {
    const char *rest;
    size_t left;
    /* The present packet. */
    const char *data;
    size_t size;
    bool flush;
} Packets;

static bool begins_with(const Packets *packet, const char *prefix)
{
    return packet->size >= strlen(prefix) && memcmp(packet->data, prefix, strlen(prefix)) == 0;
}

static bool server_says(const Packets *packet, size_t skip, GError **error)
{
    g_autofree char *words = g_strndup(packet->data + skip, packet->size - skip);
    g_autofree char *message = g_strconcat("the git server says: ", words, nullptr);
    if (strstr(words, "filter"))
        g_set_error_literal(error, FETCH_ERROR, FETCH_FILTER_REFUSED, message);
    else if (strstr(words, "not our ref"))
        g_set_error_literal(error, FETCH_ERROR, FETCH_UNKNOWN_OBJECT, message);
    else
        fail(error, "%s", message);
    return false;
}

static StreamState take_packet(Packets *packets)
{
    size_t length = 0;
    for (size_t i = 0; i < MIN(LENGTH_DIGITS, packets->left); i++) {
        if (!g_ascii_isxdigit(packets->rest[i]))
            return STREAM_NOT_GIT;
        length = length * 16 + g_ascii_xdigit_value(packets->rest[i]);
    }
    size_t taken = MAX(length, LENGTH_DIGITS);
    if (taken > packets->left)
        return STREAM_GOES_ON;

    *packets = (Packets){
        .rest = packets->rest + taken,
        .left = packets->left - taken,
        .data = packets->rest + LENGTH_DIGITS,
        .size = taken - LENGTH_DIGITS,
        .flush = length == 0,
    };
    return begins_with(packets, "ERR ") ? STREAM_REFUSED : STREAM_WHOLE;
}

/* Every reply ends with a flush, so running out of bytes is always an error. */
static bool next_packet(Packets *packets, GError **error)
{
    StreamState state = take_packet(packets);
    if (state == STREAM_REFUSED)
        return server_says(packets, strlen("ERR "), error);
    return state == STREAM_WHOLE ||
           fail(error, state == STREAM_NOT_GIT ? NOT_GIT : "the git server's reply was cut off");
}

StreamState wire_scan(const char *reply, size_t size, size_t *scanned)
{
    Packets packets = {reply + *scanned, size - *scanned};
    StreamState state;
    do
        state = take_packet(&packets);
    while (state == STREAM_WHOLE && !packets.flush);
    *scanned = size - packets.left;
    return state;
}

static bool has_word(const Packets *packet, const char *word)
{
    g_autofree char *line = g_strndup(packet->data, packet->size);
    g_auto(GStrv) words = g_strsplit_set(line, "= \n", -1);
    return g_strv_contains((const char *const *)words, word);
}

bool wire_parse_capabilities(const char *reply, size_t size, Filter *filter, GError **error)
{
    Packets packets = {reply, size};
    do {
        if (!next_packet(&packets, error))
            return false;
    } while ((packets.flush && packets.left) || begins_with(&packets, "# service="));
    if (!begins_with(&packets, "version 2")) {
        g_set_error_literal(error, FETCH_ERROR, FETCH_OLD_PROTOCOL,
                            "the server does not speak git's protocol v2");
        return false;
    }

    bool shallow = false, filters = false;
    while (!packets.flush) {
        if (begins_with(&packets, "object-format=") && !has_word(&packets, "sha1"))
            return fail(error, "SHA-256 repositories cannot be read");
        if (begins_with(&packets, "fetch=")) {
            shallow = has_word(&packets, "shallow");
            filters = has_word(&packets, "filter");
        }
        if (!next_packet(&packets, error))
            return false;
    }
    if (!shallow)
        return fail(error, "the git server does not offer shallow fetches");
    *filter = filters ? FILTER_TREES : FILTER_NONE;
    return true;
}

/* "ID NAME", perhaps followed by attributes. */
static bool parse_ref(const Packets *packet, Refs *refs)
{
    git_oid tip = {};
    if (packet->size <= ID_DIGITS || packet->data[ID_DIGITS] != ' ')
        return false;
    for (size_t i = 0; i < ID_DIGITS; i++) {
        if (!g_ascii_isxdigit(packet->data[i]))
            return false;
        tip.id[i / 2] = (unsigned char)(tip.id[i / 2] * 16 + g_ascii_xdigit_value(packet->data[i]));
    }
    g_autofree char *name = g_strndup(packet->data + ID_DIGITS + 1, packet->size - ID_DIGITS - 1);
    char *target = strstr(name, TARGET_ATTRIBUTE);
    if (target) {
        target += strlen(TARGET_ATTRIBUTE);
        target[strcspn(target, " \n")] = '\0';
    }
    name[strcspn(name, " \n")] = '\0';
    refs_add(refs, name, &tip, target);
    return true;
}

bool wire_parse_refs(const char *reply, size_t size, Refs *refs, GError **error)
{
    for (Packets packets = {reply, size}; next_packet(&packets, error);) {
        if (packets.flush)
            return true;
        if (!parse_ref(&packets, refs))
            return fail(error, NOT_GIT);
    }
    return false;
}

static bool join_pack(Packets *packets, GByteArray *pack, GError **error)
{
    while (next_packet(packets, error)) {
        int band = packets->size ? *packets->data : 0;
        if (packets->flush)
            return true;
        if (band == BAND_ERROR)
            return server_says(packets, 1, error);
        if (band == BAND_PACK)
            g_byte_array_append(pack, (const guint8 *)packets->data + 1, (guint)packets->size - 1);
    }
    return false;
}

GBytes *wire_parse_pack(const char *reply, size_t size, GError **error)
{
    Packets packets = {reply, size};
    do {
        if (!next_packet(&packets, error))
            return nullptr;
    } while (!begins_with(&packets, "packfile"));

    g_autoptr(GByteArray) pack = g_byte_array_new();
    return join_pack(&packets, pack, error) ? g_byte_array_free_to_bytes(g_steal_pointer(&pack))
                                            : nullptr;
}
