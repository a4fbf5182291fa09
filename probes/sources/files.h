/* Turns the file or files of some tasks into their readings, wherever they came from.
 *
 * A source accounts for each file that it finds with one of the calls below. */
#pragma once

#include "probes/sources/file_version.h"
#include "probes/sources/task.h"

#define HTML_PAGE "this is an HTML page, perhaps a login; the raw file is needed"
#define IS_A_FOLDER "this is a folder; name a file in it, or several with *"

/* Many sources give a file's time in whole seconds. One that was changed more lately than this may
 * change again and keep its time, which therefore makes no stamp. */
constexpr Seconds SETTLED = 2;

typedef struct Files Files;

/* `folder` is what a pattern's matches are named from, ending in a slash; NULL for one file. */
Files *files_new(Task *task, const char *folder);

/* For all the tasks of a source. Of the files that are not expected to change, a read looks at the
 * newest `rechecks`, and at about as many of the others, picked by chance. */
Files *files_new_shared(const GPtrArray *tasks, const char *folder, unsigned rechecks);

void files_free(Files *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Files, files_free)

/* Each says that the file need not be read, and then accounts for it. They may be asked twice. */
bool files_is_resting(Files *files, const char *name);
bool files_is_unchanged(Files *files, const char *name, uint64_t stamp);

/* Whether an earlier read has left a stamp to compare with. */
bool files_has_stamp(Files *files, const char *name);

/* The offset from which the file is needed, if it has only grown. */
uint64_t files_needed_from(Files *files, const char *name);

/* Before the version is loaded: whether it is to be. If not, it is accounted for. */
bool files_admit(Files *files, const FileVersion *version);

/* False if the version is a tail and that is not enough; then the whole is to be given. */
bool files_take(Files *files, const FileVersion *version);

/* The version cannot be loaded. */
void files_refuse(Files *files, const FileVersion *version, const char *why);

/* The three above, for a source of whole files with no times. */
bool files_admit_size(Files *files, const char *name, uint64_t size);
void files_add(Files *files, const char *name, uint64_t stamp, const char *data, size_t size);
void files_add_unreadable(Files *files, const char *name, const char *why);

void files_add_absent(Files *files, const char *name, uint64_t stamp);

/* The time of the commit that made the versions which are added from here on. */
void files_set_changed_at(Files *files, Time changed_at);

/* Leaves a file for a later read. Until that is done, nothing is covered. */
void files_defer(Files *files, const char *name, const char *why);

/* Finishes the tasks, or fails them. */
void files_finish(Files *files, GBytes *note, Time covers_until);

/* Whether there are files to read even if the source has not changed. */
bool files_are_behind(const Task *task);

/* In place of all the above, for a source that can tell that no file has changed. */
void files_finish_unchanged(Task *task, GBytes *note, Time covers_until);
