/* Files on this machine. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "probes/sources/files.h"
#include "probes/sources/glob.h"
#include "probes/sources/source.h"

/* Among this many matches, even a finished run's file is checked for having been written again. */
#define FEW_MATCHES 1000
/* A file's times are coarse. One changed more lately than this may change again and keep them. */
#define SETTLED ((Seconds)2)

typedef struct {
    Glob glob;
    char *folder;
    GStringChunk *storage;
    GPtrArray *names; /* relative to the folder. What follows the last `*` may not exist */
} Matches;

static void matches_clear(Matches *matches)
{
    glob_clear(&matches->glob);
    g_free(matches->folder);
    g_string_chunk_free(matches->storage);
    g_ptr_array_unref(matches->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Matches, matches_clear)

static uint64_t stamp_of(const struct stat *status)
{
    if (status->st_ctim.tv_sec > time_now() - SETTLED)
        return 0;
    uint64_t stamp = hash_number(hash_number(0, status->st_ino), status->st_size);
    return hash_number(hash_number(stamp, status->st_ctim.tv_sec), status->st_ctim.tv_nsec);
}

/* Reads up to `*size` bytes. Mapping the file would end the process if the agent truncated it. */
static char *load(const char *path, size_t *size)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    char *data = g_try_malloc(*size + 1);
    size_t loaded = 0;
    ssize_t count = data ? 1 : -1;
    while (count > 0 && loaded < *size && (count = read(file, data + loaded, *size - loaded)) > 0)
        loaded += count;
    int cause = errno;
    close(file);
    if (count < 0)
        g_clear_pointer(&data, g_free);
    *size = loaded;
    errno = cause;
    return data;
}

static void read_file(Files *files, const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, name, NULL);
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno == ENOENT || errno == ENOTDIR)
            files_add_absent(files, name, 0);
        else
            files_add_unreadable(files, name, g_strerror(errno));
    } else if (S_ISDIR(status.st_mode)) {
        if (!*folder)
            files_add_unreadable(files, name, IS_A_FOLDER);
    } else if (!S_ISREG(status.st_mode)) {
        files_add_unreadable(files, name, "not a regular file");
    } else if (!files_is_unchanged(files, name, stamp_of(&status)) &&
               files_admit_size(files, name, status.st_size)) {
        uint64_t stamp = stamp_of(&status);
        size_t size = status.st_size;
        g_autofree char *data = load(path, &size);
        if (data)
            files_add(files, name, stamp, data, size);
        else
            files_add_unreadable(files, name, g_strerror(errno));
    }
}

/* Adds the matches below `path`, where the pattern's part at `level` has a `*`. */
static bool expand(Matches *matches, GString *path, unsigned level, GError **error)
{
    g_autofree char *folder = g_strconcat(matches->folder, path->str, NULL);
    DIR *listing = opendir(folder);
    if (!listing)
        return (path->len && (errno == ENOENT || errno == ENOTDIR)) ||
               fail(error, "cannot list %s: %s", folder, g_strerror(errno));

    bool good = true;
    size_t length = path->len;
    for (struct dirent *entry; good && (errno = 0, entry = readdir(listing));) {
        if (!glob_name_matches(matches->glob.names[level], entry->d_name))
            continue;
        path_append(path, entry->d_name);
        unsigned next = glob_append_plain(&matches->glob, level + 1, path);
        if (next < matches->glob.count)
            good = expand(matches, path, next, error);
        else if (matches->names->len < MAX_MATCHES)
            g_ptr_array_add(matches->names, g_string_chunk_insert(matches->storage, path->str));
        else
            good = fail(error, TOO_MANY_MATCHES);
        g_string_truncate(path, length);
    }
    if (good && errno)
        good = fail(error, "cannot list %s: %s", folder, g_strerror(errno));
    closedir(listing);
    return good;
}

static bool find_matches(Matches *matches, const char *pattern, GError **error)
{
    if (!glob_parse(pattern, &matches->glob, error))
        return false;
    g_autofree char *relative = glob_folder(&matches->glob);
    g_autoptr(GString) path = g_string_new(NULL);
    matches->folder = g_strconcat("/", relative, NULL);
    return expand(matches, path, matches->glob.fixed, error);
}

static void read_matches(const Source *source, Task *task, const Matches *matches)
{
    g_autoptr(Files) files = files_new(task, matches->folder);
    for (guint i = 0; i < matches->names->len; i++) {
        const char *name = matches->names->pdata[i];
        if (matches->names->len > FEW_MATCHES && files_has_ended(files, name))
            continue;
        if (source_is_overdue(source))
            files_defer(files, name, "there was no time to read them all");
        else
            read_file(files, matches->folder, name);
    }
    files_finish(files, NULL, source->now);
}

void local_start(Source *source)
{
    const char *path = source->path;
    if (!glob_is_pattern(path)) {
        for (guint i = 0; i < source->tasks->len; i++) {
            g_autoptr(Files) files = files_new(source->tasks->pdata[i], NULL);
            read_file(files, "", path);
            files_finish(files, NULL, source->now);
        }
        return;
    }

    g_auto(Matches) matches = {.storage = g_string_chunk_new(65536), .names = g_ptr_array_new()};
    g_autoptr(GError) error = NULL;
    if (!find_matches(&matches, path, &error))
        source_fail(source, error->message);
    for (guint i = 0; !error && i < source->tasks->len; i++)
        read_matches(source, source->tasks->pdata[i], &matches);
}
