/* A repository on this machine. */
#include <string.h>

#include "probes/sources/git/repository.h"

static void add_reference(Refs *refs, git_repository *repository, const char *name)
{
    g_autoptr(git_reference) reference = nullptr, resolved = nullptr;
    if (git_reference_lookup(&reference, repository, name) == 0 &&
        git_reference_resolve(&resolved, reference) == 0)
        refs_add(refs, name, git_reference_target(resolved), git_reference_name(resolved));
}

static bool list_refs(git_repository *repository, Refs *refs, GError **error)
{
    g_autoptr(git_reference_iterator) branches = nullptr;
    const char *name;
    int status = git_reference_iterator_glob_new(&branches, repository, "refs/heads/*");
    while (status == 0 && (status = git_reference_next_name(&name, branches)) == 0)
        add_reference(refs, repository, name);
    if (status != GIT_ITEROVER)
        return library_fail("cannot list its branches", error);
    add_reference(refs, repository, "HEAD");
    return true;
}

static bool open_repository(const Source *source, git_repository **local, GError **error)
{
    library_start(source->max_size);
    if (git_repository_open(local, source->path) == 0)
        return true;
    const git_error *cause = git_error_last();
    if (cause && strstr(cause->message, "refstorage"))
        return fail(error, "its branches are in a reftable, which libgit2 cannot read; give an SSH "
                           "or HTTP address, or run `git refs migrate --ref-format=files` in it");
    return library_fail("cannot open it as a git repository", error);
}

void git_local_start(Source *source)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(git_repository) local = nullptr;
    g_auto(Repository) repository = {.source = source, .covers_until = source->now};
    refs_init(&repository.refs);
    if (open_repository(source, &local, &error) && list_refs(local, &repository.refs, &error))
        repository.objects = objects_new_local(local, source->max_size, &error);
    if (!repository.objects) {
        source_fail(source, error->message);
        return;
    }
    repository_begin(&repository);
    repository_advance(&repository);
}
