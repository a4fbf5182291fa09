#include "probes/readers/log.h"
#include "reader.h"

static void expect_lines(const char *expected, const char *const *lines, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_auto(Reader) reader = reader_new(&log_probe, nullptr);
        g_autofree char *text = g_strdup_printf("2026-10-01 07:00 %s\n", lines[i]);
        g_autofree char *sighting = g_strconcat("07:00", expected, nullptr);
        reader_expect(&reader, text, sighting);
    }
}

#define EXPECT_LINES(expected, ...)                                                                \
    expect_lines(expected, (const char *[]){__VA_ARGS__},                                          \
                 G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))

static void test_ok()
{
    EXPECT_LINES(" ok", "done", "SUCCESS", "✅ sent the digest",
                 "— OK | 3 feeds failed, error: none", "Status: OK, 41 passed, 0 failed, no errors",
                 "backup completed in 5s", "Run 12 completed", "Run #12 done",
                 "| blog | wrote a post about failure | success |", "[INFO] job finished (exit 0)",
                 "level=info msg=\"all sent\" status=ok", "- worker - INFO - Nightly job completed",
                 "started → done", "**Result:** ✅ Success",
                 "host agent[412]: Finished the digest.", "rc=0", "→ 2026-10-01 07:20:00 done",
                 "OK, failed=0", "completed with 0 errors", "done with no errors",
                 "finished with error handling", "Backup successful", "finished with status 200",
                 "Status: done, failed: 0", "done (0 errors)", "done, 3 errors fixed", "ＯＫ",
                 "| INFO | jobs.mail:send:41 - Morning mail digest completed");
}

static void test_failed()
{
    EXPECT_LINES(
        " failed", "FAILED at step 1", "Status: failed", "❌ could not push", "[ERROR] disk full",
        "API error: no quota", "error: 500 from the API", "push failed: rejected", "run 12 failed",
        "job timed out after 2h", "killed", "Run finished: FAILED", "finished (exit 1)",
        "agent exited with code 137", "done status=error", "| shop | drafts | failure | no quota |",
        "Step 3 failed", "STATUS: Failed", "FAILED, will retry tomorrow", "- site-a - timeout",
        "Failed to publish", "RUN_FAILED reason=x", "Nightly digest job failed: no quota",
        "ok=false", "Status: git push failed", "result=upload_error", "NOT OK",
        "sync completed with errors", "succeeded with 3 failures",
        "Weekly price list export finished with errors", "ended unsuccessfully",
        "done, return code 2", "stopped with an error", "stopped: out of memory error",
        "Finished with status 1", "status=partial_failure", "Status: completed_with_errors",
        "FAILED (exit 0)", "status=ok exit=1", "Not logged in · Please run /login",
        "Error connecting to the db", "Timeout waiting for the lock", "API error 500",
        "API Error: 529", "CRITICAL: db down", "KeyError: 'price'",
        "Traceback (most recent call last):", "done (3 errors)", "completed: 0 ok, 3 failed",
        "ｅｒｒｏｒ：no quota");
}

static void test_prose_decides_nothing()
{
    EXPECT_LINES("", "0 failed", "no errors", "12 passed, 3 failed", "failed: 0, sent: 4",
                 "errors=0", "error: none", "fixed failed tests", "added error handling",
                 "Error handling improved", "removed timeout", "wrote about why the launch failed",
                 "read error.log", "made it fail-fast", "not started", "still running",
                 "git status: clean", "Step 2 done", "Starting step 2", "Skipping draft.md",
                 "checked feeds (timeout: 15m)", "HTTP status: 200", "kill switch not set",
                 "max retries 3", "previous run failed", "explained why the run failed",
                 "sent 4 posts | skipped: old items", "Result: no check failed",
                 "Result: fixed the error", "Error page redesigned", "timeout raised to 60s",
                 "2 feeds failed", "Failed(new)=0", "marked as done", "Skipped 3 files",
                 "a post on dealing with errors", "Successfully fetched 3 feeds",
                 "fixed a KeyError", "timeout: 450", "caught disk errors (OSError)",
                 "Critical path shortened", "sent: 4, errors: 450");
#define LONG "b c d e f g h i j k l m n o p q r"
    EXPECT_LINES("", LONG "; SKIPPED the chart; sent the mail", LONG "; TIMEOUT CHECK is off");
    EXPECT_LINES(" skipped", LONG "; skipped", LONG " | skipped | holiday");
    EXPECT_LINES(" failed", LONG "; FAILED to send", LONG "; ERROR: no quota");
    EXPECT_LINES(" +unknown", "status=quota_exceeded", "Status: partial", "status=partial_success");
    EXPECT_LINES(" +ends +unknown", "finished result=lapsed");
}

static void test_summary_may_mention_labels()
{
    EXPECT_LINES(" ok", "done: handled exit code 2 in the parser",
                 "done: added retry 3 times on 503", "[DONE] the exit 1 above is harmless",
                 "done: documented \"Invalid API key\" errors",
                 "done: explained why we gave up on it");
    EXPECT_LINES(" failed", "failed: push rejected even after retrying",
                 "done: exit code 2 from make", "done: the agent exited with code 1 after 5s",
                 "done: script exit code 1", "finished with exit code 1 after 5s",
                 "finished: backup rc=1 took 5s", "backup exit code 2 after 5s");
    EXPECT_LINES(" ok retries 2", "done: sent after 2 retries", "done: sent on attempt 3",
                 "OK on retry 2 of 5");
    EXPECT_LINES(" running +retry", "failed: no network, retrying in 30 s");
}

static void test_other_outcomes()
{
    EXPECT_LINES(" running from 07:00", "started", "Starting daily run", "triggered",
                 "=== START ===", "Status: in progress", "[INFO] run started (pid 12)");
    EXPECT_LINES(" skipped", "previous run still going; skipping", "Already running, exiting",
                 "Status: SKIPPED — backend down", "skipped (holiday)");
    EXPECT_LINES(" stopped", "Stopped by kill switch", "STOP file present, exiting",
                 "halted: kill-switch", "status=paused");
    EXPECT_LINES(" blocked", "BLOCKED needs a token", "status: waiting_for_input");
}

static void test_retries()
{
    EXPECT_LINES(" running retries 2 +retry", "push failed, RETRY=2", "retry 2/5",
                 "Status: FAILED, retry #2", "attempt 3", "timeout; retrying (2/5)",
                 "starting attempt 3 of 5");
    EXPECT_LINES(" running +retry", "retrying", "push failed, retrying in 30 s",
                 "Status: retrying");
    EXPECT_LINES(" ok retries 2", "OK after 2 retries", "Status: OK RETRY=2", "done (attempt 3)",
                 "done, retries: 2");
    EXPECT_LINES(" failed retries 2", "attempt 3 failed", "failed after 3 attempts",
                 "retry 2/2 failed, giving up");
    EXPECT_LINES(" running from 07:00 retries 0", "started RETRY=0", "[shop] RETRY=0 START",
                 "started, attempt 1");
}

static void test_flags()
{
    static const struct {
        const char *line, *settings;
        SightingFlags flags;
    } cases[] = {
        {"finished", nullptr, SIGHTING_BARE},
        {"✅ tidied up", nullptr, SIGHTING_BARE},
        {"git push ok", nullptr, SIGHTING_BARE | SIGHTING_HAS_SUBJECT},
        {"Telegram: OK", nullptr, SIGHTING_BARE | SIGHTING_HAS_SUBJECT},
        {"notification sent successfully", nullptr, SIGHTING_BARE | SIGHTING_HAS_SUBJECT},
        {"step=fetch status=ok", nullptr, SIGHTING_BARE | SIGHTING_HAS_SUBJECT},
        {"phase=fetch status=ok", nullptr, SIGHTING_BARE | SIGHTING_HAS_SUBJECT},
        {"step=fetch status=failed", nullptr, 0},
        {"push ok after 2 retries", nullptr, 0},
        {"Starting upload", nullptr, SIGHTING_HAS_SUBJECT},
        {"backup started", nullptr, SIGHTING_HAS_SUBJECT},
        {"Starting daily run", nullptr, 0},
        {"started at night", nullptr, 0},
        {"daily run succeeded", nullptr, 0},
        {"[INFO] OK", nullptr, 0},
        {"[WARNING] Failed to fetch one feed", nullptr, SIGHTING_BARE},
        {"failed with a warning", nullptr, 0},
        {"stopped", nullptr, SIGHTING_BARE},
        {"cache is fresh, skipping", nullptr, 0},
        {"lock is held, skipping", nullptr, SIGHTING_FIRM},
        {"Already running, exiting", nullptr, SIGHTING_FIRM},
        {"stopped by kill switch", nullptr, 0},
        {"finished successfully", nullptr, 0},
        {"finished exit=0", nullptr, 0},
        {"Status: done", nullptr, 0},
        {"Status: no-op", nullptr, SIGHTING_NO_WORK},
        {"nothing to do", nullptr, SIGHTING_NO_WORK},
        {"OK: no new posts", nullptr, SIGHTING_NO_WORK},
        {"failed", nullptr, 0},
        {"Credit balance is too low", nullptr, SIGHTING_FIRM},
        {"status=lapsed", "failed=lapsed", SIGHTING_FIRM},
        {"wake", "start=wake", SIGHTING_FIRM},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Reader) reader = reader_new(&log_probe, cases[i].settings);
        g_autofree char *text = g_strdup_printf("2026-10-01 07:00 %s\n", cases[i].line);
        g_assert_true(reader_read(&reader, text));
        g_assert_cmpint(reader_sighting(&reader, 0)->outcome, !=, OUTCOME_NONE);
        g_assert_cmpint(reader_sighting(&reader, 0)->flags, ==, cases[i].flags);
    }
}

#define TRACEBACK "Traceback (most recent call last):\n  File \"a.py\", line 3\nKeyError: 'price'\n"

static void test_undated_output()
{
    static const ReadCase cases[] = {
        {"2026-10-01 07:00 fetching\nError: connection refused\n", "07:00 failed"},
        {"2026-10-01 07:00 fetching\nfatal: no such remote\nBye\n", "07:00 failed"},
        {"2026-10-01 07:00 fetching\n[ERROR] no disk\n", "07:00 failed"},
        {"2026-10-01 07:00 fetching\n❌ no report\n", "07:00 failed"},
        {"2026-10-01 07:00 fetching\nError: first try\nOK, sent\n", "07:00"},
        {"2026-10-01 07:00 fetching\n❌ upload\n✅ cleanup\nDone\n", "07:00 failed"},
        {"Started: 2026-10-01 07:00\n❌ upload\nCompleted: 2026-10-01 07:02\n",
         "07:02 failed from 07:00"},
        {"2026-10-01 07:00 fetching\n" TRACEBACK "OK, sent\n", "07:00 failed"},
        {"2026-10-01 07:00 fetching\nError: none\nFailed: 0\n- Error: a\n  Error: b\n", "07:00"},
        {"2026-10-01 07:00 fetching\nError: one feed\nExit code: 0\n", "07:00 ok"},
        {"2026-10-01 07:00 retrying\n" TRACEBACK, "07:00 running +retry"},
        {"2026-10-01 07:00 started\nError: one feed\n", "07:00 running from 07:00", "failed=OOM"},
        {"## 2026-10-01 07:00\nError: connection refused\n", "07:00 failed"},
        {"## 2026-10-01 07:00\nThe talks\nfailed because of the price.\n", "07:00"},
    };
    expect_cases(&log_probe, cases, G_N_ELEMENTS(cases));

    g_auto(Reader) reader = reader_new(&log_probe, nullptr);
    reader_expect(&reader, "2026-10-01 07:00 started\n" TRACEBACK, "07:00 failed");
    g_assert_cmpstr(reader_sighting(&reader, 0)->text, ==, "started; KeyError: 'price'");
}

static void test_records_of_steps()
{
    g_auto(Reader) reader = reader_new(&log_probe, nullptr);
    g_assert_true(reader_read(&reader,
                              "{\"ts\":1790838000,\"step\":\"fetch\",\"status\":\"started\"}\n"
                              "{\"ts\":1790838001,\"phase\":\"fetch\",\"status\":\"ok\"}\n"
                              "{\"ts\":1790838002,\"status\":\"ok\"}\n"));
    g_assert_cmpint(reader_sighting(&reader, 0)->flags, ==, SIGHTING_HAS_SUBJECT);
    g_assert_cmpint(reader_sighting(&reader, 1)->flags, ==, SIGHTING_HAS_SUBJECT | SIGHTING_BARE);
    g_assert_cmpint(reader_sighting(&reader, 2)->flags, ==, 0);
}

static void test_patterns()
{
    static const ReadCase cases[] = {
        {"## 2026-10-01 07:00\nErgebnis: gut\n## 2026-10-01 08:00\nErgebnis: kaputt\n",
         "07:00 ok; 08:00 failed", "ok=^Ergebnis: gut$ & failed=kaputt"},
        {"2026-10-01 07:00 [ERROR] one feed\n2026-10-01 08:00 OOM\n2026-10-01 09:00 Status: failed\n",
         "07:00; 08:00 failed; 09:00 failed", "failed=OOM"},
        {"2026-10-01 07:00 wake\n2026-10-01 07:05 starting browser\n2026-10-01 07:09 done\n",
         "07:00 running from 07:00; 07:05; 07:09 ok", "start=wake"},
        {"2026-10-01 07:00 again #4\n2026-10-01 07:09 done\n",
         "07:00 running retries 4 +retry; 07:09 ok", "retry=again #(\\d+)"},
        {"2026-10-01 07:00 a: ok\n2026-10-01 08:00 b: failed\n", "08:00 failed", "match= b:"},
        {"2026-10-01 07:00 \xff ok\n", "07:00", "match=ok & ok=fine"},
        {"2026-10-01 07:00 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!\n", "!too much work",
         "match=(a+)+$"},
    };
    expect_cases(&log_probe, cases, G_N_ELEMENTS(cases));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/outcome/ok", test_ok);
    g_test_add_func("/outcome/failed", test_failed);
    g_test_add_func("/outcome/prose-decides-nothing", test_prose_decides_nothing);
    g_test_add_func("/outcome/summary-may-mention-labels", test_summary_may_mention_labels);
    g_test_add_func("/outcome/others", test_other_outcomes);
    g_test_add_func("/outcome/retries", test_retries);
    g_test_add_func("/outcome/flags", test_flags);
    g_test_add_func("/outcome/undated-output", test_undated_output);
    g_test_add_func("/outcome/records-of-steps", test_records_of_steps);
    g_test_add_func("/outcome/patterns", test_patterns);
    return g_test_run();
}
