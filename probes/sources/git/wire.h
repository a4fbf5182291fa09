/* git's protocol v2: the requests, and parsers for the replies. All are pure, and take any bytes.
 */
#pragma once

#include <git2/oid.h>

#include "base/error.h"

/* The failures of a fetch that asking differently may get round. Others are NOSHOW_ERROR. */
#define FETCH_ERROR fetch_error_quark()
GQuark fetch_error_quark(void);

typedef enum {
    FETCH_FILTER_REFUSED,
    FETCH_UNKNOWN_OBJECT,
    FETCH_TOO_LARGE,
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
    bool has_head;
    git_oid head;
} Refs;

void refs_init(Refs *refs);
void refs_clear(Refs *refs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Refs, refs_clear)

/* Takes HEAD or a branch by its full name, and ignores any other. */
void refs_add(Refs *refs, const char *name, size_t length, const git_oid *tip);

typedef struct {
    const git_oid *wants;
    size_t count;
    unsigned depth;      /* of history below wanted commits; 0 if none is wanted */
    const git_oid *have; /* a commit whose ancestors and files need not come, or NULL */
    Filter filter;
} Fetch;

GBytes *wire_list_request(void);
GBytes *wire_fetch_request(const Fetch *fetch);

/* The reply to GET info/refs. */
bool wire_parse_capabilities(const char *reply, size_t size, Filter *filter, GError **error);

/* `refs` has been initialised. */
bool wire_parse_refs(const char *reply, size_t size, Refs *refs, GError **error);

/* The pack in the reply to a fetch. */
GBytes *wire_parse_pack(const char *reply, size_t size, GError **error);
