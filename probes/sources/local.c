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

constexpr int RECHECKS = 1000;

typedef struct {
    const Source *source;
    Glob glob;
    char *folder; /* what names are relative to; empty for one file */
    Files *files;
    unsigned matches;
} LocalRead;

static void local_read_clear(LocalRead *read)
{
    glob_clear(&read->glob);
    g_free(read->folder);
    files_free(read->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LocalRead, local_read_clear)

static uint64_t stamp_of(const struct stat *status)
{
    if (status->st_ctim.tv_sec > time_now() - SETTLED)
        return 0;
    uint64_t stamp = hash_number(hash_number(0, status->st_ino), status->st_size);
    return hash_number(hash_number(stamp, status->st_ctim.tv_sec), status->st_ctim.tv_nsec);
}

/* Reads from the version's offset up to its size, which is lowered if the file has shrunk. Mapping
 * the file would end the process if the agent truncated it. */
static char *load(const char *path, FileVersion *version)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return nullptr;
    size_t wanted = version->size - version->offset, loaded = 0;
    char *data = g_try_malloc(wanted + 1);
    ssize_t count = data ? 1 : -1;
    while (count > 0 && loaded < wanted &&
           (count =
                pread(file, data + loaded, wanted - loaded, (off_t)(version->offset + loaded))) > 0)
        loaded += count;
    int cause = errno;
    close(file);
    if (count < 0)
        g_clear_pointer(&data, g_free);
    else
        version->size = version->offset + loaded;
    errno = cause;
    return data;
}

/* False if the whole is needed. */
static bool offer(Files *files, const char *path, FileVersion version, uint64_t offset)
{
    version.offset = offset <= version.size ? offset : 0;
    if (!files_admit(files, &version))
        return true;
    g_autofree char *data = load(path, &version);
    version.data = data;
    if (!data)
        files_refuse(files, &version, g_strerror(errno));
    return !data || files_take(files, &version);
}

static void read_file(LocalRead *read, const char *name)
{
    Files *files = read->files;
    g_autofree char *path = g_strconcat(read->folder, name, nullptr);
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno == ENOENT || errno == ENOTDIR)
            files_add_absent(files, name, 0);
        else
            files_add_unreadable(files, name, g_strerror(errno));
        return;
    }

    FileVersion version = {name, stamp_of(&status), status.st_mtime, status.st_size};
    if (S_ISDIR(status.st_mode) && *read->folder)
        files_add_absent(files, name, 0);
    else if (!S_ISREG(status.st_mode))
        files_refuse(files, &version, S_ISDIR(status.st_mode) ? IS_A_FOLDER : "not a regular file");
    else if (!files_is_unchanged(files, name, version.stamp) &&
             !offer(files, path, version, files_needed_from(files, name)))
        offer(files, path, version, 0);
}

static void read_match(LocalRead *read, const char *name)
{
    if (files_is_resting(read->files, name))
        return;
    if (source_is_overdue(read->source))
        files_defer(read->files, name, "there was no time to read them all");
    else
        read_file(read, name);
}

/* Reads the matches below `path`, where the pattern's part at `level` has a `*`. */
static bool expand(LocalRead *read, GString *path, unsigned level, GError **error)
{
    g_autofree char *folder = g_strconcat(read->folder, path->str, nullptr);
    DIR *listing = opendir(folder);
    if (!listing)
        return (path->len && (errno == ENOENT || errno == ENOTDIR)) ||
               fail(error, "cannot list %s: %s", folder, g_strerror(errno));

    bool good = true;
    size_t length = path->len;
    for (struct dirent *entry; good && (errno = 0, entry = readdir(listing));) {
        if (!glob_name_matches(read->glob.names[level], entry->d_name))
            continue;
        path_append(path, entry->d_name);
        unsigned next = glob_append_plain(&read->glob, level + 1, path);
        if (next < read->glob.count)
            good = expand(read, path, next, error);
        else if (++read->matches <= MAX_MATCHES)
            read_match(read, path->str);
        else
            good = fail(error, TOO_MANY_MATCHES);
        g_string_truncate(path, length);
    }
    if (good && errno)
        good = fail(error, "cannot list %s: %s", folder, g_strerror(errno));
    closedir(listing);
    return good;
}

static bool read_pattern(LocalRead *read, GError **error)
{
    if (!glob_parse(read->source->path, &read->glob, error))
        return false;
    g_autofree char *relative = glob_folder(&read->glob);
    g_autoptr(GString) path = g_string_new(nullptr);
    read->folder = g_strconcat("/", relative, nullptr);
    read->files = files_new_shared(read->source->tasks, read->folder, RECHECKS);
    return expand(read, path, read->glob.fixed, error);
}

void local_start(Source *source)
{
    g_auto(LocalRead) read = {source};
    g_autoptr(GError) error = nullptr;
    if (!glob_is_pattern(source->path)) {
        read.folder = g_strdup("");
        read.files = files_new_shared(source->tasks, nullptr, 0);
        read_file(&read, source->path);
    } else if (!read_pattern(&read, &error)) {
        source_fail(source, error->message);
        return;
    }
    files_finish(read.files, nullptr, source->now);
}
