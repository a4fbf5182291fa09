#include "probes/readers/log.h"
#include "reader.h"

static void test_plain_lines()
{
    static const ReadCase cases[] = {
        {"\uFEFF2026/10/01 7:20 AM - STATUS: Failed\r\n\r\n", "07:20 failed"},
        {"2026-10-01 07:00 ok\r2026-10-01 08:00 ok\r", "07:00 ok; 08:00 ok"},
        {"\033[32m[2026-10-01 07:00:01]\033[0m \033[1mdone\033[0m\n", "07:00 ok"},
        {"1790838000 ok\n[1790841600123] failed\n", "07:00 ok; 08:00 failed"},
        {"204 2026-10-01T07:00:00Z ok\n", "07:00 ok"},
        {"INFO:bot:2026-10-01 07:00:00,123 done\n", "07:00 ok"},
        {"time=\"2026-10-01T07:00:00Z\" level=info msg=sent status=ok\n", "07:00 ok"},
        {"=== Run started at Thu Oct  1 07:00:00 UTC 2026 ===\nwork\n=== Run finished at Thu Oct  1 07:09:00 UTC 2026 (exit 2) ===\n",
         "07:00 running from 07:00; 07:09 failed"},
        {"Oct  1 07:00:00 vps systemd[1]: Starting agent.service...\nOct  1 07:09:00 vps systemd[1]: Finished agent.service.\n",
         "07:00 running from 07:00; 07:09 ok"},
        {"-- Journal begins at Mon 2026-09-28 01:00:00 UTC. --\n2026-10-01T07:00:00+0000 vps a[7]: done\n",
         "07:00 ok"},
        {"__CURSOR=s=1\n__REALTIME_TIMESTAMP=1790838000000000\nMESSAGE=run failed\n\n__REALTIME_TIMESTAMP=1790841600000000\nMESSAGE=done\n",
         "07:00 failed; 08:00 ok"},
        {"2026-10-01 07:00 sent\nNext run: 2026-10-01 08:00\nExpires: 2026-10-01 09:00\nsee https://example.com/2026-10-01T10:00\n"
         "The outage that began at 2026-10-01 06:00 is over.\nSleeping until 2026-10-01 11:00\n",
         "07:00"},
        {"Started: 2026-10-01 07:00\nFinished: 2026-10-01 07:09\nStatus: failed\n\nStarted: 2026-10-01 08:00\nFinished: 2026-10-01 08:05\n\nStarted: 2026-10-01 09:00\n",
         "07:09 failed from 07:00; 08:05 ok from 08:00; 09:00 running from 09:00"},
        {"=== 2026-10-01 07:00 ===\n## What I did\nTidied up.\nExit code: 3\n", "07:00 failed"},
        {"2026-10-01 7:10–7:30 PM a\n2026-09-30 11:50-12:10 pm b\n2026-09-29 1:00 am-2:00 pm c\n",
         "09-29 01:00; 09-30 11:50; 19:10"},
        {"Last run: 2026-10-01 07:00\nStatus: ok\n", "07:00 ok"},
        {"07:00 done\n08:00 failed\n", "07:00 ok; 08:00 failed", "name=logs/2026-10-01.log"},
        {"BEGIN\nnow 2026-10-01 07:00\n2026-10-01 07:01 x\nBEGIN\nnow 2026-10-01 08:00\n",
         "07:00; 08:00", "entry=^BEGIN & start=never"},
        {"Next run 2026-10-01 07:00\n2026-10-01 07:30 x\n", "07:00", "entry=^Next"},
        {"2026-10-01 07:00 ok\n2026-10-01 08:0", "07:00 ok"},
    };
    expect_cases(&log_probe, cases, G_N_ELEMENTS(cases));
}

static void test_markdown()
{
    static const ReadCase cases[] = {
        {"# Log\n\n## Run 2 — 2026-10-01 08:00\n**Status:** failed\n## Run 1 — 2026-10-01 07:00\n- **Outcome**: ok\n",
         "07:00 ok; 08:00 failed"},
        {"## 2026-10-01 07:00\n### Notes\n- 2026-09-12 07:00 post went live\n- 2026-10-15: launch\n- 07:05 failed once\n### Result\nStatus: ok\n",
         "07:00 ok"},
        {"## 2026-10-01 07:00\nStatus: ok\n```\n# 1\n2026-10-01 07:01 ERROR x\n```\n2026-10-01 11:00 failed\n",
         "07:00 ok; 11:00 failed"},
        {"## 2026-10-01 07:00\n```\nnever closed\n## 2026-10-01 08:00 ok\n", "07:00; 08:00 ok"},
        {"## 2026-10-01 07:00\nStatus: running\nStatus: done\nRetries: 2\nTest result: failed\n",
         "07:00 ok retries 2"},
        {"## 2026-10-01 07:00\n| Field | Value |\n|---|---|\n| Status | failed |\n",
         "07:00 failed"},
        {"## 2026-10-01 07:00\nwork\n## Ideas\nStatus: blocked\n", "07:00"},
        {"## 2026-09-30\n- 07:00 ok\n## 2026-10-01 (PT)\n### Run 2 (01:00)\nStatus: ok\n### 02:00 failed\n",
         "09-30 07:00 ok; 08:00 ok; 09:00 failed"},
        {"**2026-10-01**\n- 07:00 ok\n\n2026-09-30\n07:00 failed\n",
         "09-30 07:00 failed; 07:00 ok"},
        {"- 2026-10-01\n  - 07:00 ok\n  - 08:00 ok\n", "07:00 ok; 08:00 ok"},
        {"## 2026-10-01 — FAILED\n- 07:00 tried\n", "day 00:00 failed; 07:00"},
        {"## 2026-10-01\n- Time (UTC): 07:00\n- Status: ok\n", "07:00 ok"},
        {"# Log\n## Run 1\n- Status: failed\n- Date: 2026-10-01\n- Time: 07:00\n## Run 2\n- Timestamp: 2026-10-01T08:00Z\n- Status: ok\n",
         "07:00 failed; 08:00 ok"},
        {"# Log, 2026-01-01\nCreated: 2026-01-01 09:00\n- 2026-09-30: ok\n- 2026-10-01: failed\n",
         "day 09-30 00:00 ok; day 00:00 failed"},
        {"## Week of 2026-09-28\n- Sep 30: ok\n", "day 09-30 00:00 ok"},
        {"- 2026-10-01 — OK — fired at\n  06:41 UTC, as on\n  2026-09-12 too\n", "day 00:00 ok"},
        {"1. 2026-10-01 07:00 ok\n   - 2026-10-01 07:01 failed\n", "07:00 ok"},
        {"## 2026-10-01 run\nStatus: in progress\n## 2026-09-30 ok\n",
         "day 09-30 00:00 ok; day 00:00 running"},
        {"## 2026-10-01 Error page added (09:30)\n", "09:30"},
        {"## 2026-10-01 07:00\n### Result\n\nFailed: no network\n", "07:00 failed"},
        {"## nightly-2026-10-01\n2026-09-20T07:00Z is where the search began\n", "day 00:00"},
        {"## 2026-10-01\n", "day 09-30 22:00", "timezone=Europe/Berlin"},
        {"# Log\n## Format\n```\n2026-01-01 09:00 ok\n```\n<!--\n2026-01-02 09:00 ok\n-->\n```\n2026-10-01 07:00 ok\n```\n",
         "07:00 ok"},
    };
    expect_cases(&log_probe, cases, G_N_ELEMENTS(cases));
}

static void test_quoted_lists()
{
    static const ReadCase cases[] = {
        {"=== 2026-10-01 07:00 ===\nSo far:\n- 2026-09-30 07:00 sent ✅\n- 2026-10-01 07:03 draft done\n- 2026-10-02: launch\nError: no quota\n",
         "07:00 failed"},
        {"2026-10-01 07:00 FAILED\noutput:\n> 2026-10-01 07:03 OK\n2026-10-01 08:00 ok\n",
         "07:00 failed; 08:00 ok"},
        {"## 2026-10-01 07:00\nSteps:\n- 2026-10-01 07:01 OK\n- 2026-10-01 07:03 FAILED\n",
         "07:00; 07:03 failed"},
        {"2026-09-30 07:00 ok\nnotes\n- 2026-10-01 07:00 ok\n", "09-30 07:00 ok; 07:00 ok"},
        {"2026-10-01 07:00 ok\n- 2026-10-01 08:00 ok\n", "07:00 ok; 08:00 ok"},
        {"# Log of 2026-10-01 06:00\nAll runs.\n- 2026-10-01 07:00 ok\n", "06:00; 07:00 ok"},
    };
    expect_cases(&log_probe, cases, G_N_ELEMENTS(cases));
}

static void test_tables()
{
    static const ReadCase cases[] = {
        {"| Run | Date | Time (JST) | Status | Notes |\n|--|--|--|--|--|\n| 1 | 2026-10-01 | 16:00 | ✅ | failed once |\n| 2 | 2026-10-01 | 17:00 | new | error |\n",
         "07:00 ok; 08:00 +unknown"},
        {"| Due | Started | Finished | Exit code |\n|--|--|--|--|\n| 2026-10-09 | 2026-10-01 07:00 | 2026-10-01 07:09 | 1 |\n",
         "07:09 failed from 07:00"},
        {"## Note (2026-09-30)\n| Date | Result |\n|--|--|\n| 2026-09-28 07:00 | ok |\n| 2026-10-01 | failed |\n",
         "09-28 07:00 ok; day 09-30 00:00; day 00:00 failed"},
        {"## 2026-10-01 07:00\n| Date | Post |\n|--|--|\n| 2026-09-28 | a |\n\nStatus: failed\n",
         "07:00 failed"},
        {"| Datum | Was |\n|--|--|\n| 2026-10-01 07:00 | ok |\n", "07:00 ok"},
        {"# Exported: 2026-09-01\nMy runs\n\njob;STATUS;When;attempt\n\"a;b\";Failed;01.10.2026 07:00;3\n;;;\n",
         "07:00 failed retries 2"},
        {"note,ts,ok\n\"two\n2026-01-01 09:00 lines\",1790838000,true\nx,1790841600,false\n",
         "07:00 ok; 08:00 failed"},
        {"time\tjob\tresult\n2026-10-01 07:00\terror-report\tsuccess\n", "07:00 ok"},
        {"time,success,failed\n2026-10-01 07:00,0,0\n2026-10-01 08:00,0,2\n",
         "07:00; 08:00 failed"},
        {"time,success\n2026-10-01 07:00,0\n2026-10-01 08:00,1\n", "07:00 failed; 08:00 ok"},
        {"time,note,status\n2026-10-01 07:00,a,ok,failed\n2026-10-01 08:00,a,ok,b\n2026-10-01 09:00,a,ok,\n",
         "07:00 failed; 08:00; 09:00 ok"},
        {"time,status\n2026-10-01 07:00,ok\n2026-10-01 08:00 killed\n", "07:00 ok; 08:00 failed"},
        {"## 2026-10-01\n| Time | Exit code |\n|--|--|\n| 07:00 | 2 |\n", "07:00 failed"},
        {"| Date | Posts |\n|--|--|\n| 2026-09-29 | 1 |\n## 2026-09-29 Note\nTime, it seems, was short\n| 2026-10-01 | 2 |\n",
         "day 09-29 00:00; day 09-29 00:00; day 00:00"},
        {"| Date | Status |\n|--|--|\n| 2026-09-29 | ok |\n## 2026-10-01 07:00 | digest\nStatus: failed\n",
         "day 09-29 00:00 ok; 07:00 failed"},
        {"scan_date,scan_time,rows\n2026-10-01,07:00,5\n", "07:00"},
        {"2026-10-01,07:00:00,517,ok\n", "07:00 ok"},
        {"digest,weekly,2026-10-01T07:00:00Z,failed\n", "07:00 failed"},
        {"| Time (IST) | Result |\n|--|--|\n| 2026-10-01 12:30 | ok |\n",
         "!line 3: IST names several time zones"},
        {"ts,status\n2026-10-01 07:00,ok\nts,n,status\n2026-10-01 08:00,1,failed\n",
         "07:00 ok; 08:00 failed"},
    };
    expect_cases(&log_probe, cases, G_N_ELEMENTS(cases));
}

static void test_json()
{
    static const ReadCase cases[] = {
        {"{\"next\":\"2026-10-02T07:00Z\",\"date\":\"2026-10-01\",\"ts\":1790838000,\"status\":\"ok\",\"attempt\":2}\n",
         "07:00 ok retries 1"},
        {"{\"started_at\":\"2026-10-01T07:00Z\",\"finished_at\":\"2026-10-01T07:09Z\",\"ok\":false}\n",
         "07:09 failed from 07:00"},
        {"{\"t\":1790838000000,\"event\":\"run_started\"}\n{\"t\":1790838600000,\"event\":\"run.completed\"}\n",
         "07:00 running from 07:00; 07:10 ok"},
        {"{\"__REALTIME_TIMESTAMP\":\"1790838000000000\",\"MESSAGE\":\"Failed with result\"}\n",
         "07:00 failed"},
        {"[\n  {\n    \"at\": \"2026-10-01T07:00Z\",\n    \"status\": \"ok\"\n  },\n  {\n    \"at\": \"2026-10-01T08:00Z\"\n  }\n]\n",
         "07:00 ok; 08:00"},
        {"[{\"at\":1790838000,\"ok\":true},{\"at\":1790841600,\"ok\":false}]",
         "07:00 ok; 08:00 failed"},
        {"# Log\n```json\n{\"at\":\"2026-01-01T07:00Z\",\"status\":\"ok | failed\"}\n{\"at\":\"2026-10-01T07:00Z\"}\n```\n",
         "07:00"},
        {"{\"runs\":[{\"at\":1790838000,\"ok\":true},{\"at\":1790841600,\"ok\":false}]}\n",
         "07:00 ok; 08:00 failed"},
        {"{\n \"v\": 1,\n \"runs\": [\n  {\n   \"at\": 1790838000\n  },\n  {\"at\": 1790841600}\n ]\n}\n",
         "07:00; 08:00"},
        {"{\"t\":1790838000,\"halted\":true}\n{\"t\":1790841600,\"halted\":false,\"paused\":true}\n",
         "07:00 failed; 08:00 stopped"},
        {"{\"t\":1790838000,\"timedOut\":true,\"status\":\"done\"}\n{\"t\":1790841600,\"critical\":true}\n",
         "07:00 failed; 08:00"},
        {"{\"posts\":[{\"at\":1790838000}]}\n{\"at\":1790841600}\n", "08:00"},
        {"[\n{\"next\":\"2026-10-01T09:00Z\",\"at\":1790838000,\"ok\":false},\n", "07:00 failed"},
        {"{\"t\":1790838000,\"level\":\"error\",\"msg\":\"no quota\"}\n{\"t\":1790841600,\"level\":\"info\"}\n",
         "07:00 failed; 08:00"},
        {"{\"t\":1790838000,\"severity\":\"FATAL\"}\n{\"t\":1790841600,\"level\":\"error\",\"status\":\"ok\"}\n",
         "07:00 failed; 08:00 ok"},
        {"{\"t\":1790838000,\"status\":\"pending_approval\"}\n{\"t\":1790841600,\"status\":\"awaiting_approval\"}\n",
         "07:00 blocked; 08:00 blocked"},
        {"{\"run\":{\"at\":1790838000},\"ok\":false}\n{\"run\":{\"at\":1790841600,\"ok\":true}}\n",
         "07:00 failed; 08:00 ok"},
        {"{\"meta\":{\"updated\":1790841600},\"runs\":[{\"at\":1790838000}]}\n", "07:00"},
        {"{\"started\":1790838000,\"ended\":1790838540,\"ok\":true, },\n{\n \"at\": 1790841600,\n}\n",
         "07:09 ok from 07:00; 08:00"},
        {"{'ts': '2026-10-01T07:00:00Z', 'status': 'failed'}\n", "07:00 failed"},
        {"{\"at\":1790838000,\"ok\":true}\n{\"at\":1790841600,\"ok\":fa", "07:00 ok"},
        {"{\"at\":1790841600,\"ok\":fa", ""},
    };
    expect_cases(&log_probe, cases, G_N_ELEMENTS(cases));
}

static void test_doubtful_times()
{
    static const ReadCase cases[] = {
        {"# Log\n03/04/2026 07:00 ok\n",
         "!line 2: in the date 03/04 either number may be the day; set `date_order`"},
        {"03/04/2026 07:00 ok\n", "04-03 07:00 ok", "date_order=dmy"},
        {"03/04/2026 07:00 ok\n13/04/2026 07:00 ok\n", "04-03 07:00 ok; 04-13 07:00 ok"},
        {"03/04/2026 07:00 ok\n03/14/2026 07:00 ok\n", "03-04 07:00 ok; 03-14 07:00 ok"},
        {"03/04/2026 07:00\n03/14/2026 07:00\n15/03/2026 07:00\n", "!`date_order`"},
        {"2025-11-02 01:40 a\n2025-11-02 01:10 b\n2025-11-02 01:40 c\n",
         "11-02 05:40; 11-02 06:10; 11-02 06:40", "timezone=America/New_York"},
    };
    expect_cases(&log_probe, cases, G_N_ELEMENTS(cases));
}

static void test_empty_or_unreadable()
{
    static const ReadCase cases[] = {
        {"", ""},
        {"# Run log\n\nOne line per run: `<time> | OK or FAILED`\n", ""},
        {"Run log\n=======\nPrune entries after 30 days.\n<!-- below -->\n", ""},
        {"# Log\n## Template\n- Date: YYYY-MM-DD\n- Status: ok\n## Runs\n_None yet_\n", ""},
        {"| Date | Status |\n|---|---|\n", ""},
        {"timestamp,status\n", ""},
        {"timestamp,status\n46296.3,ok\n", "!46296.3"},
        {"404: Not Found", "!404: Not Found"},
        {"# Log\n- yesterday evening: done\n", "!yesterday evening"},
        {"# Log\n## Run 1\nWrote a post.\n", "!Run 1"},
        {"07:00 done\n", "!no readable date"},
        {"2026-10-01 07:00 done\n", "!`entry`", "entry=^##"},
        {"\xff\xfe#", "!UTF-16"},
    };
    expect_cases(&log_probe, cases, G_N_ELEMENTS(cases));
}

static void test_order()
{
    static const ReadCase cases[] = {
        {"2026-10-01 06:00 started\n2026-10-01 06:05 wrote 3\n2026-10-01 07:00 started\n",
         "06:00 running from 06:00; 06:05; 07:00 running from 07:00"},
        {"2026-10-01 07:00 done\n2026-10-01 07:00 started\n2026-10-01 06:00 done\n",
         "06:00 ok; 07:00 running from 07:00; 07:00 ok"},
        {"# Log (newest first)\n- 2026-10-01 ok\n- 2026-10-01 failed\n",
         "day 00:00 failed; day 00:00 ok"},
    };
    expect_cases(&log_probe, cases, G_N_ELEMENTS(cases));
}

static void test_mixed_layouts()
{
    static const ReadCase cases[] = {
        {"- 2026-09-30 07:00 | sent\n2026-10-01 halted\n", "09-30 07:00; day 00:00 failed"},
        {"2026-09-30T07:00Z sent\nsale | ends | 2026-10-09\nmail | done | 2026-10-01\n",
         "09-30 07:00; day 00:00 ok"},
        {"[2026-09-30 07:00] prices\ngold | done | 2026-09-28\n", "09-30 07:00"},
        {"## 2026-09-30 07:00\nStatus: ok\nRun failed at 2026-10-01 07:00\n",
         "09-30 07:00 ok; 07:00 failed"},
        {"{\"ts\":1790838000,\"ok\":true}\n2026-10-01 08:00 killed\n", "07:00 ok; 08:00 failed"},
        {"2026-10-01 06:00 ok\n{\"job\":\"a\",\"ts\":1790838000,\"ok\":false}\n",
         "06:00 ok; 07:00 failed"},
        {"{\"ts\":1790838000,\"ok\":true\n{\"ts\":1790841600,\"ok\":false}\n",
         "07:00 ok; 08:00 failed"},
        {"## Run 1: FAILED\nDate: 2026-10-01 07:00\n## Run 2: ok\nStarted: 2026-10-01 08:00\n",
         "07:00 failed; 08:00 ok"},
        {"=== Nightly price list export audit - 2026-10-01 07:00 ===\n", "07:00"},
        {"News 2026-10-01 07:00\n  Wire 2026-09-30 06:00 rates\n", "07:00"},
        {"30/09/2026 07:00 sent\nmail | done | 01/10/2026\n", "09-30 07:00; day 00:00 ok"},
        {"2026-09-30 07:00 sent\nmail | failed | 01/10/2026\n", "!date_order"},
        {"Report 2026-10-01 07:00\n- 2026-10-01 06:00 failed\n", "06:00 failed; 07:00"},
        {"Date: 2026-10-01 07:00\nThe offer is good until\n19 Oct 2026\n", "07:00"},
        {"[07:00] plan\n--- Round 1 (11:00) ---\n[07:05] done\n", "07:00; 07:05 ok",
         "name=2026-10-01.log"},
        {"{\"notes\":[{\"ts\":1790838000}],\"updated_at\":1790841600}", "07:00"},
        {"=== 2026-10-01 07:00 ===\nSync done, as of 2026-10-01 05:00\n", "07:00"},
        {"=== 2026-10-01 07:00 ===\n{\"type\":\"system\",\"subtype\":\"init\",\"session_id\":\"s\",\"timestamp\":\"2026-10-01T07:01:00Z\"}\n2026-10-01 07:09 exit=0\n",
         "07:00; 07:09 ok"},
        {"# 2026-10-01\n- Job check: last_success 2026-09-30T07:00Z\n", "day 00:00"},
        {"## 2026-10-01\nStatus: ok\n### Prices on 2026-10-01\n", "day 00:00 ok"},
        {"## Day 3, 07:00\n## Note, 2026-10-01\n## Day 2, 07:00\n## Day 1, 07:00\n", "!Day 3"},
        {"report = {\n    generatedAt: 1790838000,\n}\n", "!no readable date"},
        {"{\"ts\":1790838000,\"result\":{\"ok\":false}}\n", "07:00 failed"},
        {"## 2026-10-01 07:00 Running costs\nStatus: ok\nExit code: 1\n", "07:00 failed"},
        {"## 2026-10-01 07:00\nStatus: completed\nResult: blocked\n", "07:00 blocked"},
        {"=== 2026-10-01 07:00 ===\nCredit balance is too low\nExit code: 0\n", "07:00 failed"},
    };
    expect_cases(&log_probe, cases, G_N_ELEMENTS(cases));
}

static void test_json_documents()
{
    static const ReadCase cases[] = {
        {"{\"tags\":[\"a\"],\"log\":[{\"at\":1790838000},{\"at\":1790841600}]}", "07:00; 08:00"},
        {"{\"posts\":[{\"at\":1790830000}],\"runs\":[{\"at\":1790838000}],\"z\":[{\"at\":1790841600}]}",
         "07:00"},
        {"{\"updated\":1790841600,\"runs\":[{\"at\":1790838000,\"ok\":false}]}", "07:00 failed"},
        {"{\"at\":1790841600,\"ok\":true,\"posts\":[{\"at\":1790838000}]}", "08:00 ok"},
        {"{\"runs\":[]}", ""},
        {"[]", ""},
        {"[{\"at\":1790838000},{\"at\":NaN},{\"at\":1790841600}]", "!not valid JSON after 1"},
        {"2026-10-01 07:00 run\n{\"sent\":0}\nExit code: 1\n", "07:00 failed"},
        {"{\"entries\":[{\"ts\":1790841660000,\"runAtMs\":1790841600000,\"nextRunAtMs\":1790845200000,\"status\":\"error\"},{\"runAtMs\":1790838000000,\"status\":\"ok\"}],\"total\":2}",
         "07:00 ok; 08:00 failed"},
        {"{\"updated_at\":1790841600,\"jobs\":[{\"name\":\"a\",\"last_run_at\":1790838000}]}",
         "!`select`"},
        {"[{\"name\":\"a\",\"last_run_at\":1790838000}]", "!`select`"},
        {"{\"count\":3}\n", "!no readable date"},
        {"{\"type\":\"system\",\"subtype\":\"init\",\"session_id\":\"s\",\"timestamp\":\"2026-10-01T07:00:00Z\"}\n",
         "!`transcript`"},
    };
    expect_cases(&log_probe, cases, G_N_ELEMENTS(cases));
}

static void test_usage()
{
    static const struct {
        const char *text;
        Usage usage;
    } cases[] = {
        {"{\"ts\":1790838000,\"duration_ms\":61400,\"total_cost_usd\":0.425,\"usage\":{\"input_tokens\":7,\"output_tokens\":5}}",
         {61, 425000, 12}},
        {"{\"ts\":1790838000,\"elapsedSeconds\":0.2,\"max_tokens\":9,\"timeout_ms\":5}", {1}},
        {"time,Duration (min),Cost,tokens\n2026-10-01 07:00,1.5,$2,\"1,200\"\n",
         {90, 2 * DOLLAR, 1200}},
        {"{\"ts\":1790838000,\"duration_s\":0.0,\"tokens\":3}", {.tokens = 3}},
        {"time;cost_usd\n2026-10-01 07:00;0,125\n", {0, 125000}},
        {"time,duration,cost\n2026-10-01 07:00,1.5e2,4e-05\n", {150, 40}},
        {"2026-10-01 07:00 done duration=1h2m3s cost=$0.5 tokens=12k\n", {3723, 500000, 12000}},
        {"## 2026-10-01 07:00\n- **Duration:** 0:05:03\n- Cost: $1.25\n", {303, 1250000}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Reader) reader = reader_new(&log_probe, nullptr);
        g_assert_true(reader_read(&reader, cases[i].text));
        const Usage *usage = &reader_sighting(&reader, 0)->usage;
        g_assert_cmpint(usage->duration, ==, cases[i].usage.duration);
        g_assert_cmpint(usage->cost, ==, cases[i].usage.cost);
        g_assert_cmpint(usage->tokens, ==, cases[i].usage.tokens);
    }
}

static void test_run_ids_and_members()
{
    static const char *const logs[] = {
        "2026-10-01 07:00 <a> run_id=r1 started\n2026-10-01 07:01 <b> run_id=r2 started\n2026-10-01 07:02 <a> done (run_id: r1)\n",
        "time,job,Run ID\n2026-10-01 07:00,<a>,1\n2026-10-01 07:01,<b>,2\n2026-10-01 07:02,<a>,1\n",
        "{\"t\":1790838000,\"j\":\"<a>\",\"runId\":1}\n{\n\"t\":1790838060,\"j\":\"<b>\",\"runId\":2}\n{\"t\":1790838120,\"j\":\"<a>\",\"runId\":1}\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        g_auto(Reader) reader = reader_new(&log_probe, "each=<(\\w)>");
        g_assert_true(reader_read(&reader, logs[i]));
        g_assert_cmpuint(reader_sighting(&reader, 0)->run_id, !=,
                         reader_sighting(&reader, 1)->run_id);
        g_assert_cmpuint(reader_sighting(&reader, 0)->run_id, ==,
                         reader_sighting(&reader, 2)->run_id);
        g_assert_cmpstr(reader_sighting(&reader, 0)->member, ==, "a");
        g_assert_cmpstr(reader_sighting(&reader, 1)->member, ==, "b");
    }
}

static void test_text()
{
    static const ReadCase cases[] = {
        {"- 2026-10-01T07:00:00Z Status: FAILED disk full\n", "Status: FAILED disk full"},
        {"## [2026-10-01 07:00] **Digest** — ok\nlong story\n", "Digest — ok"},
        {"## Run 7 — 2026-10-01\nintro\n- **Status:** failed\n- Error: no quota\n",
         "Run 7; Status: failed; Error: no quota"},
        {"## 2026-10-01\n\n- Wrote a post.\n- And more.\n", "Wrote a post."},
        {"{\"ts\":1790838000,\"status\":\"error\",\"error\":\"no quota\"}\n", "error: no quota"},
        {"## Digest\nDate: 2026-10-01 07:00\nStatus: lapsed\n", "Digest; Status: lapsed"},
        {"[2026-10-01 07:00] started\nhello\nInvalid API key\n", "started; Invalid API key"},
        {"2026-10-01 07:00 failed \033[2J token=abc123DEF456ghi\n", "failed token=[redacted]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Reader) reader = reader_new(&log_probe, nullptr);
        g_assert_true(reader_read(&reader, cases[i].text));
        g_assert_cmpstr(reader_sighting(&reader, 0)->text, ==, cases[i].expected);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/log/plain-lines", test_plain_lines);
    g_test_add_func("/log/markdown", test_markdown);
    g_test_add_func("/log/quoted-lists", test_quoted_lists);
    g_test_add_func("/log/tables", test_tables);
    g_test_add_func("/log/json", test_json);
    g_test_add_func("/log/doubtful-times", test_doubtful_times);
    g_test_add_func("/log/empty-or-unreadable", test_empty_or_unreadable);
    g_test_add_func("/log/order", test_order);
    g_test_add_func("/log/mixed-layouts", test_mixed_layouts);
    g_test_add_func("/log/json-documents", test_json_documents);
    g_test_add_func("/log/usage", test_usage);
    g_test_add_func("/log/run-ids-and-members", test_run_ids_and_members);
    g_test_add_func("/log/text", test_text);
    return g_test_run();
}
