/* The files that a pattern matches on an sftp server: folders are listed, then files fetched. */

#include "base/url.h"
#include "probes/sources/files.h"
#include "probes/sources/glob.h"
#include "probes/sources/source.h"

/* So few that a long backlog does not hold up the server's other probes. */
#define AT_ONCE 4
#define LISTING_SIZE (64 * MEGABYTE)

typedef struct {
    Source *source;
    Glob glob;
    char *server, *folder; /* the URL up to its path; the fixed folder, unescaped */
    GPtrArray *files;      /* of Files, one for each task */
    GQueue steps;          /* of Step, yet to be asked for */
    unsigned in_flight, matches;
    char *failure;  /* a folder could not be listed, so nothing is known */
    char *deferral; /* the server stopped answering, so the remaining files are left */
} Crawl;

typedef struct {
    Crawl *crawl;
    char *name;     /* relative to the fixed folder */
    unsigned level; /* of the pattern's part to match in this folder; past the last for a file */
    char *doubt;    /* why the file could not be read, while it is tried as a folder */
} Step;

static void ask(Crawl *crawl, Step *step);
static void proceed(Crawl *crawl);

static bool is_file(const Step *step)
{
    return step->level == step->crawl->glob.count;
}

static void add_step(Crawl *crawl, const char *name, unsigned level)
{
    Step *step = g_new(Step, 1);
    *step = (Step){crawl, g_strdup(name), level};
    if (is_file(step))
        g_queue_push_tail(&crawl->steps, step);
    else
        g_queue_push_head(&crawl->steps, step);
}

static void step_free(Step *step)
{
    g_free(step->name);
    g_free(step->doubt);
    g_free(step);
}

static bool is_wanted(Crawl *crawl, const char *name)
{
    bool wanted = false;
    for (guint i = 0; i < crawl->files->len; i++)
        wanted |= !files_has_ended(crawl->files->pdata[i], name);
    return wanted;
}

static void take_listing(Crawl *crawl, const Step *step, const Reply *reply)
{
    if (crawl->failure || (reply->absent && *step->name))
        return;
    if (reply->error) {
        crawl->failure =
            g_strdup_printf("cannot list %s%s: %s", crawl->folder, step->name, reply->error);
        return;
    }

    g_auto(GStrv) names =
        glob_filter_listing(crawl->glob.names[step->level], reply->body, reply->size);
    g_autoptr(GString) path = g_string_new(NULL);
    for (char **name = names; *name && !crawl->failure; name++) {
        path_append(g_string_assign(path, step->name), *name);
        unsigned next = glob_append_plain(&crawl->glob, step->level + 1, path);
        if (++crawl->matches > MAX_MATCHES)
            crawl->failure = g_strdup(TOO_MANY_MATCHES);
        else if (next < crawl->glob.count || is_wanted(crawl, path->str))
            add_step(crawl, path->str, next);
    }
}

static void defer(Crawl *crawl, const char *name, const char *why)
{
    if (!crawl->deferral)
        crawl->deferral = g_strdup_printf("%s: %s", name, why);
    for (guint i = 0; i < crawl->files->len; i++)
        files_defer(crawl->files->pdata[i], name, crawl->deferral);
}

static void take_file(Crawl *crawl, const char *name, const Reply *reply)
{
    for (guint i = 0; i < crawl->files->len; i++) {
        Files *files = crawl->files->pdata[i];
        if (reply->absent)
            files_add_absent(files, name, 0);
        else if (reply->error)
            files_add_unreadable(files, name, reply->error);
        else
            files_add(files, name, 0, reply->body, reply->size);
    }
}

static void on_reply(const Reply *reply, void *context)
{
    Step *step = context;
    Crawl *crawl = step->crawl;
    crawl->in_flight--;
    if (!is_file(step)) {
        take_listing(crawl, step, reply);
    } else if (step->doubt) {
        if (reply->error)
            defer(crawl, step->name, step->doubt);
    } else if (!reply->error || reply->absent || reply->denied || reply->too_large) {
        take_file(crawl, step->name, reply);
    } else {
        /* libcurl has one error for a lost connection and for reading what is a folder. */
        step->doubt = g_strdup(reply->error);
        ask(crawl, step);
        return;
    }
    step_free(step);
    proceed(crawl);
}

static void ask(Crawl *crawl, Step *step)
{
    bool listing = !is_file(step) || step->doubt;
    const char *slash = listing && *step->name ? "/" : "";
    g_autofree char *path = g_strconcat(crawl->folder, step->name, slash, NULL);
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    g_autofree char *url = g_strconcat(crawl->server, escaped, NULL);
    Request request = {
        .url = url,
        .access = source_access(crawl->source),
        .max_size = listing ? LISTING_SIZE : crawl->source->max_size,
    };
    crawl->in_flight++;
    transfer_start(crawl->source->loop, &request, on_reply, step);
}

static void conclude(Crawl *crawl)
{
    for (Step *step; (step = g_queue_pop_head(&crawl->steps)); step_free(step))
        if (!crawl->failure)
            defer(crawl, step->name, crawl->deferral);
    if (crawl->failure)
        source_fail(crawl->source, crawl->failure);
    for (guint i = 0; !crawl->failure && i < crawl->files->len; i++)
        files_finish(crawl->files->pdata[i], NULL, crawl->source->now);

    g_ptr_array_unref(crawl->files);
    glob_clear(&crawl->glob);
    g_free(crawl->server);
    g_free(crawl->folder);
    g_free(crawl->failure);
    g_free(crawl->deferral);
    g_free(crawl);
}

static void proceed(Crawl *crawl)
{
    while (crawl->steps.length && crawl->in_flight < AT_ONCE && !crawl->failure &&
           !(crawl->deferral && is_file(g_queue_peek_head(&crawl->steps))))
        ask(crawl, g_queue_pop_head(&crawl->steps));
    if (!crawl->in_flight)
        conclude(crawl);
}

void sftp_start(Source *source)
{
    if (!glob_is_pattern(url_parts(source->url).path)) {
        url_start(source);
        return;
    }
    const char *path = url_parts(source->url).path;
    g_autofree char *pattern = g_uri_unescape_string(path, NULL);
    g_autoptr(GError) error = NULL;
    Glob glob = {0};
    if (!glob_parse(pattern ? pattern : path, &glob, &error)) {
        source_fail(source, error->message);
        glob_clear(&glob);
        return;
    }

    g_autofree char *folder = glob_folder(&glob);
    Crawl *crawl = g_new(Crawl, 1);
    *crawl = (Crawl){
        .source = source,
        .glob = glob,
        .server = g_strndup(source->url, path - source->url),
        .folder = g_strconcat("/", folder, NULL),
        .files = g_ptr_array_new_with_free_func((GDestroyNotify)files_free),
    };
    for (guint i = 0; i < source->tasks->len; i++)
        g_ptr_array_add(crawl->files, files_new(source->tasks->pdata[i], crawl->folder));
    add_step(crawl, "", glob.fixed);
    proceed(crawl);
}
