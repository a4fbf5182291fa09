/* One file over HTTP or sftp. Its note is the header that asks whether it has changed. */
#include <string.h>

#include "base/url.h"
#include "probes/sources/files.h"
#include "probes/sources/source.h"

#define LONGEST_VALIDATOR 200
/* Last-Modified, and the ETags of nginx and others, count whole seconds. A file that was changed
 * more lately than this may change again and keep them. */
#define SETTLED ((Seconds)2)

static GBytes *condition_for(const Reply *reply)
{
    const char *etag = reply_header(reply, "ETag");
    const char *last_modified = reply_header(reply, "Last-Modified");
    const char *validator = etag ? etag : last_modified;
    bool settled = reply->modified && reply->date - reply->modified >= SETTLED;
    if (!validator || strlen(validator) > LONGEST_VALIDATOR || strchr(validator, '\r') ||
        (last_modified && !settled))
        return NULL;
    char *header = g_strconcat(etag ? "If-None-Match: " : "If-Modified-Since: ", validator, NULL);
    return g_bytes_new_take(header, strlen(header));
}

/* NULL unless every task last saw the same version. */
static GBytes *shared_condition(const Source *source)
{
    GBytes *shared = ((Task *)source->tasks->pdata[0])->note;
    for (guint i = 1; shared && i < source->tasks->len; i++) {
        const Task *task = source->tasks->pdata[i];
        if (!task->note || !g_bytes_equal(task->note, shared))
            return NULL;
    }
    return shared;
}

/* Scripts label plain text as HTML too, so the label alone does not decide. */
static bool is_page(const Reply *reply)
{
    const char *start = reply->body + strspn(reply->body, " \t\r\n");
    const char *type = reply_header(reply, "Content-Type");
    return type && g_ascii_strncasecmp(type, "text/html", 9) == 0 && *start != '{' &&
           (*start == '<' || strstr(start, "</"));
}

static void read_body(Source *source, const Reply *reply)
{
    const char *path = url_parts(source->url).path;
    g_autofree char *name = g_uri_unescape_segment(path, path + strcspn(path, "?#"), NULL);
    g_autoptr(GBytes) note = condition_for(reply);
    for (guint i = 0; i < source->tasks->len; i++) {
        g_autoptr(Files) files = files_new(source->tasks->pdata[i], NULL);
        files_add(files, name ? name : "", 0, reply->body, reply->size);
        files_finish(files, note, source_covered_until(source, reply));
    }
}

static void on_reply(const Reply *reply, void *context)
{
    Source *source = context;
    bool http = g_ascii_strncasecmp(source->url, "http", 4) == 0;
    if (reply->error) {
        source_fail(source, reply->error);
    } else if (reply->status == 304 && shared_condition(source)) {
        for (guint i = 0; i < source->tasks->len; i++) {
            Task *task = source->tasks->pdata[i];
            files_finish_unchanged(task, task->note, source_covered_until(source, reply));
        }
    } else if (http && reply->status != 200 && reply->status != 203) {
        source_fail_http(source, reply);
    } else if (is_page(reply)) {
        source_fail(source, HTML_PAGE);
    } else {
        read_body(source, reply);
    }
}

void url_start(Source *source)
{
    if (g_ascii_strncasecmp(source->url, "sftp", 4) == 0 && g_str_has_suffix(source->url, "/")) {
        source_fail(source, IS_A_FOLDER);
        return;
    }
    GBytes *note = shared_condition(source);
    g_autofree char *condition =
        note ? g_strndup(g_bytes_get_data(note, NULL), g_bytes_get_size(note)) : NULL;
    Request request = {
        .url = source->url,
        .access = source_access(source),
        .headers = (const char *[]){condition, NULL},
        .max_size = source->max_size,
        .follow_redirects = true,
    };
    transfer_start(source->loop, &request, on_reply, source);
}
