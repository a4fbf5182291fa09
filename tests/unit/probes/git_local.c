/* What a repository gives that no command shows: a sample, and the commit that changed a file. */
#include <string.h>

#include "probes/read_batch.h"
#include "probes/sources/git/scratch.h"
#include "probes/sources/git/selection.h"

constexpr Time NOW = 100000;
#define AGENT "agent <a@x>"
#define ANN "ann <b@x>"
#define COMMIT(branch, who, time, subject)                                                         \
    "commit refs/heads/" branch "\ncommitter " who " " #time " +0000\ndata <<E\n" subject "\nE\n"
#define FROM(branch) "from refs/heads/" branch "\n"
#define PUT(path, text) "M 644 inline " path "\ndata <<E\n" text "\nE\n"

static char *folder;

static void run(const char *script, const char *argument)
{
    const char *words[] = {"/bin/sh", "-ec", script, folder, argument, nullptr};
    int status;
    g_assert_true(g_spawn_sync(nullptr, (char **)words, nullptr, 0, nullptr, nullptr, nullptr,
                               nullptr, &status, nullptr));
    g_assert_cmpint(status, ==, 0);
}

static void make_repository(const char *stream)
{
    folder = scratch_make(nullptr);
    run("cd \"$0\"; git init -q --bare -b main; printf %s \"$1\" | git fast-import --quiet",
        stream);
}

static void remove_repository()
{
    run("rm -r \"$0\"", nullptr);
    g_free(folder);
}

static void test_sample()
{
    /* clang-format off */
    make_repository(
        COMMIT("main", ANN, 10, "root") PUT("README", "") PUT("a/b/c/d/e/f", "")
        COMMIT("merged", AGENT, 20, "merged") FROM("main") PUT("posts/1", "") "D README\n"
        COMMIT("bot/2", AGENT, 30, "draft") FROM("main") PUT("posts/2", "")
        COMMIT("main", ANN, 40, "merge") "merge refs/heads/merged\n" PUT("posts/1", "")
        COMMIT("main", ANN, 50, "squash") PUT("posts/2", ""));
    /* clang-format on */
    Probe probe = {.kind = &git_probe, .url = folder, .label = folder, .options = &(GitOptions){}};
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    g_autoptr(ReadBatch) batch = read_batch_new(loop, NOW, false);
    g_auto(Sample) sample = {};
    read_batch_add_sample(batch, &probe, 1, &sample);
    read_batch_run(batch);
    g_assert_no_error(sample.error);

    g_autoptr(GString) seen = g_string_new(nullptr);
    for (guint i = 0; i < sample.commits->len; i++) {
        const Commit *commit = &g_array_index(sample.commits, Commit, i);
        g_autofree char *paths = g_strjoinv(",", commit->paths);
        g_string_append_printf(seen, "%s: %s %d %d [%s]\n", commit->subject, commit->branch,
                               (int)commit->merged_at, commit->is_copy, paths);
        g_assert_cmpint(commit->on_first_branch, ==, g_str_equal(commit->branch, "main"));
        GitOptions pattern = {.branch = (const char *[]){"mer*", nullptr}};
        g_assert_cmpint(selects_commit(&pattern, commit, "main"), ==,
                        g_str_equal(commit->subject, "merged"));
    }
    g_assert_cmpstr(seen->str, ==,
                    "root: main 10 0 [README,a/b/c/d/e/]\n"
                    "merged: main 40 0 [README,posts/1]\n"
                    "draft: bot/2 0 0 [posts/2]\n"
                    "merge: main 40 0 []\n"
                    "squash: main 50 1 [posts/2]\n");
    g_assert_cmpuint(sample.paths->len, ==, 4);
    remove_repository();
}

static Time changed_at;

static bool note_change(const Probe *, const Document *document, Reading *, GError **)
{
    changed_at = document->changed_at;
    return true;
}

static Time time_of(const char *path)
{
    ProbeKind kind = {.form = EVIDENCE_ENTRIES, .max_size = MEGABYTE, .read = note_change};
    Probe git = {.kind = &git_probe, .url = folder, .label = folder, .options = &(GitOptions){}};
    Probe probe = {.kind = &kind, .path = path, .repository = &git, .label = path};
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    g_autoptr(ReadBatch) batch = read_batch_new(loop, NOW, false);
    g_auto(Reading) reading;
    reading_init(&reading);
    changed_at = NEVER;
    read_batch_add(batch, &probe, nullptr, 1, &reading);
    read_batch_run(batch);
    g_assert_no_error(reading.error);
    return changed_at;
}

static void test_changed_at()
{
    g_autoptr(GString) stream = g_string_new(COMMIT("main", ANN, 10, "root") PUT("old", ""));
    for (int i = 0; i < 30; i++)
        g_string_append(stream, COMMIT("main", ANN, 11, "nothing"));
    /* clang-format off */
    g_string_append(stream,
        COMMIT("main", AGENT, 20, "one") PUT("logs/run.log", "1") PUT("notes", "1")
        COMMIT("side", AGENT, 30, "two") FROM("main") PUT("logs/run.log", "2")
        COMMIT("main", ANN, 40, "merge") "merge refs/heads/side\n" PUT("logs/run.log", "2")
        COMMIT("main", ANN, 50, "tidy") PUT("logs/README", ""));
    /* clang-format on */
    make_repository(stream->str);
    g_assert_cmpint(time_of("notes"), ==, 20);
    g_assert_cmpint(time_of("logs/run.log"), ==, 30);
    g_assert_cmpint(time_of("logs/*.log"), ==, 30);
    g_assert_cmpint(time_of("logs/README"), ==, 50);
    g_assert_cmpint(time_of("old"), ==, TIME_NONE);
    remove_repository();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/git-local/sample", test_sample);
    g_test_add_func("/git-local/changed-at", test_changed_at);
    return g_test_run();
}
