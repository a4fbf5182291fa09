/* A repository elsewhere: list its branches, then fetch what the tasks want until they are done. */
#include "probes/sources/git/repository.h"
#include "probes/sources/git/transport.h"

constexpr int MAX_WANTS =
    4096; /* in one request, which keeps it well below nginx's limit of 1 MB */
#define MAX_FETCHES 100
constexpr int REPLIES_KEPT = 4; /* the packs of one read may total this many times `max_size` */

typedef struct {
    Repository repository;
    Transport *transport;
    bool discovered; /* in this read; until then, trouble may only mean that the route changed */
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
    remote->transport->free(remote->transport);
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

static bool check_answer(const Remote *remote, const Answer *answer, GError **error)
{
    if (answer->too_large && remote->repository.objects->filter == FILTER_NONE)
        return fail(error,
                    "%s; this host sends whole checkouts, unless it is given "
                    "uploadpack.allowFilter=true",
                    answer->error);
    return !answer->error || fail(error, "%s", answer->error);
}

/* Returns whether the fetch's failure leaves something else to try. */
static bool recover(Remote *remote, const Answer *answer, const GError *error)
{
    Objects *objects = remote->repository.objects;
    if (objects->filter != FILTER_NONE &&
        g_error_matches(error, FETCH_ERROR, FETCH_FILTER_REFUSED)) {
        objects->filter++; /* a server may forbid one kind of filter */
        return true;
    }
    /* One object that is too large, or that a shallow repository lacks, must not spoil the rest. */
    bool too_large = answer->too_large || g_error_matches(error, FETCH_ERROR, FETCH_TOO_LARGE);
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
    objects->filter = FILTER_BLOBS;
    return true;
}

static void on_pack(const Answer *answer, void *context)
{
    Remote *remote = context;
    g_autoptr(GError) error = nullptr;
    g_autoptr(GBytes) pack = check_answer(remote, answer, &error)
                                 ? wire_parse_pack(answer->body, answer->size, &error)
                                 : nullptr;
    if (pack && objects_add_pack(remote->repository.objects, pack, &error)) {
        remote->received += answer->size;
        if (note_absentees(remote))
            advance(remote);
        else
            give_up(remote, "the git server left out an object that was asked for");
    } else if (!pack && !remote->discovered && answer->may_have_moved) {
        discover(remote);
    } else if (recover(remote, answer, error)) {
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
        .have = wants->has_base ? &wants->base.id : nullptr,
        .filter = objects->filter,
    });
    remote->fetches++;
    remote->transport->ask(remote->transport, body, on_pack, remote);
}

static void advance(Remote *remote)
{
    Repository *repository = &remote->repository;
    bool filters = repository->objects->filter == FILTER_TREES;
    repository->route = remote->transport->route | (filters ? ROUTE_FILTERS : 0);
    repository_advance(repository);
    if (!repository->pending->len)
        remote_free(remote);
    else if (remote->received / REPLIES_KEPT > (uint64_t)repository->source->max_size)
        give_up(remote, "more was to be fetched than max_size allows for one read");
    else if (remote->fetches >= MAX_FETCHES)
        give_up(remote, "more than " G_STRINGIFY(MAX_FETCHES) " fetches were needed for one read");
    else if (remote->discovered || filters)
        fetch(remote);
    else
        discover(remote); /* the host may have gained filters since */
}

static void on_refs(const Answer *answer, void *context)
{
    Remote *remote = context;
    Repository *repository = &remote->repository;
    g_autoptr(GError) error = nullptr;
    refs_clear(&repository->refs);
    refs_init(&repository->refs);
    bool listed = check_answer(remote, answer, &error) &&
                  wire_parse_refs(answer->body, answer->size, &repository->refs, &error);
    if (listed && !remote->lists_all && !repository_has_branches(repository)) {
        remote->lists_all = true;
        list_refs(remote);
    } else if (listed) {
        repository->covers_until = answer->covers_until;
        repository_begin(repository);
        advance(remote);
    } else if (!remote->discovered && answer->may_have_moved) {
        discover(remote);
    } else {
        give_up(remote, error->message);
    }
}

static void list_refs(Remote *remote)
{
    g_auto(GStrv) prefixes = repository_prefixes(&remote->repository);
    remote->lists_all |= !*prefixes[0];
    g_autoptr(GBytes) body = wire_list_request(remote->lists_all ? (const char *[]){"", nullptr}
                                                                 : (const char **)prefixes);
    remote->transport->ask(remote->transport, body, on_refs, remote);
}

static void on_capabilities(const Answer *answer, void *context)
{
    Remote *remote = context;
    Filter *filter = &remote->repository.objects->filter;
    g_autoptr(GError) error = nullptr;
    remote->discovered = true;
    if (!check_answer(remote, answer, &error) ||
        !wire_parse_capabilities(answer->body, answer->size, filter, &error)) {
        bool is_old = g_error_matches(error, FETCH_ERROR, FETCH_OLD_PROTOCOL);
        g_autofree char *why =
            g_strjoin("; ", error->message, is_old ? remote->transport->v2_cure : nullptr, nullptr);
        give_up(remote, why);
    } else if (remote->repository.pending) {
        advance(remote);
    } else {
        list_refs(remote);
    }
}

static void discover(Remote *remote)
{
    remote->transport->ask(remote->transport, nullptr, on_capabilities, remote);
}

void remote_read(Source *source, Transport *transport)
{
    Remote *remote = g_new(Remote, 1);
    *remote = (Remote){
        .repository = {source, objects_new_remote(source->max_size)},
        .transport = transport,
        .asked = g_array_new(FALSE, FALSE, sizeof(git_oid)),
        .batch = MAX_WANTS,
    };
    bool had_filters = repository_last_route(source) & ROUTE_FILTERS;
    remote->repository.objects->filter = had_filters ? FILTER_TREES : FILTER_NONE;
    if (transport->route)
        list_refs(remote);
    else
        discover(remote);
}
