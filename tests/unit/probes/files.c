/* What is claimed for the files of a probe, read after read, through a reader of the test's own. */
#include "probes/sources/files.h"

#include <string.h>

#include "base/error.h"
#include "base/zone.h"

constexpr int HORIZON = 100;
constexpr int NOW = 1000;

/* "NAME " for each file read, with + if it had a cursor, ! on a first read. */
static GString *calls;

/* A file is a time, and then perhaps " ok", " gap" or " by" a member. */
static bool read_time(const Probe *, const Document *document, Reading *reading, GError **error)
{
    g_autofree char *text = g_strndup(document->data, document->size);
    g_string_append_printf(calls, "%s%s%s ", document->name, document->cursor ? "+" : "",
                           document->first_read ? "!" : "");
    Sighting sighting = {.time = g_ascii_strtoll(text, nullptr, 10), .key = 7};
    if (!sighting.time)
        return fail(error, "no time");
    sighting.outcome = strstr(text, "ok") ? OUTCOME_OK : OUTCOME_RUNNING;
    sighting.member = strstr(text, " by") ? g_strdup("reader") : nullptr;
    g_array_append_val(reading->sightings, sighting);
    if (strstr(text, "gap")) {
        reading_add_gap(reading, (Span){sighting.time, NEVER});
        reading->warning = g_strdup("torn");
        reading->is_blind = reading->ok_is_set = true;
    }
    reading->covers_from = sighting.time;
    reading->cursor = g_bytes_new_static("c", 1);
    return true;
}

static const ProbeKind runs = {.form = EVIDENCE_VERSIONS, .max_size = 20, .read = read_time};
static const ProbeKind parts = {.form = EVIDENCE_ENTRIES, .max_size = 20, .read = read_time};

/* `files` is "name=content,…", where the content "later" defers the file, and "@TIME" after it is
 * when it was modified; or "unchanged". `now` stays as it was if it is not set. */
typedef struct {
    const char *files, *calls, *result;
    Time now;
} Step;

static void offer(Files *files, const char *listing, bool pattern)
{
    g_auto(GStrv) entries = g_strsplit(listing, ",", -1);
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) fields = g_strsplit_set(*entry, "=@", 3);
        Time modified = fields[2] ? g_ascii_strtoll(fields[2], nullptr, 10) : TIME_NONE;
        if (pattern && files_is_resting(files, fields[0]))
            continue;
        if (strcmp(fields[1], "later") == 0)
            files_defer(files, fields[0], "no time left");
        else
            files_take(files,
                       &(FileVersion){fields[0], 0, modified, strlen(fields[1]), 0, fields[1]});
    }
}

static char *describe(const Reading *reading, bool is_in_parts)
{
    if (reading->error)
        return g_strdup(reading->error->message);
    GString *text = g_string_new(nullptr);
    for (guint i = 0; i < reading->sightings->len; i++) {
        const Sighting *sighting = &g_array_index(reading->sightings, Sighting, i);
        g_assert_cmpint(sighting->branch != 0, ==, is_in_parts);
        g_assert_cmpint(sighting->key != 7, ==, sighting->file != nullptr);
        g_string_append_printf(text, "%s%d%s ", sighting->file ? sighting->file : "",
                               (int)sighting->time, sighting->member ? sighting->member : "");
    }
    for (guint i = 0; reading->gaps && i < reading->gaps->len; i++) {
        Span gap = g_array_index(reading->gaps, Span, i);
        g_string_append_printf(text, "(%d,%d) ", (int)gap.from, (int)MIN(gap.until, 9999));
    }
    for (const char *const *member = (const char *[]){"A", "B", nullptr};
         reading->troubles && *member; member++) {
        g_auto(Reading) own = reading_with_sightings(reading, sightings_new());
        reading_narrow_to_member(&own, *member);
        g_string_append_printf(text, "%s:%u%s ", *member, own.gaps ? own.gaps->len : 0,
                               own.is_blind ? "!" : "");
    }
    g_string_append(text, reading->is_blind ? "blind " : "");
    g_string_append(text, reading->ok_is_set ? "ok_is_set " : "");
    g_string_append_printf(text, "[%d,%d]%s%s%s", (int)reading->covers_from,
                           (int)reading->covers_until, reading->cursor ? "" : " same",
                           reading->warning ? " " : "", reading->warning ? reading->warning : "");
    return g_string_free(text, FALSE);
}

static void play(const ProbeKind *kind, bool pattern, const Step *steps)
{
    g_autoptr(GRegex) each = g_regex_new("-([A-Z])", 0, 0, nullptr);
    Probe probe = {.kind = kind, .label = "here", .each = each, .timezone = zone_utc()};
    Time now = NOW;
    g_autoptr(GBytes) cursor = nullptr;
    for (const Step *step = steps; step->files; step++) {
        g_auto(Reading) reading;
        reading_init(&reading);
        now = step->now ? step->now : now;
        Task *task = task_new(&probe, cursor, now, HORIZON, &reading);
        g_autoptr(GPtrArray) tasks = g_ptr_array_new();
        g_ptr_array_add(tasks, task);
        g_autoptr(Files) files = files_new_shared(tasks, pattern ? "" : nullptr, 10);
        g_string_truncate(calls, 0);
        if (strcmp(step->files, "unchanged") == 0) {
            files_finish_unchanged(task, nullptr, now);
        } else {
            offer(files, step->files, pattern);
            files_finish(files, nullptr, now);
        }
        task_free(task);

        g_autofree char *result = describe(&reading, pattern && kind == &parts);
        g_assert_cmpstr(calls->str, ==, step->calls);
        g_assert_cmpstr(result, ==, step->result);
        if (reading.cursor) {
            g_bytes_unref(cursor);
            cursor = g_bytes_ref(reading.cursor);
        }
    }
}

static void test_one_file()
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
             {},
         });
}

static void test_runs()
{
    play(&runs, true,
         (const Step[]){
             {"a=?", "a! ", "here: a: no time"},
             {"a=300,b=200 ok", "a! b! ", "b200 a300 [200,1000]"},
             {"a=300,b=200 ok", "", "[0,1000] same"},
             {"a=?,b=200 ok,c=400", "a+ c ", "c400 (1000,1100) blind [0,1100] a: no time", 1100},
             {"a=500 ok,c=400", "a+ ", "a500 [200,1100]"},
             {"a=600 ok,c=400", "a+ ", "a600 (500,600) [0,1100]"},
             {},
         });
}

static void test_no_runs_yet()
{
    play(&runs, true,
         (const Step[]){{"", "", "[1000,1000]"}, {"a=900", "a ", "a900 [0,1000]"}, {}});
}

static void test_old_runs()
{
    play(&runs, true, (const Step[]){{"a=20,b=10,c=150", "a! b! c! ", "a20 c150 [100,1000]"}, {}});
}

static void test_a_backlog_covers_nothing_until_it_is_read()
{
    play(&runs, true,
         (const Step[]){
             {"a=later,b=later", "", "here: no time left"},
             {"a=later,b=300 ok", "b! ",
              "b300 [100,100] some files are left for the next tick: no time left"},
             {"a=200 ok,b=300 ok", "a! ", "a200 [200,1000]"},
             {"c=400,d=later", "c ",
              "c400 [100,100] some files are left for the next tick: no time left"},
             {"c=400,d=500", "d ", "d500 [200,1000]"},
             {},
         });
}

static void test_parts_of_a_log()
{
    play(&parts, true,
         (const Step[]){
             {"a=200 ok,z.gz=?", "a! ", "200 [200,1000]"},
             {"a=200 ok,b=300", "b ", "300 [200,1000]"},
             {"a=200 ok,b=?", "b+ ", "(1000,1100) blind [200,1100] b: no time", 1100},
             {"b=500,c=400", "b+ c ", "400 500 [400,1100]"},
             {},
         });
}

static void test_a_gap_stands_until_its_file_is_read()
{
    play(&runs, true,
         (const Step[]){
             {"a=200 ok", "a! ", "a200 [200,1000]"},
             {"a=200 ok,b=?@1050", "b ", "(1000,1050) blind [0,1100] b: no time", 1100},
             {"unchanged", "", "(1000,1050) blind [0,1200] same b: no time", 1200},
             {"b=?@1050,c=1250 ok", "b c ", "c1250 (1000,1050) [200,1300] b: no time", 1300},
             {"b=??@1350,c=1250 ok", "b ", "(1000,1050) (1300,1350) blind [200,1400] b: no time",
              1400},
             {"b=1020 ok,c=1250 ok", "b ", "b1020 [200,1400]"},
             {},
         });
}

static void test_a_gap_at_the_first_read()
{
    static const Step steps[] = {
        {"9=200,10=?,11=400", "9! 10! 11! ", "200 400 (200,400) [200,1000] 10: no time"},
        {"9=200,10=400,11=?", "9! 10! 11! ", "200 400 (400,1000) blind [200,1000] 11: no time"},
        {"l=400,l.1=200,l.2=?", "l! l.1! l.2! ", "200 400 (1,200) [200,1000] l.2: no time"},
        {"l=?,l.1=400,l.2=200", "l! l.1! l.2! ", "200 400 (400,1000) blind [200,1000] l: no time"},
        {"a=400,b=200,c=?@300", "a! b! c! ", "200 400 (200,300) [200,1000] c: no time"},
        {"a=400,b=200,c=?,d=300", "a! b! c! d! ",
         "200 300 400 (1,1000) blind [200,1000] c: no time"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        play(&parts, true, (const Step[]){steps[i], {}});
}

static void test_what_a_reader_reports_stands()
{
    play(&parts, false,
         (const Step[]){
             {"a=200 gap", "a! ", "200 (200,9999) blind ok_is_set [200,1000] torn"},
             {"a=200 gap", "", "(200,9999) blind ok_is_set [0,1000] same torn"},
             {"unchanged", "", "(200,9999) blind ok_is_set [0,1000] same torn"},
             {"a=300", "a+ ", "300 ok_is_set [300,1000]"},
             {},
         });
}

static void test_members()
{
    play(&parts, true,
         (const Step[]){
             {"1-A=10,2-B=20,3-A=30 by,4=200 by", "1-A! 2-B! 3-A! 4! ",
              "20B 30A 200reader [100,1000]"},
             {},
         });
}

static void test_a_members_trouble_is_its_own()
{
    play(&runs, true,
         (const Step[]){
             {"1-A=200,2-B=300", "1-A! 2-B! ", "1-A200A 2-B300B [200,1000]"},
             {"1-A=200,2-B=300,3-A=?@1050,4-B=1080", "3-A 4-B ",
              "4-B1080B (1000,1050) A:1! B:0 [0,1100] 3-A: no time", 1100},
             {"1-A=200,4-B=1080,5-C=?", "5-C ",
              "(1100,1200) A:1! B:1! blind [200,1200] 5-C: no time", 1200},
             {},
         });
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    calls = g_string_new(nullptr);
    g_test_add_func("/files/one-file", test_one_file);
    g_test_add_func("/files/runs", test_runs);
    g_test_add_func("/files/no-runs-yet", test_no_runs_yet);
    g_test_add_func("/files/old-runs", test_old_runs);
    g_test_add_func("/files/backlog", test_a_backlog_covers_nothing_until_it_is_read);
    g_test_add_func("/files/parts-of-a-log", test_parts_of_a_log);
    g_test_add_func("/files/gap-stands", test_a_gap_stands_until_its_file_is_read);
    g_test_add_func("/files/gap-at-first-read", test_a_gap_at_the_first_read);
    g_test_add_func("/files/readers-reports", test_what_a_reader_reports_stands);
    g_test_add_func("/files/members", test_members);
    g_test_add_func("/files/members-trouble", test_a_members_trouble_is_its_own);
    return g_test_run();
}
