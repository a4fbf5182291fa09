/* A repository on this machine. */
#include "probes/sources/git/repository.h"

static void add_reference(Refs *refs, git_repository *repository, const char *name)
{
    g_autoptr(git_reference) reference = NULL, resolved = NULL;
    if (git_reference_lookup(&reference, repository, name) == 0 &&
        git_reference_resolve(&resolved, reference) == 0)
        refs_add(refs, name, git_reference_target(resolved), git_reference_name(resolved));
}

static bool list_refs(git_repository *repository, Refs *refs, GError **error)
{
    g_autoptr(git_reference_iterator) branches = NULL;
    const char *name;
    int status = git_reference_iterator_glob_new(&branches, repository, "refs/heads/*");
    while (status == 0 && (status = git_reference_next_name(&name, branches)) == 0)
        add_reference(refs, repository, name);
    if (status != GIT_ITEROVER)
        return library_fail("cannot list its branches", error);
    add_reference(refs, repository, "HEAD");
    return true;
}

void git_local_start(Source *source)
{
    const char *path = source->path;
    g_autoptr(GError) error = NULL;
    g_auto(Repository) repository = {.source = source, .covers_until = source->now};
    refs_init(&repository.refs);
    repository.objects = objects_open_local(path, source->max_size, &error);
    if (!repository.objects ||
        !list_refs(repository.objects->repository, &repository.refs, &error)) {
        source_fail(source, error->message);
        return;
    }
    repository_begin(&repository);
    repository_advance(&repository);
}
