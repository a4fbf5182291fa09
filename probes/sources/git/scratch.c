#include "probes/sources/git/scratch.h"

#include <glib/gstdio.h>
#include <unistd.h>

#include "base/times.h"

#define FOLDER_PREFIX "noshow-git-"
constexpr Seconds ABANDONED_AFTER = 10 * MINUTE;

GPtrArray *scratch_list(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, nullptr);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(folder, name, nullptr));
    return paths;
}

void scratch_remove(const char *folder)
{
    g_autoptr(GPtrArray) paths = scratch_list(folder);
    for (guint i = 0; i < paths->len; i++)
        g_unlink(paths->pdata[i]);
    g_rmdir(folder);
}

/* A process that is killed leaves its folder behind. */
static void remove_abandoned_folders()
{
    static bool done;
    g_autoptr(GDir) listing = done ? nullptr : g_dir_open(g_get_tmp_dir(), 0, nullptr);
    done = true;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, FOLDER_PREFIX))
            continue;
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), name, nullptr);
        GStatBuf status;
        if (g_lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
            time_now() > status.st_mtime + ABANDONED_AFTER)
            scratch_remove(path);
    }
}

char *scratch_make(GError **error)
{
    remove_abandoned_folders();
    g_autoptr(GError) cause = nullptr;
    char *folder = g_dir_make_tmp(FOLDER_PREFIX "XXXXXX", &cause);
    if (!folder)
        fail(error, "cannot make a temporary folder: %s", cause->message);
    return folder;
}
