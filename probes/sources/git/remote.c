/* A repository over HTTP: list its branches, then fetch what the tasks want until they are done. */
#include <string.h>

#include "probes/sources/git/repository.h"

#define DISCOVERY "/info/refs?service=git-upload-pack"
#define SERVICE "/git-upload-pack"
#define MAX_WANTS 4096 /* in one request, which keeps it well below nginx's limit of 1 MB */
#define MAX_FETCHES 100
#define REPLIES_KEPT 4 /* the packs of one read may total this many times `max_size` */

/* What an earlier read learned, so that this one need not ask. */
enum {
    ROUTE_KNOWN = 1 << 0,
    ROUTE_ADDS_DOT_GIT = 1 << 1,
    ROUTE_FILTERS = 1 << 2,
};

typedef struct {
    Repository repository;
    char *url;
    Access access;
    bool discovered; /* in this read; until then, trouble may only mean that the route changed */
    bool left_origin;
    bool lists_all;

    /* The fetch in flight. */
    WantKind kind;
    GArray *asked; /* of git_oid */
    bool with_base;
    git_oid base;

    guint batch, fetches;
    uint64_t received;
} Remote;

static void discover(Remote *remote);
static void advance(Remote *remote);
static void list_refs(Remote *remote);

static void remote_free(Remote *remote)
{
    repository_clear(&remote->repository);
    g_array_unref(remote->asked);
    g_free(remote->url);
    g_free(remote);
}

/* Ends the read. Tasks that can do without what they wanted still finish. */
static void give_up(Remote *remote, const char *why)
{
    Repository *repository = &remote->repository;
    repository->objects->closed = g_strdup(why);
    if (repository->pending)
        repository_advance(repository);
    else
        source_fail(repository->source, why);
    remote_free(remote);
}

static void send_request(Remote *remote, GBytes *body, ReplyHandler handler)
{
    const Source *source = remote->repository.source;
    g_autofree char *url = g_strconcat(remote->url, body ? SERVICE : DISCOVERY, NULL);
    /* Some hosts serve git's protocol only to a client whose name begins with "git/". */
    const char *headers[] = {"User-Agent: git/noshow-" NOSHOW_VERSION, "Git-Protocol: version=2",
                             body ? "Content-Type: application/x-git-upload-pack-request" : NULL,
                             NULL};
    Request request = {
        .url = url,
        .access = remote->access,
        .headers = headers,
        .body = body,
        .max_size = source->max_size,
        .follow_redirects = true,
        .http_1_1 = true, /* over HTTP/2, GitHub has refused anonymous reads */
        .continues = remote->discovered || remote->repository.pending,
    };
    transfer_start(source->loop, &request, handler, remote);
}

static bool check_reply(const Remote *remote, const Reply *reply, GError **error)
{
    if (reply->too_large && remote->repository.objects->filter == FILTER_NONE)
        return fail(error,
                    "%s; this host sends whole checkouts, unless it is given "
                    "uploadpack.allowFilter=true",
                    reply->error);
    if (reply->error)
        return fail(error, "%s", reply->error);
    if (reply->status == 200)
        return true;
    Reply seen = *reply;
    seen.left_origin |= remote->left_origin;
    g_autofree char *why = source_http_trouble(remote->repository.source, &seen);
    return fail(error, "%s", why);
}

/* Sends later requests straight to where a redirect led, with no credentials if it left. */
static void follow(Remote *remote, const Reply *reply, const char *ending)
{
    if (!g_str_has_suffix(reply->url, ending))
        return;
    char *url = g_strndup(reply->url, strlen(reply->url) - strlen(ending));
    if (reply->left_origin) {
        remote->access = access_anonymous(&remote->access);
        remote->left_origin = true;
    } else if (g_str_has_suffix(url, ".git") && !g_str_has_suffix(remote->url, ".git")) {
        remote->repository.route |= ROUTE_ADDS_DOT_GIT;
    }
    g_free(remote->url);
    remote->url = url;
}

/* Asking again with the same credentials, or of a host that is silent, would not help. */
static bool may_be_stale_route(const Remote *remote, const Reply *reply)
{
    return !remote->discovered && reply->status && reply->status != 401 && reply->status != 429 &&
           !reply->too_large;
}

static void set_filter(Remote *remote, Filter filter)
{
    remote->repository.objects->filter = filter;
    remote->repository.route &= ~ROUTE_FILTERS;
    remote->repository.route |= filter == FILTER_TREES ? ROUTE_FILTERS : 0;
}

/* Returns whether the fetch's failure leaves something else to try. */
static bool recover(Remote *remote, const Reply *reply, const GError *error)
{
    Objects *objects = remote->repository.objects;
    if (objects->filter != FILTER_NONE &&
        g_error_matches(error, FETCH_ERROR, FETCH_FILTER_REFUSED)) {
        set_filter(remote, objects->filter + 1); /* a server may forbid one kind of filter */
        return true;
    }
    /* One object that is too large, or that a shallow repository lacks, must not spoil the rest. */
    bool too_large = reply->too_large || g_error_matches(error, FETCH_ERROR, FETCH_TOO_LARGE);
    bool unknown = g_error_matches(error, FETCH_ERROR, FETCH_UNKNOWN_OBJECT);
    bool of_one_object =
        remote->kind == WANT_CONTENTS ? too_large : remote->kind != WANT_HINTS && unknown;
    if (of_one_object && remote->asked->len > 1) {
        remote->batch = remote->asked->len / 2;
    } else if (of_one_object) {
        objects_mark_lost(objects, (const git_oid *)remote->asked->data, error->message);
        remote->batch = MAX_WANTS;
    }
    return of_one_object;
}

/* Under "tree:0", git leaves out a wanted object that a wanted tree contains, so that is asked for
 * again; and some servers leave out every tree. Returns false if nothing is left to try. */
static bool note_absentees(Remote *remote)
{
    Objects *objects = remote->repository.objects;
    bool any_came = false;
    for (guint i = 0; i < remote->asked->len; i++) {
        const git_oid *id = &g_array_index(remote->asked, git_oid, i);
        if (objects_have(objects, id))
            any_came = true;
        else if (remote->with_base)
            objects_mark_withheld(objects, id, &remote->base);
    }
    if (any_came || remote->with_base)
        return true;
    if (objects->filter != FILTER_TREES)
        return false;
    set_filter(remote, FILTER_BLOBS);
    return true;
}

static void on_pack(const Reply *reply, void *context)
{
    Remote *remote = context;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) pack = check_reply(remote, reply, &error)
                                 ? wire_parse_pack(reply->body, reply->size, &error)
                                 : NULL;
    if (pack && objects_add_pack(remote->repository.objects, pack, &error)) {
        remote->received += reply->size;
        if (note_absentees(remote))
            advance(remote);
        else
            give_up(remote, "the git server left out an object that was asked for");
    } else if (!pack && may_be_stale_route(remote, reply)) {
        discover(remote);
    } else if (recover(remote, reply, error)) {
        advance(remote);
    } else {
        give_up(remote, error->message);
    }
}

static void fetch(Remote *remote)
{
    const Objects *objects = remote->repository.objects;
    for (remote->kind = 0; !objects->wants[remote->kind].ids->len;)
        remote->kind++;
    const Wants *wants = &objects->wants[remote->kind];
    g_array_set_size(remote->asked, 0);
    g_array_append_vals(remote->asked, wants->ids->data, MIN(wants->ids->len, remote->batch));
    remote->with_base = wants->has_base;
    remote->base = wants->base.id;
    g_autoptr(GBytes) body = wire_fetch_request(&(Fetch){
        .wants = (const git_oid *)remote->asked->data,
        .count = remote->asked->len,
        .depth = wants->depth,
        .have = wants->has_base ? &wants->base.id : NULL,
        .filter = objects->filter,
    });
    remote->fetches++;
    send_request(remote, body, on_pack);
}

static void advance(Remote *remote)
{
    Repository *repository = &remote->repository;
    repository_advance(repository);
    if (!repository->pending->len)
        remote_free(remote);
    else if (remote->received / REPLIES_KEPT > (uint64_t)repository->source->max_size)
        give_up(remote, "more was to be fetched than max_size allows for one read");
    else if (remote->fetches >= MAX_FETCHES)
        give_up(remote, "more than " G_STRINGIFY(MAX_FETCHES) " fetches were needed for one read");
    else if (remote->discovered || (repository->route & ROUTE_FILTERS))
        fetch(remote);
    else
        discover(remote); /* the host may have gained filters since */
}

static void on_refs(const Reply *reply, void *context)
{
    Remote *remote = context;
    Repository *repository = &remote->repository;
    g_autoptr(GError) error = NULL;
    refs_clear(&repository->refs);
    refs_init(&repository->refs);
    if (check_reply(remote, reply, &error) &&
        wire_parse_refs(reply->body, reply->size, &repository->refs, &error)) {
        follow(remote, reply, SERVICE);

        if (!remote->lists_all && !repository_has_branches(repository)) {
            remote->lists_all = true;
            list_refs(remote);
            return;
        }
        repository->covers_until = source_covered_until(repository->source, reply);
        repository_begin(repository);
        advance(remote);
    } else if (may_be_stale_route(remote, reply)) {
        discover(remote);
    } else {
        give_up(remote, error->message);
    }
}

static void list_refs(Remote *remote)
{
    g_auto(GStrv) prefixes = repository_prefixes(&remote->repository);
    remote->lists_all |= !*prefixes[0];
    g_autoptr(GBytes) body =
        wire_list_request(remote->lists_all ? (const char *[]){"", NULL} : (const char **)prefixes);
    send_request(remote, body, on_refs);
}

static void on_capabilities(const Reply *reply, void *context)
{
    Remote *remote = context;
    g_autoptr(GError) error = NULL;
    Filter filter;
    remote->discovered = true;
    if (!check_reply(remote, reply, &error) ||
        !wire_parse_capabilities(reply->body, reply->size, &filter, &error)) {
        give_up(remote, error->message);
        return;
    }
    follow(remote, reply, DISCOVERY);
    set_filter(remote, filter);
    if (remote->repository.pending)
        advance(remote);
    else
        list_refs(remote);
}

static void set_route(Remote *remote, uint32_t route)
{
    const Source *source = remote->repository.source;
    int length = (int)strlen(source->url);
    while (source->url[length - 1] == '/')
        length--;
    g_free(remote->url);
    remote->url =
        g_strdup_printf("%.*s%s", length, source->url, route & ROUTE_ADDS_DOT_GIT ? ".git" : "");
    remote->access = source_access(source);
    remote->left_origin = false;
    remote->repository.route = route | ROUTE_KNOWN;
}

static void discover(Remote *remote)
{
    set_route(remote, remote->repository.route & ROUTE_FILTERS);
    send_request(remote, NULL, on_capabilities);
}

void git_remote_start(Source *source)
{
    Remote *remote = g_new(Remote, 1);
    *remote = (Remote){
        .repository = {source, objects_new_remote(source->max_size)},
        .asked = g_array_new(FALSE, FALSE, sizeof(git_oid)),
        .batch = MAX_WANTS,
    };
    uint32_t route = 0;
    for (guint i = 0; !route && i < source->tasks->len; i++)
        route = repository_last_route(source->tasks->pdata[i]);
    if (!route) {
        discover(remote);
        return;
    }
    set_route(remote, route);
    set_filter(remote, route & ROUTE_FILTERS ? FILTER_TREES : FILTER_NONE);
    list_refs(remote);
}
