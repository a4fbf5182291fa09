#include "monitor/store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr Seconds LONGEST_TICK = 10 * MINUTE;
constexpr int STAMP_SIZE = 21; /* always the same, so that a full disk can still take a new one */

/* Hidden, so that `rm noshow.db*` leaves a witness that there was a database. */
static char *lock_path(const char *database)
{
    g_autofree char *folder = g_path_get_dirname(database), *name = g_path_get_basename(database);
    return g_strdup_printf("%s/.%s.lock", folder, name);
}

static Time read_stamp(int file)
{
    char stamp[STAMP_SIZE + 1] = "";
    return pread(file, stamp, STAMP_SIZE, 0) > 0 ? g_ascii_strtoll(stamp, nullptr, 10) : TIME_NONE;
}

/* The holder touches the file as it takes the lock, so a hung one shows by the file's age. */
static bool has_been_held_too_long(int file)
{
    struct stat status;
    if (fstat(file, &status) != 0 || time_now() < status.st_mtime + LONGEST_TICK)
        return false;
    /* It may have taken the lock an instant ago. */
    g_usleep(G_USEC_PER_SEC);
    return fstat(file, &status) == 0 && time_now() >= status.st_mtime + LONGEST_TICK;
}

bool lock_take(TickLock *lock, const char *database, GError **error)
{
    g_autofree char *path = lock_path(database);
    g_autofree char *folder = g_path_get_dirname(database);
    g_mkdir_with_parents(folder, 0750);
    lock->file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (lock->file < 0)
        return fail(error, "cannot open %s: %s", path, g_strerror(errno));

    lock->is_held = flock(lock->file, LOCK_EX | LOCK_NB) == 0;
    if (!lock->is_held && errno != EWOULDBLOCK)
        return fail(error, "cannot lock %s: %s", path, g_strerror(errno));
    if (!lock->is_held && has_been_held_too_long(lock->file))
        return fail(error, "another tick has held %s for over %s", path,
                    duration_text(LONGEST_TICK).text);
    if (lock->is_held)
        futimens(lock->file, nullptr);
    lock->last_tick = read_stamp(lock->file);
    return true;
}

bool lock_record_tick(const TickLock *lock, Time now, GError **error)
{
    char stamp[STAMP_SIZE + 1];
    g_snprintf(stamp, sizeof stamp, "%020" G_GINT64_FORMAT "\n", now);
    return pwrite(lock->file, stamp, STAMP_SIZE, 0) == STAMP_SIZE ||
           fail(error, "cannot record the tick beside the database: %s", g_strerror(errno));
}

void lock_clear(TickLock *lock)
{
    if (lock->file >= 0)
        close(lock->file);
    lock->file = -1;
}

Time lock_last_tick(const char *database)
{
    g_autofree char *path = lock_path(database);
    g_auto(TickLock) lock = {open(path, O_RDONLY | O_CLOEXEC)};
    return lock.file >= 0 ? read_stamp(lock.file) : TIME_NONE;
}
