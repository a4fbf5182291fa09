/* What is claimed for the files of a probe, read after read, through a reader of the test's own. */
#include "probes/sources/files.h"

#include <string.h>

#include "base/error.h"

#define HORIZON 100
#define NOW 1000

static GString
    *calls; /* "NAME " for each file read, with + if it had a cursor, ! on a first read */

/* A file is a time, and then perhaps " ok". */
static bool read_time(G_GNUC_UNUSED const Probe *probe, const Document *document, Reading *reading,
                      GError **error)
{
    g_autofree char *text = g_strndup(document->data, document->size);
    g_string_append_printf(calls, "%s%s%s ", document->name, document->cursor ? "+" : "",
                           document->first_read ? "!" : "");
    Sighting sighting = {.time = g_ascii_strtoll(text, NULL, 10), .key = 7};
    if (!sighting.time)
        return fail(error, "no time");
    sighting.outcome = strstr(text, "ok") ? OUTCOME_OK : OUTCOME_RUNNING;
    g_array_append_val(reading->sightings, sighting);
    reading->covers_from = sighting.time;
    reading->cursor = g_bytes_new_static("c", 1);
    return true;
}

static const ProbeKind runs = {.form = EVIDENCE_VERSIONS, .max_size = 20, .read = read_time};
static const ProbeKind parts = {.form = EVIDENCE_ENTRIES, .max_size = 20, .read = read_time};

/* `files` is "name=content,…", where the content "later" defers the file. */
typedef struct {
    const char *files, *calls, *result;
} Step;

static void offer(Files *files, const char *listing, bool pattern)
{
    g_auto(GStrv) entries = g_strsplit(listing, ",", -1);
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) sides = g_strsplit(*entry, "=", 2);
        if (pattern && files_has_ended(files, sides[0]))
            continue;
        if (strcmp(sides[1], "later") == 0)
            files_defer(files, sides[0], "no time left");
        else
            files_add(files, sides[0], 0, sides[1], strlen(sides[1]));
    }
}

static char *describe(const Reading *reading)
{
    if (reading->error)
        return g_strdup(reading->error->message);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < reading->sightings->len; i++) {
        const Sighting *sighting = &g_array_index(reading->sightings, Sighting, i);
        g_assert_cmpint(sighting->key != 7, ==, sighting->file != NULL);
        g_string_append_printf(text, "%s%d ", sighting->file ? sighting->file : "",
                               (int)sighting->time);
    }
    g_string_append_printf(text, "[%d,%d]%s%s%s", (int)reading->covers_from,
                           (int)reading->covers_until, reading->cursor ? "" : " same",
                           reading->warning ? " " : "", reading->warning ? reading->warning : "");
    return g_string_free(text, FALSE);
}

static void play(const ProbeKind *kind, bool pattern, const Step *steps)
{
    Probe probe = {.kind = kind, .label = "here"};
    g_autoptr(GBytes) cursor = NULL;
    for (const Step *step = steps; step->files; step++) {
        g_auto(Reading) reading;
        reading_init(&reading);
        Task *task = task_new(&probe, cursor, NOW, HORIZON, &reading);
        g_autoptr(Files) files = files_new(task, pattern ? "" : NULL);
        g_string_truncate(calls, 0);
        offer(files, step->files, pattern);
        files_finish(files, NULL, NOW);
        task_free(task);

        g_autofree char *result = describe(&reading);
        g_assert_cmpstr(calls->str, ==, step->calls);
        g_assert_cmpstr(result, ==, step->result);
        if (reading.cursor) {
            g_bytes_unref(cursor);
            cursor = g_bytes_ref(reading.cursor);
        }
    }
}

static void test_one_file(void)
{
    play(&runs, false,
         (const Step[]){
             {"a=200 ok", "a! ", "200 [200,1000]"},
             {"a=200 ok", "", "[0,1000] same"},
             {"a=?", "a+ ", "here: no time"},
             {"a= <HTML>", "", "here: " HTML_PAGE},
             {"a=300 and far too much else", "",
              "here: larger than the limit of 20 bytes (max_size)"},
             {"a=300", "a+ ", "300 [300,1000]"},
             {0},
         });
}

static void test_runs(void)
{
    play(&runs, true,
         (const Step[]){
             {"a=?", "a! ", "here: a: no time"},
             {"a=300,b=200 ok", "a! b! ", "b200 a300 [200,1000]"},
             {"a=300,b=200 ok", "", "[0,1000] same"},
             {"a=?,b=200 ok,c=400", "a+ c ", "c400 [0,1000] a: no time"},
             {"a=500 ok,c=400", "a+ ", "a500 [0,1000]"},
             {"a=?,c=400", "", "[0,1000] same"},
             {0},
         });
}

static void test_no_runs_yet(void)
{
    play(&runs, true,
         (const Step[]){{"", "", "[1000,1000]"}, {"a=900", "a ", "a900 [0,1000]"}, {0}});
}

static void test_old_runs(void)
{
    play(&runs, true, (const Step[]){{"a=20,b=10,c=150", "a! b! c! ", "a20 c150 [100,1000]"}, {0}});
}

static void test_a_backlog_covers_nothing_until_it_is_read(void)
{
    play(&runs, true,
         (const Step[]){
             {"a=later,b=later", "", "here: no time left"},
             {"a=later,b=300 ok", "b! ",
              "b300 [100,100] some files are left for the next tick: no time left"},
             {"a=200 ok,b=later", "a! ", "a200 [200,1000]"},
             {"c=400,d=later", "c ",
              "c400 [100,100] some files are left for the next tick: no time left"},
             {"c=400,d=500", "d ", "d500 [200,1000]"},
             {0},
         });
}

static void test_parts_of_a_log(void)
{
    play(&parts, true,
         (const Step[]){
             {"a=200 ok,z.gz=?", "a! ", "200 [200,1000]"},
             {"a=200 ok,b=300", "b ", "300 [200,1000]"},
             {"a=200 ok,b=?", "b+ ", "here: b: no time"},
             {"b=500,c=400", "b+ c ", "400 500 [400,1000]"},
             {0},
         });
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    calls = g_string_new(NULL);
    g_test_add_func("/files/one-file", test_one_file);
    g_test_add_func("/files/runs", test_runs);
    g_test_add_func("/files/no-runs-yet", test_no_runs_yet);
    g_test_add_func("/files/old-runs", test_old_runs);
    g_test_add_func("/files/backlog", test_a_backlog_covers_nothing_until_it_is_read);
    g_test_add_func("/files/parts-of-a-log", test_parts_of_a_log);
    return g_test_run();
}
