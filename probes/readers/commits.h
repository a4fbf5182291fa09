/* The git probe's settings, and the sighting that a commit makes. */
#pragma once

#include "probes/probe.h"

typedef struct {
    const char *const *branch; /* names and patterns; NULL for the repository's HEAD */
    const GRegex *author, *committer, *subject, *ignore, *failed;
    const char *const *paths;
    const char *stop_file;
} GitOptions;

constexpr int COMMIT_ID_DIGITS = 40;

/* Its texts are valid UTF-8, and untrusted. */
typedef struct {
    Time time; /* `authored_at` if someone else committed it, else `committed_at` */
    Time authored_at, committed_at;
    uint64_t tree;            /* a hash of its id */
    char *author, *committer; /* "Name <email>" */
    char *subject;
    char *branch; /* the name of one that holds it: the first branch, if that does */
    char id[COMMIT_ID_DIGITS + 1];
    bool merge;

    /* Only in a sample, whose first branch is the probe's, or else the repository's default. */
    bool on_first_branch;
    bool is_copy;   /* a rebase or squash, on the first branch, of work that another one holds */
    bool paths_cut; /* there are more */
    char **paths;   /* what it changes, shallowest first; NULL if that was not looked up */
    char *made_on;  /* for one on the first branch: another that it came from, or NULL */
    Time merged_at; /* when the first branch's own line took it in; TIME_NONE if it has not */
} Commit;

extern const ProbeKind git_probe;

void commit_clear(Commit *commit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Commit, commit_clear)

bool commit_is_by_one_person(const Commit *commit);

/* The key of its sighting at `time`: the same for a copy that a rebase or cherry-pick makes. */
uint64_t commit_key(const Commit *commit, Time time);

/* Whether it passes `author`, `committer`, `subject` and `ignore`. This and the next set the error
 * as pattern_matches() does, so it may be checked after a whole loop. */
bool commit_counts(const GitOptions *options, const Commit *commit, GError **error);

/* Returns false if it makes none. `branch` and `paths` are for the caller to apply. */
bool commit_sighting(const Probe *probe, const Commit *commit, Sighting *sighting, GError **error);

/* The name at that place in `branch`, without refs/heads/; NULL past the last. Where none is set,
 * the only name is "HEAD". */
const char *watched_branch_name(const GitOptions *options, unsigned place);
bool watches_several_branches(const GitOptions *options);
