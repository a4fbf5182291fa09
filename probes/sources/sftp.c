/* A file on an sftp server, or those that a pattern matches: folders are listed, then files are
 * looked at, and fetched if they have changed. */

#include "base/hash.h"
#include "base/url.h"
#include "probes/sources/files.h"
#include "probes/sources/glob.h"
#include "probes/sources/source.h"

/* So few that a long backlog does not hold up the server's other probes. */
constexpr int AT_ONCE = 4;
constexpr int RECHECKS = 50;
constexpr int64_t LISTING_SIZE = 32 * MEGABYTE;

typedef struct {
    Source *source;
    Glob glob;
    char *server; /* the URL up to its path */
    char *folder; /* the fixed one, unescaped; empty for one file */
    Files *files;
    GQueue steps; /* of Step, yet to be asked for */
    unsigned in_flight, matches;
    char *failure;  /* a folder could not be listed, so nothing is known */
    char *deferral; /* the server stopped answering, so the remaining files are left */
} Crawl;

typedef enum {
    LIST,
    LOOK, /* at a file's size and time */
    FETCH,
    TRY_AS_FOLDER, /* libcurl has one error for a lost connection and for reading a folder */
} Action;

typedef struct {
    Crawl *crawl;
    Action action;
    char *name;      /* relative to the fixed folder */
    unsigned level;  /* of the pattern's part to match in a listing */
    uint64_t offset; /* to fetch from */
    char *doubt;     /* why the file could not be read, while it is tried as a folder */
} Step;

static void ask(Step *step);
static void proceed(Crawl *crawl);

static void add_step(Crawl *crawl, const char *name, unsigned level)
{
    Step *step = g_new(Step, 1);
    *step = (Step){crawl, LIST, g_strdup(name), level};
    if (level < crawl->glob.count) {
        g_queue_push_head(&crawl->steps, step);
        return;
    }
    step->action = files_has_stamp(crawl->files, name) ? LOOK : FETCH;
    step->offset = files_needed_from(crawl->files, name);
    g_queue_push_tail(&crawl->steps, step);
}

static void step_free(Step *step)
{
    g_free(step->name);
    g_free(step->doubt);
    g_free(step);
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
    g_autoptr(GString) path = g_string_new(nullptr);
    for (char **name = names; *name && !crawl->failure; name++) {
        path_append(g_string_assign(path, step->name), *name);
        unsigned next = glob_append_plain(&crawl->glob, step->level + 1, path);
        if (++crawl->matches > MAX_MATCHES)
            crawl->failure = g_strdup(TOO_MANY_MATCHES);
        else if (next < crawl->glob.count || !files_is_resting(crawl->files, path->str))
            add_step(crawl, path->str, next);
    }
}

static void defer(Crawl *crawl, const char *name, const char *why)
{
    if (!crawl->deferral)
        crawl->deferral = *crawl->folder ? g_strdup_printf("%s: %s", name, why) : g_strdup(why);
    files_defer(crawl->files, name, crawl->deferral);
}

/* The time is asked for before the bytes, so a change between the two shows at the next read. */
static FileVersion version_in(const Step *step, const Reply *reply)
{
    bool has_bytes = step->action == FETCH && !reply->error;
    FileVersion version = {step->name, 0, reply->modified, reply->stated_size, 0, reply->body};
    if (step->action == FETCH)
        version.size = step->offset + (has_bytes ? reply->size : reply->stated_size);
    version.offset = step->offset <= version.size ? step->offset : 0;
    if (reply->modified && reply->modified <= time_now() - SETTLED)
        version.stamp = hash_number(hash_number(0, reply->modified), version.size);
    return version;
}

/* Returns whether the step has more to ask. */
static bool take_file(Step *step, const Reply *reply)
{
    Files *files = step->crawl->files;
    FileVersion version = version_in(step, reply);
    if (reply->absent) {
        files_add_absent(files, step->name, 0);
    } else if (reply->denied || reply->too_large) {
        files_refuse(files, &version, reply->error);
    } else if (reply->past_end) {
        step->offset = 0;
        return true;
    } else if (reply->error && step->action == FETCH && reply->modified) {
        step->action = TRY_AS_FOLDER;
        step->doubt = g_strdup(reply->error);
        return true;
    } else if (reply->error) {
        defer(step->crawl, step->name, reply->error);
    } else if (step->action == LOOK) {
        step->action = FETCH;
        step->offset = version.offset;
        return !files_is_unchanged(files, step->name, version.stamp) &&
               files_admit(files, &version);
    } else {
        step->offset = 0;
        return !files_take(files, &version);
    }
    return false;
}

static void take_folder(Crawl *crawl, const Step *step, const Reply *reply)
{
    if (reply->error)
        defer(crawl, step->name, step->doubt);
    else if (*crawl->folder)
        files_add_absent(crawl->files, step->name, 0);
    else
        files_add_unreadable(crawl->files, step->name, IS_A_FOLDER);
}

static void on_reply(const Reply *reply, void *context)
{
    Step *step = context;
    Crawl *crawl = step->crawl;
    crawl->in_flight--;
    if (step->action == LIST) {
        take_listing(crawl, step, reply);
    } else if (step->action == TRY_AS_FOLDER) {
        take_folder(crawl, step, reply);
    } else if (take_file(step, reply)) {
        ask(step);
        return;
    }
    step_free(step);
    proceed(crawl);
}

static void ask(Step *step)
{
    Crawl *crawl = step->crawl;
    bool listing = step->action == LIST || step->action == TRY_AS_FOLDER;
    const char *slash = listing && *step->name ? "/" : "";
    g_autofree char *path = g_strconcat(crawl->folder, step->name, slash, nullptr);
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    g_autofree char *url = g_strconcat(crawl->server, escaped, nullptr);
    Request request = {
        .url = url,
        .access = source_access(crawl->source),
        .offset = step->action == FETCH ? step->offset : 0,
        .without_body = step->action == LOOK,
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
    else
        files_finish(crawl->files, nullptr, crawl->source->now);

    files_free(crawl->files);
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
           (!crawl->deferral || ((Step *)g_queue_peek_head(&crawl->steps))->action == LIST))
        ask(g_queue_pop_head(&crawl->steps));
    if (!crawl->in_flight)
        conclude(crawl);
}

void sftp_start(Source *source)
{
    const char *written = url_parts(source->url).path;
    g_autofree char *unescaped = g_uri_unescape_string(written, nullptr);
    const char *path = unescaped ? unescaped : written;
    Crawl *crawl = g_new(Crawl, 1);
    *crawl = (Crawl){source, .server = g_strndup(source->url, written - source->url)};

    g_autoptr(GError) error = nullptr;
    if (!glob_is_pattern(written) && (!*path || g_str_has_suffix(path, "/"))) {
        crawl->failure = g_strdup(IS_A_FOLDER);
    } else if (!glob_is_pattern(written)) {
        crawl->folder = g_strdup("");
        crawl->files = files_new_shared(source->tasks, nullptr, 0);
        add_step(crawl, path, 0);
    } else if (glob_parse(path, &crawl->glob, &error)) {
        g_autofree char *folder = glob_folder(&crawl->glob);
        crawl->folder = g_strconcat("/", folder, nullptr);
        crawl->files = files_new_shared(source->tasks, crawl->folder, RECHECKS);
        add_step(crawl, "", crawl->glob.fixed);
    } else {
        crawl->failure = g_strdup(error->message);
    }
    proceed(crawl);
}
