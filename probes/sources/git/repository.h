/* The tasks of one repository, local or remote, each taken as far as the objects at hand allow. */
#pragma once

#include "probes/sources/cursor.h"
#include "probes/sources/git/objects.h"
#include "probes/sources/source.h"

typedef struct {
    Source *source;
    Objects *objects;
    Refs refs;
    Time covers_until;
    uint64_t route;     /* what a remote source would like to know next time; it opens every note */
    GPtrArray *pending; /* of GitTask */
} Repository;

/* Call once `refs` are known. Fails the tasks whose branch is not there. */
void repository_begin(Repository *repository);

/* Attempts every pending task. Those that remain have noted what they want; none does once the
 * objects are closed. */
void repository_advance(Repository *repository);

void repository_clear(Repository *repository);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Repository, repository_clear)

/* The `route` that a task's last read left, or 0. */
uint64_t repository_last_route(const Task *task);

/* What each kind of task is given. `state` is its own, from one attempt to the next. */
typedef struct {
    Task *task;
    const Repository *repository;
    const GitOptions *options;
    const git_oid *tip; /* of its branch; NULL in an empty repository */
    void *state;
    GDestroyNotify free_state;
} GitTask;

/* Each leaves the attempt complete, having finished its task, or waiting, or with an error. */
void branch_attempt(GitTask *work, Attempt *attempt);
void path_attempt(GitTask *work, Attempt *attempt);

/* For notes: a new one with the route in it; a reader of the last one, past the route. */
GByteArray *note_begin(const GitTask *work);
CursorReader note_open(const GitTask *work);
void note_put_id(GByteArray *note, const git_oid *id);
git_oid note_get_id(CursorReader *reader);
