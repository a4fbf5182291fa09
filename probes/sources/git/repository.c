#include "probes/sources/git/repository.h"

#include <string.h>

#include "base/spelling.h"

#define BRANCHES_NAMED 5

static void git_task_free(GitTask *work)
{
    if (work->state)
        work->free_state(work->state);
    g_free(work);
}

void repository_clear(Repository *repository)
{
    g_clear_pointer(&repository->pending, g_ptr_array_unref);
    g_clear_pointer(&repository->objects, objects_free);
    refs_clear(&repository->refs);
}

static bool no_such_branch(const GArray *branches, const char *name, GError **error)
{
    Spelling spelling = {name};
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < branches->len; i++) {
        const char *other = g_array_index(branches, Branch, i).name;
        if (name)
            spelling_consider(&spelling, other);
        if (i <= BRANCHES_NAMED)
            g_string_append_printf(names, "%s%s", i ? ", " : "", i < BRANCHES_NAMED ? other : "…");
    }
    if (!name)
        return fail(error, "its HEAD names no branch; set branch to one of: %s", names->str);
    if (spelling.nearest)
        return spelling_fail(&spelling, "branch", error);
    return fail(error, "unknown branch \"%s\"; there are: %s", name, names->str);
}

static bool find_tip(const Refs *refs, const char *name, const git_oid **tip, GError **error)
{
    if (name && g_str_has_prefix(name, "refs/heads/"))
        name += strlen("refs/heads/");
    if (g_strcmp0(name, "HEAD") == 0)
        name = NULL;
    *tip = !name && refs->has_head ? &refs->head : NULL;
    for (guint i = 0; name && !*tip && i < refs->branches->len; i++) {
        const Branch *branch = &g_array_index(refs->branches, Branch, i);
        *tip = strcmp(branch->name, name) == 0 ? &branch->tip : NULL;
    }
    return *tip || !refs->branches->len || no_such_branch(refs->branches, name, error);
}

void repository_begin(Repository *repository)
{
    const GPtrArray *tasks = repository->source->tasks;
    repository->pending = g_ptr_array_new_with_free_func((GDestroyNotify)git_task_free);
    for (guint i = 0; i < tasks->len; i++) {
        Task *task = tasks->pdata[i];
        const Probe *git = task->probe->path ? task->probe->repository : task->probe;
        GitTask work = {task, repository, git->options};
        g_autoptr(GError) error = NULL;
        if (find_tip(&repository->refs, work.options->branch, &work.tip, &error))
            g_ptr_array_add(repository->pending, g_memdup2(&work, sizeof work));
        else
            task_fail(task, "%s", error->message);
    }
}

/* Returns whether the task is over. */
static bool attempt_task(Repository *repository, GitTask *work)
{
    g_auto(Attempt) attempt = {repository->objects};
    const char *closed = repository->objects->closed;
    if (work->task->probe->path)
        path_attempt(work, &attempt);
    else
        branch_attempt(work, &attempt);

    if (attempt.error)
        task_fail(work->task, "%s", attempt.error->message);
    else if (attempt.waiting && closed)
        task_fail(work->task, "%s", closed);
    return attempt.error || !attempt.waiting || closed;
}

void repository_advance(Repository *repository)
{
    objects_forget_wants(repository->objects);
    for (guint i = repository->pending->len; i--;)
        if (attempt_task(repository, repository->pending->pdata[i]))
            g_ptr_array_remove_index(repository->pending, i);
}

uint64_t repository_last_route(const Task *task)
{
    return cursor_get_number(&(CursorReader){task->note});
}

GByteArray *note_begin(const GitTask *work)
{
    GByteArray *note = g_byte_array_new();
    cursor_put_number(note, work->repository->route);
    return note;
}

CursorReader note_open(const GitTask *work)
{
    CursorReader reader = {work->task->note};
    cursor_get_number(&reader);
    return reader;
}

void note_put_id(GByteArray *note, const git_oid *id)
{
    cursor_put_bytes(note, id->id, sizeof id->id);
}

git_oid note_get_id(CursorReader *reader)
{
    git_oid id = {0};
    size_t size;
    const void *bytes = cursor_get_bytes(reader, &size);
    if (size == sizeof id.id)
        memcpy(id.id, bytes, size);
    return id;
}
