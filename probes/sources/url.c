/* One file over HTTP. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/url.h"
#include "probes/cursor.h"
#include "probes/sources/files.h"
#include "probes/sources/source.h"

/* The header that asks whether the file has changed, and when the server last ignored a range. */
#define NOTE_LAYOUT "url 1"
constexpr int LONGEST_VALIDATOR = 200;
/* A range is asked for uncompressed, so it is dear to ask a server that ignores it. */
constexpr Seconds RANGES_RETRIED_AFTER = DAY;

typedef struct {
    Source *source;
    Files *files;
    char *name;
    char *condition; /* NULL unless every task last saw the same version */
    Time range_ignored_at;
    uint64_t offset; /* that was asked for */
} Download;

static void ask(Download *download);

static void download_free(Download *download)
{
    files_free(download->files);
    g_free(download->name);
    g_free(download->condition);
    g_free(download);
}

static bool is_settled(const Reply *reply)
{
    return reply->modified && reply->date - reply->modified >= SETTLED;
}

/* The ETags of nginx and others are made from the time, and so are no better than it. */
static GBytes *note_for(const Download *download, const Reply *reply)
{
    const char *etag = reply_header(reply, "ETag"), *date = reply_header(reply, "Last-Modified");
    const char *validator = etag ? etag : date;
    bool is_usable = validator && strlen(validator) <= LONGEST_VALIDATOR &&
                     g_str_is_ascii(validator) && !strchr(validator, '\r') &&
                     (!date || is_settled(reply));
    g_autofree char *condition =
        is_usable
            ? g_strconcat(etag ? "If-None-Match: " : "If-Modified-Since: ", validator, nullptr)
            : g_strdup("");
    CursorPart parts[] = {{condition, strlen(condition)},
                          {&download->range_ignored_at, sizeof(Time)}};
    return cursor_join(NOTE_LAYOUT, parts, G_N_ELEMENTS(parts));
}

static void read_notes(Download *download)
{
    const GPtrArray *tasks = download->source->tasks;
    GBytes *shared = ((Task *)tasks->pdata[0])->note;
    for (guint i = 1; shared && i < tasks->len; i++) {
        const Task *task = tasks->pdata[i];
        shared = task->note && g_bytes_equal(task->note, shared) ? shared : nullptr;
    }
    CursorPart parts[2];
    cursor_split(shared, NOTE_LAYOUT, parts, G_N_ELEMENTS(parts));
    download->condition = parts[0].size ? g_strndup(parts[0].data, parts[0].size) : nullptr;
    cursor_part_copy(parts[1], &download->range_ignored_at, sizeof(Time));
}

/* Scripts label plain text as HTML too, so the label alone does not decide. */
static bool is_page(const Reply *reply)
{
    const char *start = reply->body + strspn(reply->body, " \t\r\n");
    const char *type = reply_header(reply, "Content-Type");
    return type && g_ascii_strncasecmp(type, "text/html", 9) == 0 && *start != '{' &&
           (*start == '<' || strstr(start, "</"));
}

/* Whether a partial reply is the file's own bytes, from where they were asked for to its end. */
static bool is_tail(const Download *download, const Reply *reply)
{
    uint64_t size = download->offset + reply->size;
    g_autofree char *range =
        g_strdup_printf("bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, download->offset, size - 1, size);
    const char *stated = reply_header(reply, "Content-Range");
    const char *encoding = reply_header(reply, "Content-Encoding");
    return !reply->error && stated && g_ascii_strcasecmp(stated, range) == 0 &&
           (!encoding || g_ascii_strcasecmp(encoding, "identity") == 0);
}

/* False if the whole file is needed. */
static bool take(Download *download, const Reply *reply, uint64_t offset)
{
    /* The stamp is not made from the ETag, since a compressed reply has another. */
    FileVersion version = {download->name,       0,      reply->modified,
                           offset + reply->size, offset, reply->body};
    if (is_settled(reply))
        version.stamp = hash_number(hash_number(0, reply->modified), version.size);
    if (!files_take(download->files, &version))
        return false;
    g_autoptr(GBytes) note = note_for(download, reply);
    files_finish(download->files, note, source_covered_until(download->source, reply));
    return true;
}

/* False if the whole file is needed. */
static bool handle(Download *download, const Reply *reply)
{
    Source *source = download->source;
    long status = reply->status;
    if (download->offset && status == 206 && is_tail(download, reply))
        return take(download, reply, download->offset);
    if (download->offset && status == 416) /* the file has shrunk */
        return false;
    bool broke_off = reply->error && !reply_header(reply, "Content-Encoding");
    bool refuses_range =
        download->offset && !broke_off && (status == 206 || status == 400 || status == 501);
    /* nginx answers any range of an empty file with 200. */
    if (refuses_range || (download->offset && status == 200 && reply->size > download->offset))
        download->range_ignored_at = source->now;
    if (refuses_range)
        return false;

    if (reply->error) {
        source_fail(source, reply->error);
    } else if (status == 304 && download->condition) {
        for (guint i = 0; i < source->tasks->len; i++) {
            Task *task = source->tasks->pdata[i];
            files_finish_unchanged(task, task->note, source_covered_until(source, reply));
        }
    } else if (status != 200 && status != 203) {
        source_fail_http(source, reply);
    } else if (is_page(reply)) {
        source_fail(source, HTML_PAGE);
    } else {
        take(download, reply, 0);
    }
    return true;
}

static void on_reply(const Reply *reply, void *context)
{
    Download *download = context;
    if (handle(download, reply)) {
        download_free(download);
        return;
    }
    download->offset = 0;
    g_clear_pointer(&download->condition, g_free);
    ask(download);
}

static void ask(Download *download)
{
    Source *source = download->source;
    Request request = {
        .url = source->url,
        .access = source_access(source),
        .headers = (const char *[]){download->condition, nullptr},
        .offset = download->offset,
        .max_size = source->max_size,
        .follow_redirects = true,
    };
    transfer_start(source->loop, &request, on_reply, download);
}

void url_start(Source *source)
{
    UrlParts parts = url_parts(source->url);
    char *name = g_uri_unescape_segment(parts.path, parts.query, nullptr);
    Download *download = g_new(Download, 1);
    *download = (Download){
        .source = source,
        .files = files_new_shared(source->tasks, nullptr, 0),
        .name = name ? name : g_strdup(""),
    };
    read_notes(download);
    if (source->now >= download->range_ignored_at + RANGES_RETRIED_AFTER)
        download->offset = files_needed_from(download->files, download->name);
    ask(download);
}
