#include "probes/sources/git/pack.h"

#include <git2/sys/odb_backend.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "probes/sources/git/library.h"
#include "probes/sources/git/scratch.h"
#include "probes/sources/git/wire.h"

constexpr int HEADER_SIZE = 12;
constexpr int ID_SIZE = 20;
constexpr int MAX_OBJECTS = 1000000;
constexpr int MORE = 0x80; /* in a byte of a number: another follows */
#define DAMAGED "the pack from the git server is damaged"

typedef struct {
    const uint8_t *at, *end;
} Bytes;

/* Seven bits a byte, lowest first, after `shift` bits that are in `number` already. */
static bool take_number(Bytes *bytes, unsigned shift, uint64_t *number)
{
    for (; bytes->at < bytes->end && shift < 57; shift += 7) {
        *number |= (uint64_t)(*bytes->at & ~MORE) << shift;
        if (!(*bytes->at++ & MORE))
            return true;
    }
    return false;
}

static bool take_object_header(Bytes *bytes, uint64_t *size, bool *delta)
{
    if (bytes->at == bytes->end)
        return false;
    uint8_t first = *bytes->at++;
    int type = first >> 4 & 7;
    uint64_t offset = 0;
    *size = first & 15;
    *delta = type == GIT_OBJECT_OFS_DELTA || type == GIT_OBJECT_REF_DELTA;
    if ((first & MORE) && !take_number(bytes, 4, size))
        return false;
    if (type != GIT_OBJECT_REF_DELTA)
        return !*delta || take_number(bytes, 0, &offset);
    bytes->at += MIN(ID_SIZE, bytes->end - bytes->at);
    return true;
}

/* Passes over deflated data that claims to make `size` bytes. A delta begins with the sizes of its
 * base and of its result; the latter is put in `made`, if that is given. */
static bool skip_deflated(z_stream *stream, Bytes *bytes, uint64_t size, uint64_t *made)
{
    uint8_t buffer[16384];
    int status = inflateReset(stream);
    stream->next_in = bytes->at;
    stream->avail_in = (uInt)MIN(bytes->end - bytes->at, G_MAXINT);
    while (status == Z_OK && stream->total_out <= size) {
        stream->next_out = buffer;
        stream->avail_out = sizeof buffer;
        status = inflate(stream, Z_NO_FLUSH);
        Bytes start = {buffer, stream->next_out};
        uint64_t base = 0;
        if (made && !(take_number(&start, 0, &base) && take_number(&start, 0, made)))
            return false;
        made = nullptr;
    }
    bytes->at = stream->next_in;
    return status == Z_STREAM_END && stream->total_out == size;
}

static bool too_large(const char *what, uint64_t limit, GError **error)
{
    g_autofree char *text = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
    g_set_error(error, FETCH_ERROR, FETCH_TOO_LARGE, "%s to more than the limit of %s (max_size)",
                what, text);
    return false;
}

static bool measure_objects(z_stream *stream, Bytes bytes, uint32_t count, uint64_t max_size,
                            GError **error)
{
    for (uint64_t total = 0; count; count--) {
        uint64_t size, made = 0;
        bool delta;
        if (!take_object_header(&bytes, &size, &delta) ||
            (size <= max_size && !skip_deflated(stream, &bytes, size, delta ? &made : nullptr)))
            return fail(error, DAMAGED);
        if (MAX(size, made) > max_size)
            return too_large("a file in the repository inflates", max_size, error);
        if ((total += MAX(size, made)) / PACK_INFLATION > max_size)
            return too_large("the pack inflates", PACK_INFLATION * max_size, error);
    }
    return bytes.end - bytes.at == ID_SIZE || fail(error, DAMAGED);
}

bool pack_measure(const void *pack, size_t size, uint64_t max_size, uint32_t *count, GError **error)
{
    const uint8_t *bytes = pack;
    if (size < HEADER_SIZE + ID_SIZE || memcmp(bytes, "PACK", 4) != 0)
        return fail(error, DAMAGED);
    memcpy(count, bytes + HEADER_SIZE - sizeof *count, sizeof *count);
    *count = GUINT32_FROM_BE(*count);
    if (*count > MAX_OBJECTS)
        return fail(error, "the pack has more than a million objects");

    z_stream stream = {};
    bool sound = inflateInit(&stream) == Z_OK
                     ? measure_objects(&stream, (Bytes){bytes + HEADER_SIZE, bytes + size}, *count,
                                       max_size, error)
                     : fail(error, "out of memory");
    inflateEnd(&stream);
    return sound;
}

static bool write_index(const char *folder, GBytes *pack, GError **error)
{
    /* `verify` stays off: a filtered pack lacks objects that its own refer to. */
    git_indexer_options options = GIT_INDEXER_OPTIONS_INIT;
    git_indexer_progress progress = {};
    g_autoptr(git_indexer) indexer = nullptr;
    size_t size;
    const void *bytes = g_bytes_get_data(pack, &size);
    return (git_indexer_new(&indexer, folder, 0, nullptr, &options) == 0 &&
            git_indexer_append(indexer, bytes, size, &progress) == 0 &&
            git_indexer_commit(indexer, &progress) == 0) ||
           library_fail("cannot unpack what the git server sent", error);
}

static int note_first_id(const git_oid *id, void *first)
{
    *(git_oid *)first = *id;
    return 1;
}

/* Finding one object makes libgit2 open both files, and it keeps them open. */
static bool open_pack(git_odb *database, const char *index, GError **error)
{
    git_odb_backend *backend;
    git_oid first = {};
    if (git_odb_backend_one_pack(&backend, index) != 0)
        return library_fail("cannot open the pack", error);
    backend->foreach(backend, note_first_id, &first);
    if (backend->exists(backend, &first) && git_odb_add_backend(database, backend, 1) == 0)
        return true;
    backend->free(backend);
    return library_fail("cannot open the pack", error);
}

bool pack_add(git_odb *database, GBytes *pack, uint64_t max_size, GError **error)
{
    uint32_t count = 0;
    if (!pack_measure(g_bytes_get_data(pack, nullptr), g_bytes_get_size(pack), max_size, &count,
                      error))
        return false;
    if (!count)
        return true;
    g_autofree char *folder = scratch_make(error);
    if (!folder)
        return false;

    bool good = write_index(folder, pack, error);
    g_autoptr(GPtrArray) paths = scratch_list(folder);
    for (guint i = 0; good && i < paths->len; i++)
        if (g_str_has_suffix(paths->pdata[i], ".idx"))
            good = open_pack(database, paths->pdata[i], error);
    scratch_remove(folder);
    return good;
}
