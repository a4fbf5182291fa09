#include "probes/readers/state.h"
#include "reader.h"

/* The tables write JSON with single quotes. */
static void expect_state(Reader *reader, const char *text, const char *expected)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    reader_expect(reader, json, expected);
}

static void expect_states(const ReadCase *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_auto(Reader) reader = reader_new(&state_probe, cases[i].settings);
        expect_state(&reader, cases[i].text, cases[i].expected);
    }
}

static void test_usual_keys()
{
    static const ReadCase cases[] = {
        {"{\"updatedAtMs\":1790841600000,\"state\":{\"lastRunAtMs\":1790838000000,\"lastStatus\":\"error\"}}",
         "07:00 failed"},
        {"{'status':'running','started_at':'2026-10-01T07:00Z','heartbeat':'2026-10-01T07:05Z','timeout_at':'2026-10-01T08:00Z','retries':1}",
         "07:05 running from 07:00 until 08:00 retries 1"},
        {"\uFEFF{'Status':'Done','LastRun':'2026-10-01T09:00:00.1234567+02:00'}\r\n", "07:00 ok"},
        {"{'nextRunAtMs':1790841600000,'lastRunAtMs':1790838000000,'lastStatus':'error'}",
         "07:00 failed"},
        {"{'LAST_HEARTBEAT_EPOCH':1790838000.5,'updated':1790841600,'id':123456789012345678901234}",
         "07:00"},
        {"{'startTime':'2026-10-01 07:00','state':'in_progress','attempt':3}",
         "07:00 running from 07:00 retries 2"},
        {"{'started':'2026-10-01 08:00','finished':'2026-10-01 07:00','deadline':'2026-10-01 07:30','running':true}",
         "08:00 running from 08:00"},
        {"{'date':'2026-10-01','time':'07:00','ok':false}", "07:00 failed"},
        {"{'last_run_date':'2026-10-01','status':'sent'}", "day 00:00 +unknown"},
        {"{'last_run_jst':'2026-10-01 16:00'}", "07:00"},
        {"{'ts':1790838000,'status':'completed','conclusion':'failure'}", "07:00 failed"},
        {"{'ts':1790838000,'status':'done','exit_code':2}", "07:00 failed"},
        {"{'ts':1790838000,'status':'ok','last_error':'old news'}", "07:00 ok"},
        {"{'ts':1790838000,'state':'idle','last_status':'timeout'}", "07:00 failed"},
        {"{'ts':1790838000,'status':'running','last_status':'error'}", "07:00 running"},
        {"{'ts':1790838000,'status':'Idle'}", "07:00 +ends"},
        {"{'ts':1790838000,'status':'Processing failed'}", "07:00 failed"},
        {"{'ts':1790838000,'status':'processing_complete'}", "07:00 ok"},
        {"{'ts':1790838000,'status':'processing_failed_mail'}", "07:00 running"},
        {"{'ts':1790838000,'status':'login_error'}", "07:00 failed"},
        {"{'ts':1790838000,'status':'no_error'}", "07:00 +unknown"},
        {"{'ts':1790838000,'status':'2 feeds failed'}", "07:00 +unknown"},
        {"{'ts':1790838000,'status':'drafting_done'}", "07:00 ok"},
        {"{'ts':1790838000,'phase':'drafting'}", "07:00"},
        {"{'ts':1790838000,'status':'busy_skip'}", "07:00 skipped"},
        {"{'ts':1790838000,'status':'completed','conclusion':'skipped'}", "07:00 skipped"},
        {"{'ts':1790838000,'status':'completed','conclusion':'stale'}", "07:00 +ends +unknown"},
        {"{'ts':1790838000,'status':'completed','result':'sent 3 posts'}", "07:00 ok"},
        {"{'ts':1790838000,'status':'stopped','error':'no memory'}", "07:00 failed"},
        {"{'ts':1790838000,'status':'ok','message':'Credit balance is too low'}", "07:00 failed"},
        {"{'ts':1790838000,'passed':12,'failed':3}", "07:00"},
        {"{'ts':1790838000,'last_status':'ok','last_mail_error':'refused'}", "07:00 failed"},
        {"{'ts':1790838000,'last_status':'ok','last_error':'refused','last_error_at':1790830000}",
         "07:00 ok"},
        {"{'last_run':1790838000,'last_failure':1790838000,'status':'done'}", "07:00 failed"},
        {"{'last_run':1790838000,'last_failure':1790837990,'last_success':1790830000}",
         "07:00 failed"},
        {"{'started':1790838000,'last_failure':1790830000,'status':'done'}", "07:00 ok from 07:00"},
        {"{'last_run':1790838000,'feeds':{'a':{'last_success':1790830000}}}", "07:00"},
        {"{'status':'open','key_renewed':'2026-09-01'}", "!candidates are key_renewed"},
        {"{'last_digest':'2026-10-01'}", "day 00:00"},
        {"{'last_run':'20261001-070000-01'}", "07:00"},
        {"{'last_run':'20261001T060000-01'}", "07:00"},
        {"{'sweep_began_at':1790838000,'trial':{'end':1790830000}}", "07:00"},
        {"{'installed_at':1790830000,'last_run':{'at':1790838000}}", "07:00"},
        {"{'last_error_at':1790830000,'last_mail':1790838000,'last_feed':1790838000}",
         "!candidates"},
        {"{'ts':1790838000,'paused':true,'last_status':'error'}", "07:00 failed"},
        {"{'ts':1790838000,'failed':true}", "07:00 failed"},
        {"{'ts':1790838000,'error':true}", "07:00 failed"},
        {"{'ts':1790838000,'error':false}", "07:00"},
        {"{'ts':1790838000,'status':'queued'}", "07:00 running"},
        {"{'ts':1790838000,'success':0}", "07:00 failed"},
        {"{'ts':1790838000,'success':0,'failed':0}", "07:00"},
        {"{'ts':1790838000,'status':'ok','success':0}", "07:00 ok"},
        {"{'ts':1790838000,'exit_status':'timeout'}", "07:00 failed"},
        {"{'ts':1790838000,'exit_status':'ok'}", "07:00 ok"},
        {"{'ts':1790838000,'status':'ＦＡＩＬＥＤ'}", "07:00 failed"},
        {"{'ts':1790838000,'status':'done','success':0,'failed':0}", "07:00 ok"},
        {"{'ts':1790838000,'success':false,'failed':0}", "07:00 failed"},
        {"{'updated':1790838000,'last_run':{'status':'error'}}", "07:00 failed"},
        {"{'updated':1790838000,'running':true,'last_run':{'status':'error'}}", "07:00 running"},
        {"{'ts':1790838000,'error':'no quota'}", "07:00 failed"},
        {"{'ts':1790838000,'error':null,'timeout':300}", "07:00"},
        {"{'last_success':1790838000,'last_failure':1790841600}", "08:00 failed"},
        {"{'last_success':1790841600,'last_failure':1790838000}", "08:00"},
        {"{'last_digest':'2026-10-01T07:00Z','next_digest':'2026-10-02T07:00Z'}", "07:00"},
        {"{'lastDigestAtMs':1790838000000,'nextRunAtMs':1790841600000}", "07:00"},
        {"{'version':1,'last_run':{'at':1790838000,'status':'ok'}}", "07:00 ok"},
        {"1790838000\n", "07:00"},
        {"Thu Oct  1 07:00:00 UTC 2026\n", "07:00"},
    };
    expect_states(cases, G_N_ELEMENTS(cases));
}

static void test_no_run_or_no_sense()
{
    static const ReadCase cases[] = {
        {"null", ""},
        {"0", ""},
        {"{}", ""},
        {"{'status':'idle'}", ""},
        {"{'status':'ok'}", ""},
        {"{'last_run':0}", ""},
        {"{'created_at':'2026-09-01T07:00Z','last_run_at':null}", ""},
        {"{'status':'starting','pid':null}", "12:00 running"},
        {"{'status':'starting','timeout_at':1790859600}", "12:00 running until 13:00"},
        {"", "!empty"},
        {"{'status':'runn", "!not valid JSON: line 1"},
        {"{'count':4}", "!`clock = \"watcher\"`"},
        {"{'heartbeat':'yesterday'}", "!\"yesterday\" is not a time"},
        {"{'heartbeat':'07:00'}", "!has no date"},
        {"{'heartbeat':'03/04/2026 07:00'}", "!`date_order`"},
        {"{'lastChecks':{'mail':1790838000,'news':1790841600}}",
         "!lastChecks.mail, lastChecks.news"},
        {"{'lastChecks':{'mail':1790838000},'lastWarning':1790841600}",
         "!lastChecks.mail, lastWarning"},
        {"2026-10-01 07:00 ok\n", "!read it as a `log`"},
        {"[{'ts':1790838000}]", "!-1.ts"},
        {"{'ts':1790838000}\n{'ts':1790841600}\n", "!read it as a `log`"},
        {"{'updated':1790841600,'runs':[{'ts':1790838000,'status':'failed'}]}", "!runs.-1"},
        {"{'type':'result','subtype':'success','session_id':'s','num_turns':1,'result':'done'}",
         "!`transcript`"},
    };
    expect_states(cases, G_N_ELEMENTS(cases));
}

static void test_settings()
{
    static const char jobs[] =
        "{'jobs':[{'name':'a.b','state':{'at':1790838000}},{'name':'c','state':{'at':1790841600}}],'runs':[]}";
    static const ReadCase cases[] = {
        {jobs, "07:00", "select=jobs.0.state"},
        {jobs, "08:00", "select=jobs[-1].state"},
        {jobs, "07:00", "select=jobs[name=a.b].state"},
        {jobs, "08:00", "time_key=jobs.1.state.at"},
        {jobs, "", "select=runs.-1"},
        {jobs, "!`select`: there is no key \"jbos\"; did you mean \"jobs\"?", "select=jbos.0"},
        {jobs, "!no item with name=x", "select=jobs[name=x]"},
        {jobs, "!list of 2", "select=jobs.2"},
        {"{'heartbeat':1790841600,'a':1790838600,'b':1790838000,'c':1790841600,'status':'ok','d':'blocked','e':4}",
         "07:10 blocked from 07:00 until 08:00 retries 4",
         "time_key=a & start_key=b & deadline_key=c & status_key=d & retries_key=e"},
        {"{'ts':1790838000,'status':'posted'}", "07:00 ok", "ok=^posted$"},
        {"{'ts':1790838000,'status':'done'}", "07:00 ok", "ok=^posted$"},
        {"{'ts':1790838000,'status':'posted','exit_code':1}", "07:00 failed", "ok=^posted$"},
        {"{'ts':1790838000,'status':'lapsed'}", "07:00 failed", "failed=lapsed"},
        {"{'status':'starting'}", "09-20 02:00 running from 09-20 02:00",
         "name=runs/20260920-020000/state.json"},
        {"{'status':'ok'}", "day 09-20 00:00 ok", "name=runs/2026-09-20.json"},
        {"{'ts':1790838000,'fine':false}", "07:00 failed", "status_key=fine"},
        {"{'ts':1790838000}", "!`time_key`: there is no key \"tz\"", "time_key=tz"},
        {"{'ts':1790838000}", "!`status_key`", "status_key=verdict"},
        {"{'ts':'01/10/2026 09:00'}", "07:00", "date_order=dmy & timezone=Europe/Berlin"},
    };
    expect_states(cases, G_N_ELEMENTS(cases));
}

typedef struct {
    const char *now, *text, *expected, *covers_from;
} Version;

static void expect_versions(const char *settings, const Version *versions, size_t count)
{
    g_auto(Reader) reader = reader_new(&state_probe, settings);
    for (const Version *version = versions; version < versions + count; version++) {
        reader.document.now = at(version->now);
        expect_state(&reader, version->text, version->expected);
        g_assert_cmpint(reader.reading.covers_from, ==,
                        version->covers_from ? at(version->covers_from) : TIME_NONE);
    }
}

static void test_versions()
{
    static const Version versions[] = {
        {"10-01 07:02", "{'start':1790838000,'heartbeat':1790838060,'step':1}",
         "07:01 from 07:00 still since 07:01", "10-01 07:01"},
        {"10-01 07:03", "{'start':1790838000,'heartbeat':1790838060,'step':1,'pid':2}", ""},
        {"10-01 07:04", "{'start':1790838000,'heartbeat':1790838180,'step':1}",
         "07:03 from 07:00 still since 07:01"},
        {"10-01 07:05", "{'start':1790838000,'heartbeat':1790838240,'step':2}",
         "07:04 from 07:00 still since 07:04"},
        {"10-01 08:01", "{'start':1790841600,'step':2}", "08:00 from 08:00 still since 08:00",
         "10-01 08:00"},
        {"10-01 08:02", "{'heartbeat':1790845200}", "09:00"},
        {"10-01 10:00", "{'status':'done','n':1}", "10:00 ok", "10-01 10:00"},
        {"10-01 10:01", "{ 'n': 1, 'status': 'done' }", ""},
        {"10-01 11:00", "{'status':'done','n':2}", "11:00 ok", "10-01 11:00"},
    };
    expect_versions("progress_key=step", versions, G_N_ELEMENTS(versions));
}

static void test_openclaws_cron()
{
    static const Version versions[] = {
        {"10-01 06:00", "{'updatedAtMs':1790830000000,'state':{'nextRunAtMs':1790838000000}}", ""},
        {"10-01 07:01", "{'state':{'runningAtMs':1790838000000}}", "07:00 running from 07:00"},
        {"10-01 07:02", "{'state':{'nextRunAtMs':1790841600000,'runningAtMs':1790838000000}}",
         "07:00 running from 07:00"},
        {"10-01 08:01",
         "{'state':{'lastRunAtMs':1790838000000,'lastStatus':'error','runningAtMs':1790841600000}}",
         "07:00 failed; 07:00 running from 08:00", "10-01 07:00"},
        {"10-01 08:09",
         "{'state':{'lastRunAtMs':1790841600000,'lastStatus':'ok','runningAtMs':1790841600000}}",
         "08:00 ok", "10-01 08:00"},
    };
    expect_versions(nullptr, versions, G_N_ELEMENTS(versions));
}

static void test_job_lists()
{
    static const char definitions[] =
        "{'jobs':[{'name':'a','updatedAtMs':1790841600000,'schedule':{'kind':'cron'},'state':{}}]}";
    static const char states[] =
        "{'version':1,'jobs':{'j1':{'updatedAtMs':1790841600000,'state':{'lastRunAtMs':1790838000000,'lastRunStatus':'ok'}}}}";
    static const char flat[] =
        "{'updated_at':1790841600,'jobs':[{'name':'a','schedule':{},'state':'scheduled','created_at':1790830000,'last_run_at':1790838000,'last_status':'ok','last_delivery_error':'no chat'},"
        "{'name':'b','schedule':{},'state':'scheduled','created_at':1790830000,'next_run_at':1790859600,'last_run_at':null}]}";
    static const ReadCase cases[] = {
        {definitions, "!select = \"jobs[name=a]\""},
        {definitions, "!jobs-state.json", "select=jobs[name=a]"},
        {definitions, "!jobs-state.json", "select=jobs[name=a].state"},
        {states, "!select = \"jobs.j1\""},
        {states, "07:00 ok", "select=jobs.j1"},
        {states, "07:00 ok", "select=jobs.j1.state"},
        {flat, "!`select"},
        {"{'schedule':{},'status':'running','state':{'lastRunAtMs':1790838000000,'lastStatus':'ok','runningAtMs':1790841600000}}",
         "07:00 ok; 07:00 running from 08:00"},
        {"{'schedule':{},'state':'completed','last_run_at':1790838000,'last_status':'error'}",
         "07:00 failed"},
        {flat, "07:00 failed", "select=jobs[name=a]"},
        {flat, "", "select=jobs[name=b]"},
        {"{'updated':1790841600,'a':{'last_run':1790838000},'b':{'last_run':1790830000}}",
         "!`select"},
    };
    expect_states(cases, G_N_ELEMENTS(cases));
}

static void test_an_older_version_proves_nothing()
{
    static const struct {
        const char *text, *expected;
        bool is_outdated;
    } versions[] = {
        {"{'ts':1799999999}", "01-15 07:59"},
        {"{'start':1790838000,'ts':1790838300,'status':'running'}", "07:05 running from 07:00"},
        {"{'start':1790838000,'status':'done'}", "07:00 ok from 07:00"},
        {"{'ts':1790830000,'status':'done'}", "", true},
        {"{'ts':1790831000,'status':'failed'}", "", true},
        {"{'start':1790838000,'status':'done'}", ""},
        {"{'ts':1790841600}", "08:00"},
    };
    g_auto(Reader) reader = reader_new(&state_probe, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        expect_state(&reader, versions[i].text, versions[i].expected);
        g_assert_cmpint(reader.reading.gaps != nullptr, ==, versions[i].is_outdated);
        g_assert_cmpint(reader.reading.warning != nullptr, ==, versions[i].is_outdated);
    }
}

static void test_an_undated_version_keeps_its_key()
{
    g_auto(Reader) early = reader_new(&state_probe, nullptr),
                   late = reader_new(&state_probe, nullptr);
    late.document.now += HOUR;
    expect_state(&early, "{'status':'failed'}", "12:00 failed");
    expect_state(&late, "{'status':'failed'}", "13:00 failed");
    g_assert_cmpint(reader_sighting(&late, 0)->flags, ==, SIGHTING_UNDATED);
    g_assert_cmpuint(reader_sighting(&early, 0)->key, ==, reader_sighting(&late, 0)->key);
}

static void test_the_watchers_clock()
{
    static const Version versions[] = {
        {"10-01 07:00", "{'ts':1759302000}", ""},
        {"10-01 07:01", "{'ts':1759302000}", ""},
        {"10-01 08:00", "{'ts':1759305600}", "08:00", "10-01 08:00"},
        {"10-01 09:00", "{'count':1}", "09:00", "10-01 09:00"},
    };
    expect_versions("clock=watcher", versions, G_N_ELEMENTS(versions));
}

static void test_a_repeated_hour()
{
    static const Version versions[] = {
        {"11-01 05:51", "{'ts':'2026-11-01 01:50'}", "11-01 05:50", "11-01 05:50"},
        {"11-01 06:01", "{'ts':'2026-11-01 01:00'}", "11-01 06:00", "11-01 06:00"},
    };
    expect_versions("timezone=America/New_York", versions, G_N_ELEMENTS(versions));
}

static void test_text_and_key()
{
    const char *text =
        "{\"status\":\"blocked\",\"ts\":\"2026-10-01 07:00\",\"note\":\"x\",\"blocked_on\":\"Which\\nfolder?\"}";
    g_auto(Reader) here = reader_new(&state_probe, nullptr),
                   there = reader_new(&state_probe, "timezone=Asia/Tokyo");
    g_assert_true(reader_read(&here, text));
    g_assert_true(reader_read(&there, text));
    g_assert_cmpstr(reader_sighting(&here, 0)->text, ==, "blocked: Which folder?");
    g_assert_cmpuint(reader_sighting(&here, 0)->key, ==, reader_sighting(&there, 0)->key);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/state/usual-keys", test_usual_keys);
    g_test_add_func("/state/no-run-or-no-sense", test_no_run_or_no_sense);
    g_test_add_func("/state/settings", test_settings);
    g_test_add_func("/state/versions", test_versions);
    g_test_add_func("/state/openclaws-cron", test_openclaws_cron);
    g_test_add_func("/state/job-lists", test_job_lists);
    g_test_add_func("/state/older-version", test_an_older_version_proves_nothing);
    g_test_add_func("/state/undated-version", test_an_undated_version_keeps_its_key);
    g_test_add_func("/state/the-watchers-clock", test_the_watchers_clock);
    g_test_add_func("/state/a-repeated-hour", test_a_repeated_hour);
    g_test_add_func("/state/text-and-key", test_text_and_key);
    return g_test_run();
}
