#include "probes/sources/files.h"

#include <string.h>

#include "probes/sources/task_files.h"

struct Files {
    char *folder;
    Time changed_at;
    GStringChunk *storage;
    GPtrArray *names; /* of every file, in `storage`; NULL unless a task needs them */
    guint count;
    TaskFiles tasks[];
};

static Files *files_for(Task *const *tasks, guint count, const char *folder, unsigned rechecks)
{
    Files *files = g_malloc0(sizeof *files + count * sizeof(TaskFiles));
    files->folder = g_strdup(folder);
    files->count = count;
    for (guint i = 0; i < files->count; i++) {
        task_files_init(&files->tasks[i], tasks[i], files->folder);
        files->tasks[i].rechecks = rechecks;
        if (!files->names && task_files_needs_names(&files->tasks[i])) {
            files->storage = g_string_chunk_new(4096);
            files->names = g_ptr_array_new();
        }
    }
    return files;
}

Files *files_new(Task *task, const char *folder)
{
    return files_for(&task, 1, folder, 0);
}

Files *files_new_shared(const GPtrArray *tasks, const char *folder, unsigned rechecks)
{
    return files_for((Task **)tasks->pdata, tasks->len, folder, rechecks);
}

void files_free(Files *files)
{
    if (!files)
        return;
    for (guint i = 0; i < files->count; i++)
        task_files_clear(&files->tasks[i]);
    g_clear_pointer(&files->storage, g_string_chunk_free);
    g_clear_pointer(&files->names, g_ptr_array_unref);
    g_free(files->folder);
    g_free(files);
}

static void note_name(Files *files, const char *name)
{
    GPtrArray *names = files->names;
    if (names && (!names->len || strcmp(names->pdata[names->len - 1], name) != 0))
        g_ptr_array_add(names, g_string_chunk_insert(files->storage, name));
}

bool files_is_resting(Files *files, const char *name)
{
    bool all = true;
    note_name(files, name);
    for (guint i = 0; i < files->count; i++)
        all &= task_files_is_resting(&files->tasks[i], name);
    return all;
}

bool files_is_unchanged(Files *files, const char *name, uint64_t stamp)
{
    bool all = true;
    note_name(files, name);
    for (guint i = 0; i < files->count; i++)
        all &= task_files_is_unchanged(&files->tasks[i], name, stamp);
    return all;
}

bool files_has_stamp(Files *files, const char *name)
{
    bool all = true;
    for (guint i = 0; i < files->count; i++)
        all &= task_files_recall(&files->tasks[i], name).stamp != 0;
    return all;
}

uint64_t files_needed_from(Files *files, const char *name)
{
    uint64_t least = UINT64_MAX;
    for (guint i = 0; i < files->count; i++) {
        FileRecord record = task_files_recall(&files->tasks[i], name);
        least = MIN(least, version_needed_from(&record));
    }
    return least;
}

bool files_admit(Files *files, const FileVersion *version)
{
    bool any = false;
    for (guint i = 0; i < files->count; i++)
        any |= task_files_admit(&files->tasks[i], version);
    return any;
}

bool files_take(Files *files, const FileVersion *version)
{
    bool all = true;
    for (guint i = 0; i < files->count; i++)
        all &= task_files_take(&files->tasks[i], version, files->changed_at);
    return all;
}

void files_refuse(Files *files, const FileVersion *version, const char *why)
{
    for (guint i = 0; i < files->count; i++)
        task_files_refuse(&files->tasks[i], version, why);
}

bool files_admit_size(Files *files, const char *name, uint64_t size)
{
    return files_admit(files, &(FileVersion){name, .size = size});
}

void files_add(Files *files, const char *name, uint64_t stamp, const char *data, size_t size)
{
    files_take(files, &(FileVersion){name, stamp, .size = size, .data = data});
}

void files_add_unreadable(Files *files, const char *name, const char *why)
{
    files_refuse(files, &(FileVersion){name}, why);
}

void files_add_absent(Files *files, const char *name, uint64_t stamp)
{
    for (guint i = 0; i < files->count; i++)
        task_files_add_absent(&files->tasks[i], name, stamp);
}

void files_set_changed_at(Files *files, Time changed_at)
{
    files->changed_at = changed_at;
}

void files_defer(Files *files, const char *name, const char *why)
{
    for (guint i = 0; i < files->count; i++)
        task_files_defer(&files->tasks[i], name, why);
}

void files_finish(Files *files, GBytes *note, Time covers_until)
{
    for (guint i = 0; i < files->count; i++)
        task_files_finish(&files->tasks[i], files->names, note, covers_until);
}

bool files_are_behind(const Task *task)
{
    return task->first || file_index_summary(task->memory).behind;
}

void files_finish_unchanged(Task *task, GBytes *note, Time covers_until)
{
    /* Only a pattern has a `since`. */
    g_autoptr(Files) files = files_new(task, file_index_summary(task->memory).since ? "" : nullptr);
    file_index_keep_all(files->tasks->index);
    files_finish(files, note, covers_until);
}
