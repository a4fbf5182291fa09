/* A repository's objects: all of a local one, or those fetched so far from a remote one.
 *
 * Code that reads them is the same for both. Where an object is not here yet, asking for it notes
 * that it is wanted; the remote source fetches all that is wanted, and runs that code again. */
#pragma once

#include "base/times.h"
#include "probes/sources/git/library.h"
#include "probes/sources/git/wire.h"

/* Each kind is fetched by a request of its own, in this order. */
typedef enum {
    WANT_HISTORY,  /* commits and their ancestors */
    WANT_BRANCHES, /* the same, on a further branch: what lies behind the base is not needed */
    WANT_CONTENTS, /* trees and blobs */
    WANT_HINTS,    /* commits that a read can do without */
    WANT_KINDS,
} WantKind;

/* A commit whose ancestors and files a task has no more need of. */
typedef struct {
    git_oid id;
    Time time;
} Base;

typedef struct {
    GArray *ids; /* of git_oid, each once */
    unsigned depth;
    bool has_base; /* every task that wants these has one, and `base` is the oldest */
    Base base;
} Wants;

typedef struct {
    git_repository *repository; /* NULL until a remote's first pack */
    git_odb *database;
    uint64_t max_size;
    bool remote;
    Filter filter;
    char *closed; /* why nothing more will be fetched, or NULL */

    Wants wants[WANT_KINDS];
    GHashTable *wanted;   /* the ids in `wants` */
    GHashTable *withheld; /* commits that did not come, each with the base that it lies behind */
    GHashTable *lost;     /* the objects that cannot be had, each with the reason */
} Objects;

Objects *objects_new_remote(uint64_t max_size);
Objects *objects_new_local(git_repository *local, uint64_t max_size, GError **error);
void objects_free(Objects *objects);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Objects, objects_free)

/* For the remote source. */
bool objects_add_pack(Objects *objects, GBytes *pack, GError **error);
void objects_forget_wants(Objects *objects);
void objects_mark_withheld(Objects *objects, const git_oid *id, const git_oid *base);
void objects_mark_lost(Objects *objects, const git_oid *id, const char *why);

bool objects_have(const Objects *objects, const git_oid *id);

/* Whether the server has shown that an absent commit is an ancestor of `base`. */
bool objects_is_behind(const Objects *objects, const git_oid *id, const git_oid *base);

/* Why an absent object will never come, or NULL if it may. */
const char *objects_why_lost(const Objects *objects, const git_oid *id);

/* One attempt at a task. It is complete if it ends neither waiting nor with an error. */
typedef struct {
    Objects *objects;
    bool waiting;
    GError *error;
} Attempt;

void attempt_clear(Attempt *attempt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

bool attempt_is_complete(const Attempt *attempt);

/* For a part that the task can do without: waits for it only while it may yet be completed. */
void attempt_wait_if_useful(Attempt *attempt, const Attempt *part);

/* How to ask for a commit that is absent. */
typedef struct {
    WantKind kind;
    unsigned depth;
    const Base *base; /* or NULL */
} Asking;

/* Whether the object is here. If not, the attempt is left waiting or with an error. */
bool attempt_need_content(Attempt *attempt, const git_oid *id);

/* Each needs the object, and returns it or NULL. */
git_commit *attempt_commit(Attempt *attempt, const git_oid *id, Asking asking);
git_tree *attempt_tree(Attempt *attempt, const git_oid *id);
