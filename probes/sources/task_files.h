/* The files of one task. Private to files.c, which says what each call is for. */
#pragma once

#include "probes/sources/file_version.h"
#include "probes/sources/task.h"

typedef enum {
    ONE_FILE,
    LOG_PARTS, /* together they are one log */
    RUNS,      /* each is a run of its own */
} Shape;

typedef struct {
    Task *task;
    Shape shape;
    const char *folder;
    unsigned rechecks;
    FileIndex *index;
    IndexSummary last;

    bool progressed, ok_is_set;
    char *deferral;       /* why the first deferred file was */
    GHashTable *unplaced; /* the names of unreadable files that have no gap yet, to their Time */
} TaskFiles;

void task_files_init(TaskFiles *files, Task *task, const char *folder);
void task_files_clear(TaskFiles *files);

/* The record is empty but for its name if the file is new. */
FileRecord task_files_recall(TaskFiles *files, const char *name);

bool task_files_is_resting(TaskFiles *files, const char *name);
bool task_files_is_unchanged(TaskFiles *files, const char *name, uint64_t stamp);
bool task_files_admit(TaskFiles *files, const FileVersion *version);
bool task_files_take(TaskFiles *files, const FileVersion *version, Time changed_at);
void task_files_refuse(TaskFiles *files, const FileVersion *version, const char *why);
void task_files_add_absent(TaskFiles *files, const char *name, uint64_t stamp);
void task_files_defer(TaskFiles *files, const char *name, const char *why);

/* `names` are those of all the files, if task_files_needs_names(). */
bool task_files_needs_names(const TaskFiles *files);
void task_files_finish(TaskFiles *files, const GPtrArray *names, GBytes *note, Time covers_until);
