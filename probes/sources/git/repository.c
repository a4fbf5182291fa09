#include "probes/sources/git/repository.h"

#include <string.h>

#include "base/spelling.h"
#include "probes/cursor.h"
#include "probes/sources/git/selection.h"
#include "probes/sources/glob.h"

constexpr int BRANCHES_NAMED = 5;
constexpr int LONGEST_PREFIX =
    1000;                /* a shorter prefix only lists more, and this one fits in a packet */
#define NOTE_TYPE "(uv)" /* the route, and what the task keeps */

static const char *const usual_trunks[] = {"main", "master", nullptr};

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

static const GitOptions *options_of(const Task *task)
{
    return (task->probe->path ? task->probe->repository : task->probe)->options;
}

bool task_wants_hints(const Task *task)
{
    /* A first read notes the branches that are there, so that later ones can tell what is new. */
    return !task->probe->path && (task->first || task->reading->wants_hints);
}

bool task_watches(const GitTask *work, const Branch *branch)
{
    return work->task->sample ||
           selects_branch(work->options, branch->name, work->repository->refs.head.name);
}

static bool is_named(const GitOptions *options, const char *branch)
{
    const char *name;
    for (unsigned place = 0; (name = watched_branch_name(options, place)); place++)
        if (g_str_equal(name, branch) || g_str_equal(name, "HEAD"))
            return true;
    return false;
}

const Branch *task_unwatched_trunk(const GitTask *work)
{
    const Refs *refs = &work->repository->refs;
    const Branch *trunk = refs_find(refs, "HEAD");
    /* In the agent's own working tree, HEAD is wherever its last run left it. */
    if (trunk && !is_named(work->options, trunk->name) &&
        (g_str_equal(trunk->name, "HEAD") || task_watches(work, trunk)))
        trunk = nullptr;
    for (const char *const *name = usual_trunks; !trunk && *name; name++)
        trunk = refs_find(refs, *name);
    return trunk && !task_watches(work, trunk) ? trunk : nullptr;
}

GStrv repository_prefixes(const Repository *repository)
{
    const GPtrArray *tasks = repository->source->tasks;
    g_autoptr(GHashTable) prefixes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = 0; i < tasks->len; i++) {
        const Task *task = tasks->pdata[i];
        const char *name;
        if (task_wants_hints(task))
            g_hash_table_add(prefixes, g_strdup(""));
        for (unsigned place = 0; (name = watched_branch_name(options_of(task), place)); place++)
            g_hash_table_add(prefixes, g_strndup(name, MIN(strcspn(name, "*"), LONGEST_PREFIX)));
        for (unsigned place = 0; watches_several_branches(options_of(task)) && usual_trunks[place];
             place++)
            g_hash_table_add(prefixes, g_strdup(usual_trunks[place]));
    }
    g_autofree gpointer *keys = g_hash_table_get_keys_as_array(prefixes, nullptr);
    return g_strdupv(g_hash_table_contains(prefixes, "") ? (char *[]){(char *)"", nullptr}
                                                         : (char **)keys);
}

bool repository_has_branches(const Repository *repository)
{
    const GPtrArray *tasks = repository->source->tasks;
    for (guint i = 0; i < tasks->len; i++) {
        const char *name = watched_branch_name(options_of(tasks->pdata[i]), 0);
        if (!glob_is_pattern(name) && !refs_find(&repository->refs, name))
            return false;
    }
    return true;
}

static bool no_such_branch(const GArray *branches, const char *name, GError **error)
{
    Spelling spelling = {name};
    g_autoptr(GString) names = g_string_new(nullptr);
    for (guint i = 0; i < branches->len; i++) {
        const char *other = g_array_index(branches, Branch, i).name;
        spelling_consider(&spelling, other);
        if (i <= BRANCHES_NAMED)
            g_string_append_printf(names, "%s%s", i ? ", " : "", i < BRANCHES_NAMED ? other : "…");
    }
    if (g_str_equal(name, "HEAD"))
        return fail(error, "its HEAD names no branch; set branch to one of: %s", names->str);
    if (spelling.nearest)
        return spelling_fail(&spelling, "branch", error);
    return fail(error, "unknown branch \"%s\"; there are: %s", name, names->str);
}

static bool find_first_branch(GitTask *work, GError **error)
{
    const Refs *refs = &work->repository->refs;
    const char *name = watched_branch_name(work->options, 0);
    const char *file = work->task->probe->path    ? "path"
                       : work->options->stop_file ? "stop_file"
                                                  : nullptr;
    if (glob_is_pattern(name))
        return !file || fail(error,
                             "%s is read from the first name in branch, which must have no *; "
                             "put one such as \"main\" before \"%s\"",
                             file, name);
    work->first = refs_find(refs, name);
    return work->first || !refs->branches->len || no_such_branch(refs->branches, name, error);
}

void repository_begin(Repository *repository)
{
    const GPtrArray *tasks = repository->source->tasks;
    repository->pending = g_ptr_array_new_with_free_func((GDestroyNotify)git_task_free);
    for (guint i = 0; i < tasks->len; i++) {
        Task *task = tasks->pdata[i];
        GitTask work = {task, repository, options_of(task)};
        g_autoptr(GError) error = nullptr;
        if (find_first_branch(&work, &error))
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

uint32_t repository_last_route(const Source *source)
{
    uint32_t route = 0;
    for (guint i = 0; !route && i < source->tasks->len; i++) {
        g_autoptr(GVariant) note =
            cursor_unpack(((Task *)source->tasks->pdata[i])->note, NOTE_TYPE);
        if (note)
            g_variant_get_child(note, 0, "u", &route);
    }
    return route;
}

GBytes *note_pack(const GitTask *work, GVariant *value)
{
    return cursor_pack(g_variant_new(NOTE_TYPE, work->repository->route, value));
}

GVariant *note_unpack(const GitTask *work, const char *type)
{
    g_autoptr(GVariant) note = cursor_unpack(work->task->note, NOTE_TYPE), value = nullptr;
    if (note)
        g_variant_get_child(note, 1, "v", &value);
    if (value && g_variant_is_of_type(value, G_VARIANT_TYPE(type)))
        return g_steal_pointer(&value);
    return g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE(type), "", 0, FALSE, nullptr, nullptr));
}
