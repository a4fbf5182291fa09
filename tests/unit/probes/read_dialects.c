/* What each agent program's events say of its runs. */
#include "probes/readers/transcripts/dialect.h"
#include "transcripts.h"

#define AT(time) "'timestamp':'2026-10-01T" time ":00.000Z',"
#define FIVE(events) events events events events events
constexpr Cost CENT = DOLLAR / 100;

static void test_claude_streams()
{
#define PROCESS(number)                                                                            \
    EVENT("'type':'system','subtype':'init','session_id':'a','messaging_socket_path':'" number "'")
#define SYSTEM(subtype, more)                                                                      \
    EVENT("'type':'system','session_id':'a','subtype':'" subtype "'," more)
#define API_ERROR(error, text)                                                                     \
    EVENT("'type':'assistant','error':'" error                                                     \
          "','message':{'content':[{'type':'text','text':'" text "'}]}")                           \
    RESULT("success", ",'is_error':true,'result':'" text "'")
#define SPENT(total, tokens)                                                                       \
    RESULT("success",                                                                              \
           ",'num_turns':2,'total_cost_usd':" total                                                \
           ",'usage':{'output_tokens':10},'modelUsage':{'m':{'outputTokens':" tokens "}}")
#define SUCCESS RESULT("success", "")
    static const Case cases[] = {
        {RESULT(
             "success",
             ",'num_turns':7,'total_cost_usd':1.236,'duration_ms':61000,'usage':{'input_tokens':5,'cache_read_input_tokens':2}"),
         "ok", "success after 7 turns, $1.24", .usage = {61, 1236000, 7}},
        {RESULT("error_max_turns", ",'is_error':false,'num_turns':1"), "failed",
         "error_max_turns; after 1 turn"},
        {RESULT("success", ",'num_turns':0,'result':''"), "failed", NO_TURN},
        {RESULT("success", ",'terminal_reason':'aborted_tools'"), "failed", "aborted_tools"},
        {INIT("a") API_ERROR("authentication_failed", "No."), "failed +firm",
         "login expired or key invalid: No."},
        {INIT("a") API_ERROR("billing_error", "No."), "failed +firm", "out of credit: No."},
        {INIT("a") EVENT(
             "'type':'rate_limit_event','rate_limit_info':{'status':'rejected','resetsAt':1790870400}")
             API_ERROR("rate_limit", "No."),
         "failed +firm", "usage limit reached, resets Thu 1 Oct 16:00 UTC: No."},
        {RESULT("success", ",'result':'Claude AI usage limit reached|1790870400'"), "failed +firm",
         "usage limit reached, resets Thu 1 Oct 16:00"},
        {RESULT("success", ",'result':'Fixed this: Invalid API key.'"), "ok"},
        {INIT("a") "Credit balance is too low\n", "failed +firm", "out of credit"},
        {INIT("a") "API Error: 401\n" CALL("ls") ANSWER("x") SUCCESS, "ok"},
        {INIT("a") CALL("make test") ANSWER("x") CALL("ssh shop"), "running +noteworthy",
         "waits on Bash (ssh shop)"},
        {INIT("a") SYSTEM("api_retry", "'error':'overloaded'"), "running",
         "no result after 0 tool calls; the API is tried again: overloaded"},

        /* One process is one run, and a resumed session is another. */
        {PROCESS("1") RESULT("x", ",'total_cost_usd':1") PROCESS("1")
             RESULT("success", ",'total_cost_usd':3"),
         "ok", .usage = {.cost = 3 * DOLLAR}},
        {INIT("a") SUCCESS INIT("a") RESULT("x", ""), "failed", nullptr, OWN_FILE},
        {INIT("a") SUCCESS SYSTEM("task_notification", "'status':'completed'") INIT("a")
             RESULT("x", ""),
         "failed"},
        {PROCESS("1") SPENT("1", "10") PROCESS("2") SPENT("3", "20"),
         "ok; ok",
         nullptr,
         OWN_FILE,
         {0, 2 * DOLLAR, 10}},
        {INIT("a") SPENT("1", "10") INIT("a") SPENT("3", "10"), "ok; ok",
         .usage = {0, 3 * DOLLAR, 10}},
        {RESULT(
             "success",
             ",'total_cost_usd':9,'model_usage_since_last_result':{'m':{'costUSD':0.5,'inputTokens':4}}"),
         "ok", .usage = {0, 50 * CENT, 4}},
        {PROCESS("1") CALL("ls") PROCESS("2") SUCCESS, "running +noteworthy; ok"},
        {SUCCESS RESULT("x", ""), "ok; failed"},
        {EVENT(AT("07:00") "'type':'result','subtype':'success','duration_ms':1000") EVENT(
             AT("07:10") "'type':'result','subtype':'success','result_index':1,'total_cost_usd':1"),
         "07:00-07:10 ok", .usage = {600, DOLLAR}},

        {INIT("a") SYSTEM("background_tasks_changed", "'tasks':[{}]") SUCCESS,
         "running +noteworthy", "waits on background work"},
        {INIT("a") SUCCESS SYSTEM("task_updated", "'patch':{'status':'killed'}"), "failed",
         "background work was killed at exit"},
        {INIT("a") SYSTEM("task_notification", "'status':'stopped'") SUCCESS, "ok"},
    };
    expect_all(cases, G_N_ELEMENTS(cases));
}

static void test_claude_sessions()
{
#define LINE(time, more) EVENT(AT(time) "'sessionId':'s','uuid':'u'," more)
#define PROMPT(time, text) LINE(time, "'type':'user','message':{'content':'" text "'}")
#define REPLY(time, reason)                                                                        \
    LINE(time, "'type':'assistant','message':{'id':'" time "','stop_reason':" reason               \
               ",'usage':{'output_tokens':5},'content':[{'type':'text','text':'Sent.'}]}")
#define EXIT(cost) EVENT("'type':'cost-state','sessionId':'s','totalCostUSD':" cost)
#define GOOD_RUN PROMPT("07:00", "go") REPLY("07:01", "'end_turn'")
    static const Case cases[] = {
        {GOOD_RUN REPLY("07:01", "'end_turn'") EXIT("1"), "07:00-07:01 ok",
         .usage = {0, DOLLAR, 5}},
        {GOOD_RUN EXIT("1") PROMPT("08:00", "go") REPLY("08:02", "null") EXIT("1.5"),
         "07:00-07:01 ok; 08:00-08:02 ok", .usage = {0, 50 * CENT, 5}},
        {GOOD_RUN PROMPT("07:05", "<task-notification>") REPLY("07:06", "'end_turn'"),
         "07:00-07:06 ok"},
        {GOOD_RUN PROMPT("07:05", "<command-name>/exit"), "07:00-07:01 ok"},
        {PROMPT("07:00", "go") REPLY("07:01", "'tool_use'"), "07:00-07:01 running"},
        {PROMPT("07:00", "go") CALL("sleep 9") EXIT("1") ANSWER("x"), "07:00-07:00 failed",
         "it exited during a tool call: Bash (sleep 9)"},
        {PROMPT("07:00", "go") PROMPT("07:01", "[Request interrupted by user]"),
         "07:00-07:01 failed"},
        {PROMPT("02:00", "go") GOOD_RUN, "02:00-02:00 running; 07:00-07:01 ok"},
        {PROMPT("07:00", "go") LINE(
             "07:00",
             "'type':'assistant','isApiErrorMessage':true,'message':{'content':'API Error: 429'}"),
         "07:00-07:00 failed +firm", "usage limit reached"},
        {GOOD_RUN EVENT("'type':'queue-operation','content':'<status>killed</status>'"),
         "07:00-07:01 failed"},
        {EVENT("'type':'summary','leafUuid':'u'"), "", nullptr, OWN_FILE},
    };
    expect_all(cases, G_N_ELEMENTS(cases));
}

static void test_codex_exec()
{
#define THREAD(id)                                                                                 \
    EVENT("'type':'thread.started','thread_id':'" id "'") EVENT("'type':'turn.started'")
#define COMMAND(stage)                                                                             \
    EVENT("'type':'item." stage                                                                    \
          "','item':{'id':'1','type':'command_execution','command':'ls','aggregated_output':'x'}")
#define TURN(tokens)                                                                               \
    COMMAND("started")                                                                             \
    COMMAND("completed") EVENT("'type':'turn.completed','usage':{'input_tokens':" tokens "}")
    static const Case cases[] = {
        {THREAD("a") EVENT("'type':'error','message':'Reconnecting'") TURN("9"), "ok",
         "success after 1 tool call"},
        {THREAD("a") TURN("9") THREAD("a") TURN("20"), "ok; ok", .usage = {.tokens = 11}},
        {THREAD("01a0f643-4980-7000-8000-000000000000") TURN("9"), "07:00-07:00 ok"},
        {THREAD("a") EVENT("'type':'turn.completed','usage':{'input_tokens':0}"), "failed",
         NO_TURN},
        {THREAD("a") EVENT("'type':'turn.failed','error':{'message':'unexpected status 401'}"),
         "failed +firm", "login expired"},
        {THREAD("a") EVENT("'type':'turn.failed','error':{'message':'request 14012 was cut off'}"),
         "failed", "request 14012"},
        {THREAD("a") COMMAND("started"), "running +noteworthy", "waits on shell (ls)"},
        {THREAD("a") FIVE(COMMAND("completed")), "running +circling"},
    };
    expect_all(cases, G_N_ELEMENTS(cases));

    /* The thread is from 07:00, so in a later file its total is not that run's own. */
    static const struct {
        const char *name;
        int64_t tokens;
    } files[] = {{"2026-10-01T07-00-00Z.jsonl", 9}, {"2026-10-01T08-00-00Z.jsonl", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_auto(Transcript) transcript = transcript_new(OWN_FILE);
        transcript.reader.document.name = files[i].name;
        g_assert_true(read_after(&transcript, THREAD("01a0f643-4980-7000-8000-000000000000")));
        g_assert_true(read_after(&transcript, TURN("9")));
        const Sighting *run = reader_sighting(&transcript.reader, 0);
        g_assert_cmpint(run->outcome, ==, OUTCOME_OK);
        g_assert_cmpint(run->usage.tokens, ==, files[i].tokens);
    }
}

static void test_codex_rollouts()
{
#define NOTICE(time, more) EVENT(AT(time) "'type':'event_msg','payload':{" more "}")
#define ITEM(more) EVENT(AT("07:01") "'type':'response_item','payload':{" more "}")
#define META EVENT(AT("07:00") "'type':'session_meta','payload':{'id':'a'}")
#define TASK(time) NOTICE(time, "'type':'task_started'")
#define COMPLETE(time, tokens)                                                                     \
    NOTICE(time, "'type':'token_count','info':{'total_token_usage':{'total_tokens':" tokens "}}")  \
    NOTICE(time, "'type':'task_complete','last_agent_message':'Sent.'")
#define SHELL(heading)                                                                                           \
    ITEM(                                                                                                        \
        "'type':'function_call','call_id':'c','name':'shell','arguments':'{\\'command\\':[\\'sh\\',\\'ls\\']}'") \
    ITEM("'type':'function_call_output','call_id':'c','output':'" heading "\\nOutput:\\nx'")
#define WORDS ITEM("'type':'message','role':'assistant','content':[{'text':'Sent.'}]")
    static const Case cases[] = {
        {META TASK("07:00") COMPLETE("07:05", "9") TASK("08:00") COMPLETE("08:01", "20"),
         "07:00-07:05 ok; 08:00-08:01 ok", .usage = {.tokens = 11}},
        {META TASK("07:00") WORDS, "07:00-07:01 running"},
        {META NOTICE("07:00", "'type':'user_message'") WORDS, "07:00-07:01 ok"},
        {META TASK("07:00") TASK("07:05"), "07:00-07:00 running; 07:05-07:05 running"},
        {META TASK("07:00") NOTICE("07:01", "'type':'task_complete'"), "07:00-07:01 failed",
         NO_TURN},
        {META TASK("07:00") NOTICE("07:01", "'type':'turn_aborted','reason':'interrupted'"),
         "07:00-07:01 failed", "aborted: interrupted"},
        {META TASK("07:00") NOTICE(
             "07:00",
             "'type':'token_count','rate_limits':{'primary':{'used_percent':100,'resets_at':1790870400}}")
             NOTICE("07:01",
                    "'type':'task_complete','error':{'message':'You’ve hit your usage limit.'}"),
         "07:00-07:01 failed +firm", "usage limit reached, resets Thu 1 Oct 16:00"},
        {META SHELL("1 s") SHELL("2 s") SHELL("3 s") SHELL("4 s") SHELL("5 s"),
         "07:00-07:01 running +circling", "same calls, same results, 5 times: shell (ls)"},
    };
    expect_all(cases, G_N_ELEMENTS(cases));
}

static void test_gemini()
{
#define BEGIN EVENT(AT("07:00") "'type':'init','session_id':'a'")
#define PART(text)                                                                                 \
    EVENT(AT("07:01") "'type':'message','role':'assistant','delta':true,'content':'" text "'")
#define END(status, tokens, more)                                                                  \
    EVENT(AT("07:02") "'type':'result','status':'" status                                          \
                      "','stats':{'duration_ms':120000,'total_tokens':" tokens "}" more)
#define TOOL                                                                                       \
    EVENT("'type':'tool_use','tool_id':'t','tool_name':'read_file','parameters':{'file_path':'a'}")
    static const Case cases[] = {
        {BEGIN PART("Sent.") END("success", "9", ""), "07:00-07:02 ok", .usage = {120, 0, 9}},
        {BEGIN PART("I could") PART(" not.") END("success", "9", ""), "07:00-07:02 failed +firm",
         nullptr, "failed=could not"},
        {BEGIN PART("I could not.") TOOL PART("Sent.") END("success", "9", ""), "07:00-07:02 ok",
         nullptr, "failed=could not"},
        {BEGIN END("success", "0", ""), "07:00-07:02 failed", NO_TURN},
        {BEGIN TOOL, "07:00-07:00 running +noteworthy", "waits on read_file (a)"},
        {BEGIN TOOL EVENT("'type':'error','severity':'warning','message':'Loop detected'")
             END("success", "9", ""),
         "07:00-07:02 failed", "Loop detected"},
        {BEGIN END(
             "error", "0",
             ",'error':{'message':'[API Error: You have exhausted your daily quota on this model.]'}"),
         "07:00-07:02 failed +firm", "usage limit reached"},
        {"{\n  'response': 'Sent.',\n  'stats': {'models': {'m': {'tokens': {'total': 9}}}}\n}",
         "ok", .usage = {.tokens = 9}},
        {"{\n  'session_id': 'a',\n  'error': {'message': 'No.', 'code': 1}\n}\n", "failed", "No."},
    };
    expect_all(cases, G_N_ELEMENTS(cases));
}

static void test_opencode()
{
#define STEP(type, more) EVENT("'type':'" type "','timestamp':1790838000000,'sessionID':'a'," more)
#define START STEP("step_start", "'part':{}")
#define FINISH(reason)                                                                             \
    STEP("step_finish",                                                                            \
         "'part':{'reason':'" reason "','cost':0.25,'tokens':{'input':3,'cache':{'read':1}}}")
#define USE                                                                                        \
    STEP("tool_use",                                                                               \
         "'part':{'tool':'bash','callID':'c','state':{'input':{'command':'ls'},'output':'x'}}")
    static const Case cases[] = {
        {START USE FINISH("tool-calls") START FINISH("stop"), "07:00-07:00 ok",
         .usage = {0, 50 * CENT, 8}},
        {START USE FINISH("tool-calls"), "07:00-07:00 running"},
        {START USE STEP("step_finish", "'part':{}") START STEP("step_finish", "'part':{}"),
         "07:00-07:00 ok"},
        {START FINISH("stop") START FINISH("length"), "07:00-07:00 ok; 07:00-07:00 failed"},
        {STEP("error", "'error':{'name':'APIError','data':{'message':'No.','statusCode':401}}"),
         "07:00-07:00 failed +firm", "login expired or key invalid: HTTP 401: No."},
        {FIVE(START USE FINISH("tool-calls")), "07:00-07:00 running +circling"},
    };
    expect_all(cases, G_N_ELEMENTS(cases));
}

static void test_openclaw()
{
#define MESSAGE(time, more) EVENT(AT(time) "'type':'message','message':{" more "}")
#define OPENING                                                                                    \
    EVENT(AT("06:00") "'type':'session','version':3,'id':'a'") MESSAGE("07:00", "'role':'user'")
#define STOP(time, reason, more)                                                                   \
    MESSAGE(time, "'role':'assistant','stopReason':'" reason                                       \
                  "','usage':{'totalTokens':4,'cost':{'total':0.1}}" more)
#define EXEC                                                                                       \
    STOP("07:01", "toolUse",                                                                       \
         ",'content':[{'type':'toolCall','id':'c','name':'exec','arguments':{'command':'ls'}}]")
#define OUTPUT MESSAGE("07:01", "'role':'toolResult','toolCallId':'c','content':[{'text':'x'}]")
    static const Case cases[] = {
        {OPENING EXEC OUTPUT STOP("07:02", "stop", ""), "07:00-07:02 ok",
         .usage = {0, 20 * CENT, 8}},
        {OPENING EXEC STOP("07:02", "stop", ",'provider':'openclaw'"),
         "07:00-07:02 running +noteworthy", "waits on exec (ls)"},
        {OPENING STOP("07:01", "aborted", "") MESSAGE("08:00", "'role':'user'"),
         "07:00-07:01 failed; 08:00-08:00 running"},
        {OPENING STOP("07:01", "error", ",'errorMessage':'402 Pay first'"),
         "07:00-07:01 failed +firm", "out of credit: 402"},
        {OPENING STOP("07:01", "error", "") STOP("07:02", "stop", ""), "07:00-07:02 ok"},
        {OPENING FIVE(EXEC OUTPUT), "07:00-07:01 running +circling"},
    };
    expect_all(cases, G_N_ELEMENTS(cases));
}

static void test_naming_the_program()
{
    static const char *const cases[][2] = {
        {"a warning\n" INIT("a"), "Claude Code"},
        {THREAD("a"), "Codex"},
        {BEGIN, "Gemini CLI"},
        {START, "OpenCode"},
        {OPENING, "OpenClaw"},
        {EVENT("'type':'system','message':'started','sessionId':'a'")},
        {EVENT("'type':'result','status':'ok','session_id':'a'")},
        {"07:00 the agent said " RESULT("success", "")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdelimit(g_strdup(cases[i][0]), "'", '"');
        g_assert_cmpstr(transcript_program(slice_of(text)), ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/dialects/claude-streams", test_claude_streams);
    g_test_add_func("/dialects/claude-sessions", test_claude_sessions);
    g_test_add_func("/dialects/codex-exec", test_codex_exec);
    g_test_add_func("/dialects/codex-rollouts", test_codex_rollouts);
    g_test_add_func("/dialects/gemini", test_gemini);
    g_test_add_func("/dialects/opencode", test_opencode);
    g_test_add_func("/dialects/openclaw", test_openclaw);
    g_test_add_func("/dialects/naming", test_naming_the_program);
    return g_test_run();
}
