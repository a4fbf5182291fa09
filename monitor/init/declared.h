/* The jobs that a repository's own files declare: in workflows, schedulers' job lists, systemd
 * timers, and cron lines wherever they stand. */
#pragma once

#include "base/times.h"
#include "monitor/init/words.h"

constexpr int OPENING_WORDS = 4; /* of a subject, by which jobs are told apart */

typedef enum {
    COMMITS_ALWAYS,
    COMMITS_UNLESS_EMPTY, /* a guard that most scripts have, whether or not it ever applies */
    COMMITS_ON_NEWS,      /* its prompt says when not to */
} CommitRule;

typedef struct {
    const char *path, *name;
    const char *lines; /* a list of valid expressions; NULL for a listed job that has none */
    GTimeZone *zone;   /* NULL if it is that of a host which the file does not name */
    bool is_workflow;
    bool is_command; /* a timer or a crontab line, rather than a mention of a schedule */

    const char *select; /* of a job list's record: the way to its state */
    Seconds interval;   /* between such a job's runs, if it has no expression */

    /* Its own lines, with the scripts and prompts that they name; and what those say. */
    const char *text;
    const char *subjects; /* a list of the words with which its commits begin; or NULL */
    CommitRule commits;
    bool is_scripted; /* a workflow that gives no model a prompt */
} Declared;

/* Whether both are the same job, or lines of it. */
static inline bool declared_alike(const Declared *one, const Declared *other)
{
    return one->path == other->path && one->name == other->name;
}

/* Up to `most` of the paths, borrowed: those likeliest to tell how the agent is run. */
GPtrArray *declared_choose_files(const GPtrArray *paths, guint most);

/* Returns an array of Declared. The texts, one for each path, are valid UTF-8. */
GArray *declared_read(const char *const *paths, const char *const *texts, size_t count);
