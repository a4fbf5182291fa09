/* A probe's `path`: the file, or the files that a pattern matches, at the tip of a branch. */

#include "probes/sources/files.h"
#include "probes/sources/git/history.h"
#include "probes/sources/git/repository.h"
#include "probes/sources/git/trees.h"
#include "probes/sources/git/version_time.h"
#include "probes/sources/glob.h"

/* Of a long backlog a tick fetches this many files, so that it gets to read some. */
constexpr int FILES_PER_READ = 4000;
constexpr int FILES_DATED = 4; /* of those that have changed, by the commit that did it */
#define BACKLOG "there are too many new files to read at once"

/* The note holds the tip and its time, the size limit, and id_hash() of the root and of each fixed
 * part of the path. Where one of those ids is as it was, so is everything below it. */
#define NOTE "(ayxtat)"
#define NOTE_FORMAT "(@ayxt@at)"

typedef struct {
    const GitTask *work;
    Attempt *attempt;
    Glob glob;
    Files *files;
    bool behind;  /* there may be files to read even where nothing has changed */
    bool reading; /* all that can be had is here, so files are read and not just asked for */
    const git_oid *last_tip; /* if every file that is read has changed since */
    unsigned budget, matches, dated;
} PathRead;

static void path_read_clear(PathRead *read)
{
    glob_clear(&read->glob);
    files_free(read->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PathRead, path_read_clear)

static void read_blob(PathRead *read, const char *name, uint64_t stamp, const git_oid *id)
{
    git_odb *database = read->attempt->objects->database;
    g_autoptr(git_odb_object) blob = nullptr;
    g_autoptr(GError) error = nullptr;
    git_object_t type;
    size_t size;
    bool sized = git_odb_read_header(&size, &type, database, id) == 0;
    if (sized && !files_admit_size(read->files, name, size))
        return;
    if (sized && git_odb_read(&blob, database, id) == 0) {
        files_add(read->files, name, stamp, git_odb_object_data(blob), git_odb_object_size(blob));
    } else {
        library_fail("cannot read the file", &error);
        files_add_unreadable(read->files, name, error->message);
    }
}

static Time date_file(PathRead *read, const char *name)
{
    if (read->work->task->sample || read->dated++ >= FILES_DATED)
        return TIME_NONE;
    bool single = read->glob.fixed == read->glob.count;
    g_autofree char *folder = glob_folder(&read->glob);
    g_autofree char *path =
        single ? g_strjoinv("/", read->glob.names) : g_strconcat(folder, name, nullptr);
    return version_time(read->attempt, read->work->first, read->last_tip, path);
}

/* Follows the path's parts from `level`, none of which has a `*`, and reads what they lead to. */
static void visit_file(PathRead *read, const char *name, Entry entry, unsigned level)
{
    uint64_t stamp = id_hash(&entry.id);
    if (files_is_unchanged(read->files, name, stamp))
        return;
    if (!read->budget ||
        (!read->attempt->objects->remote && source_is_overdue(read->work->repository->source))) {
        files_defer(read->files, name, BACKLOG);
        return;
    }
    read->budget--;

    g_auto(Attempt) own = {read->attempt->objects};
    for (; level < read->glob.count; level++)
        entry = entry_child(&own, entry, read->glob.names[level]);
    bool regular = entry.mode == GIT_FILEMODE_BLOB || entry.mode == GIT_FILEMODE_BLOB_EXECUTABLE;
    if (regular) {
        attempt_need_content(&own, &entry.id);
        files_set_changed_at(read->files, date_file(read, name));
    }

    if (!read->reading)
        read->attempt->waiting |= own.waiting;
    else if (own.error)
        files_add_unreadable(read->files, name, own.error->message);
    else if (own.waiting)
        files_defer(read->files, name, own.objects->closed);
    else if (regular)
        read_blob(read, name, stamp, &entry.id);
    else if (entry.mode == GIT_FILEMODE_LINK)
        files_add_unreadable(read->files, name, "a symbolic link; name the file that it leads to");
    else if (entry.mode && read->glob.fixed == read->glob.count)
        files_add_unreadable(read->files, name, IS_A_FOLDER);
    else
        files_add_absent(read->files, name, stamp);
}

/* Matches the part at `level` in a folder; the last names first, which are usually the newest. */
static void visit_folder(PathRead *read, GString *path, Entry folder, unsigned level)
{
    Attempt *attempt = read->attempt;
    g_autoptr(git_tree) tree =
        entry_is_folder(folder) ? attempt_tree(attempt, &folder.id) : nullptr;
    size_t length = path->len;
    for (size_t i = tree ? git_tree_entrycount(tree) : 0; i-- && !attempt->error;) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        if (!glob_name_matches(read->glob.names[level], git_tree_entry_name(entry)))
            continue;
        path_append(path, git_tree_entry_name(entry));
        size_t own_length = path->len;
        if (++read->matches > MAX_MATCHES)
            fail(&attempt->error, TOO_MANY_MATCHES);
        else if (glob_append_plain(&read->glob, level + 1, path) == read->glob.count)
            visit_file(read, path->str, entry_of(entry), level + 1);
        else
            visit_folder(read, g_string_truncate(path, own_length), entry_of(entry), level + 1);
        g_string_truncate(path, length);
    }
}

static void visit(PathRead *read, Entry start)
{
    g_autofree char *folder = glob_folder(&read->glob);
    g_autoptr(GString) path = g_string_new(nullptr);
    bool single = read->glob.fixed == read->glob.count;
    files_free(read->files);
    read->files = files_new(read->work->task, single ? nullptr : folder);
    read->budget = read->attempt->objects->remote ? FILES_PER_READ : MAX_MATCHES;
    read->matches = read->dated = 0;
    if (single)
        visit_file(read, read->work->task->probe->path, start, read->glob.count);
    else
        visit_folder(read, path, start, read->glob.fixed);
}

static void read_files(PathRead *read, Entry start, GBytes *note)
{
    const Objects *objects = read->attempt->objects;
    if (objects->remote && !objects->closed)
        visit(read, start);
    if (!attempt_is_complete(read->attempt))
        return;
    read->reading = true;
    visit(read, start);
    if (attempt_is_complete(read->attempt))
        files_finish(read->files, note, read->work->repository->covers_until);
}

/* Follows the fixed parts from the root, noting each. Sets `unchanged` if it can stop early. */
static Entry descend(PathRead *read, Entry entry, const HashList *last, HashList *ids,
                     bool *unchanged)
{
    for (unsigned level = 0; entry.mode; level++) {
        uint64_t id = id_hash(&entry.id);
        hash_list_add(ids, id);
        *unchanged =
            level < last->len && g_array_index(last, uint64_t, level) == id && !read->behind;
        if (*unchanged || level == read->glob.fixed)
            break;
        entry = entry_child(read->attempt, entry, read->glob.names[level]);
    }
    return entry;
}

void path_attempt(GitTask *work, Attempt *attempt)
{
    Task *task = work->task;
    g_auto(PathRead) read = {work, attempt};
    if (!work->first) {
        fail(&attempt->error, "the repository is empty");
        return;
    }
    g_autoptr(GVariant) last = note_unpack(work, NOTE), last_tip = nullptr, packed_ids = nullptr;
    Base base;
    uint64_t last_max_size, max_size = probe_max_size(task->probe);
    g_variant_get(last, NOTE_FORMAT, &last_tip, &base.time, &last_max_size, &packed_ids);
    base.id = id_unpack(last_tip);
    read.behind = last_max_size != max_size || files_are_behind(task);
    read.last_tip = read.behind ? nullptr : &base.id;
    bool unchanged = git_oid_equal(&base.id, &work->first->tip) && !read.behind;

    g_autoptr(git_commit) tip = nullptr;
    if (!unchanged) {
        tip = attempt_commit(attempt, &work->first->tip,
                             (Asking){WANT_HISTORY, 1, read.behind ? nullptr : &base});
        if (!tip || !glob_parse(task->probe->path, &read.glob, &attempt->error))
            return;
    }
    g_autoptr(HashList) last_ids = hash_list_unpack(packed_ids), ids = hash_list_new();
    Entry start = tip ? descend(&read, entry_root(tip), last_ids, ids, &unchanged) : (Entry){};
    for (guint level = ids->len; unchanged && level < last_ids->len; level++)
        hash_list_add(ids, g_array_index(last_ids, uint64_t, level));
    g_autoptr(GBytes) note = note_pack(work, g_variant_new(NOTE_FORMAT, id_pack(&work->first->tip),
                                                           tip ? committer_time(tip) : base.time,
                                                           max_size, hash_list_pack(ids)));

    bool single = !glob_is_pattern(task->probe->path);
    if (unchanged)
        files_finish_unchanged(task, note, work->repository->covers_until);
    else if (single ? start.mode != 0 : entry_is_folder(start))
        read_files(&read, start, note);
    else if (attempt_is_complete(attempt))
        fail(&attempt->error, "no such %s in the branch", single ? "file" : "folder");
}
