/* The tasks of one repository, local or remote, each taken as far as the objects at hand allow. */
#pragma once

#include "probes/sources/git/objects.h"
#include "probes/sources/source.h"

typedef struct {
    Source *source;
    Objects *objects;
    Refs refs;
    Time covers_until;
    uint32_t route;     /* what a remote source would like to know next time; it is in every note */
    GPtrArray *pending; /* of GitTask */
} Repository;

/* What the names of the branches that the tasks need begin with; just "" if they need all. */
GStrv repository_prefixes(const Repository *repository);

/* Whether `refs` has each task's first branch. If not, it takes them all to say what is wrong. */
bool repository_has_branches(const Repository *repository);

/* Call once `refs` are known. Fails the tasks whose branch is not there. */
void repository_begin(Repository *repository);

/* Attempts every pending task. Those that remain have noted what they want; none does once the
 * objects are closed. */
void repository_advance(Repository *repository);

void repository_clear(Repository *repository);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Repository, repository_clear)

/* The `route` that the last read of one of its tasks left, or 0. */
uint32_t repository_last_route(const Source *source);

/* What each kind of task is given. `state` is its own, from one attempt to the next. */
typedef struct {
    Task *task;
    const Repository *repository;
    const GitOptions *options;
    const Branch *first; /* NULL in an empty repository, or if the first name has a `*` */
    void *state;
    GDestroyNotify free_state;
} GitTask;

/* Each leaves the attempt complete, having finished its task, or waiting, or with an error. */
void branch_attempt(GitTask *work, Attempt *attempt);
void path_attempt(GitTask *work, Attempt *attempt);

/* Whether it is among the task's branches. A sample takes them all. */
bool task_watches(const GitTask *work, const Branch *branch);

/* The default branch, from which further branches are cut; NULL if the task watches that too. */
const Branch *task_unwatched_trunk(const GitTask *work);

/* Whether branches that it does not watch are to be searched for its work. */
bool task_wants_hints(const Task *task);

/* As cursor_pack() and cursor_unpack(), for the task's note. */
GBytes *note_pack(const GitTask *work, GVariant *value);
GVariant *note_unpack(const GitTask *work, const char *type); /* all zero if there is none */
