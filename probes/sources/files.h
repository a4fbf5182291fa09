/* Turns the file or files of one task into its reading, wherever they came from.
 *
 * A source accounts for each file that it finds with one of the calls below. A `stamp` changes
 * whenever the file does; it is 0 where the source has none. */
#pragma once

#include "probes/sources/task.h"

#define HTML_PAGE "this is an HTML page, perhaps a login; the raw file is needed"
#define IS_A_FOLDER "this is a folder; name a file in it, or several with *"

typedef struct Files Files;

/* `folder` is what a pattern's matches are named from, ending in a slash; NULL for one file. */
Files *files_new(Task *task, const char *folder);
void files_free(Files *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Files, files_free)

/* Each says that the file need not be read, and then accounts for it. They may be asked twice. */
bool files_has_ended(Files *files, const char *name);
bool files_is_unchanged(Files *files, const char *name, uint64_t stamp);

/* The time of the commit that made the versions which are added from here on. */
void files_set_changed_at(Files *files, Time changed_at);

void files_add(Files *files, const char *name, uint64_t stamp, const char *data, size_t size);
void files_add_absent(Files *files, const char *name, uint64_t stamp);
void files_add_unreadable(Files *files, const char *name, const char *why);

/* Refuses a file that is too large, before it is loaded. */
bool files_admit_size(Files *files, const char *name, uint64_t size);

/* Leaves a file for a later read. Until that is done, nothing is covered. */
void files_defer(Files *files, const char *name, const char *why);

/* Finishes the task, or fails it. */
void files_finish(Files *files, GBytes *note, Time covers_until);

/* Whether there are files to read even if the source has not changed. */
bool files_are_behind(const Task *task);

/* In place of all the above, for a source that can tell that no file has changed. */
void files_finish_unchanged(Task *task, GBytes *note, Time covers_until);
