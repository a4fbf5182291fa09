/* git's protocol v2: the requests, and parsers for the replies. All are pure, and take
 * any bytes. */
#pragma once

#include <git2/oid.h>

#include "base/error.h"

/* The failures of a fetch that asking differently may get round. Others are NOSHOW_ERROR. */
#define FETCH_ERROR fetch_error_quark()
GQuark fetch_error_quark();

typedef enum {
    FETCH_FILTER_REFUSED,
    FETCH_UNKNOWN_OBJECT,
    FETCH_TOO_LARGE,
    FETCH_OLD_PROTOCOL,
} FetchError;

/* How much of what a wanted object refers to the server can leave out. */
typedef enum {
    FILTER_TREES, /* "tree:0": nothing comes but what is wanted, and a commit's ancestors */
    FILTER_BLOBS, /* "blob:none" */
    FILTER_NONE,
} Filter;

typedef struct {
    char *name; /* without refs/heads/ */
    git_oid tip;
} Branch;

typedef struct {
    GArray *branches; /* of Branch */
    Branch head; /* named as the branch that it points to, or "HEAD"; no name if it is unborn */
} Refs;

void refs_init(Refs *refs);
void refs_clear(Refs *refs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Refs, refs_clear)

/* Takes HEAD or a branch by its full name, and ignores any other. `target` is the full name that a
 * symbolic reference points to, or NULL. */
void refs_add(Refs *refs, const char *name, const git_oid *tip, const char *target);

/* The branch of that name, which may be "HEAD"; or NULL. */
const Branch *refs_find(const Refs *refs, const char *name);

typedef struct {
    const git_oid *wants;
    size_t count;
    unsigned depth;      /* of history below wanted commits; 0 if none is wanted */
    const git_oid *have; /* a commit whose ancestors and files need not come, or NULL */
    Filter filter;
} Fetch;

/* Asks for HEAD, and for the branches whose names begin with one of the prefixes. */
GBytes *wire_list_request(const char *const *prefixes);
GBytes *wire_fetch_request(const Fetch *fetch);

typedef enum {
    STREAM_GOES_ON,
    STREAM_WHOLE,   /* it has come to its flush */
    STREAM_REFUSED, /* it has come to an error, after which the server exits */
    STREAM_NOT_GIT,
} StreamState;

/* For a reply on a stream, where no EOF ends it. Goes on from `scanned`, and moves that past the
 * whole packets. */
StreamState wire_scan(const char *reply, size_t size, size_t *scanned);

/* The reply to GET info/refs, or a server's first words over SSH. */
bool wire_parse_capabilities(const char *reply, size_t size, Filter *filter, GError **error);

/* `refs` has been initialised. */
bool wire_parse_refs(const char *reply, size_t size, Refs *refs, GError **error);

/* The pack in the reply to a fetch. */
GBytes *wire_parse_pack(const char *reply, size_t size, GError **error);
