#include "base/text.h"

#include "base/redact.h"

static void expect_excerpts(const char *const cases[][2], size_t count, size_t limit)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *excerpt = text_excerpt(cases[i][0], -1, limit);
        g_assert_cmpstr(excerpt, ==, cases[i][1] ? cases[i][1] : cases[i][0]);
    }
}

static void test_harmless()
{
    static const char *const cases[][2] = {
        {"  two\r\n\tlines ", "two lines"},
        {"\033[1;31mred\033[0m \033[2J\033]0;title\a.", "red ."},
        {"bell\a and \xc2\x9b"
         "2J",
         "bell and 2J"},
        {"a\xe2\x80\xae"
         "b\xe2\x80\xac",
         "ab"},
        {"broken \xff byte", "broken \uFFFD byte"},
        {"完成 ✅"},
    };
    expect_excerpts(cases, G_N_ELEMENTS(cases), EXCERPT_LENGTH);
}

static void test_cut()
{
    redact_remember("hunter2-hunter2");
    static const char *const cases[][2] = {
        {"exactly 10"},
        {"one more: 11", "one mor…"},
        {"完成完成", "完成…"},
        {"ab hunter2-hunter2", "ab [red…"},
    };
    expect_excerpts(cases, G_N_ELEMENTS(cases), 10);
}

static void test_redaction()
{
    redact_remember("open sesame");
    static const char *const cases[][2] = {
        {"it said open sesame twice: open sesame", "it said " REDACTED " twice: " REDACTED},
        {"https://me:pw@host/a@b", "https://" REDACTED "@host/a@b"},
        {"pushed with ghp_0123456789abcdefABCD.", "pushed with " REDACTED},
        {"Authorization: Bearer abcDEF123456789", "Authorization: Bearer " REDACTED},
        {"--token a-open sesame now", "--token " REDACTED " now"},
        {"-u ghp_0123456789abcdef:x", "-u " REDACTED ":" REDACTED},
        {"API_KEY=x next", "API_KEY=" REDACTED " next"},
        {"{\"password\": \"pw\"}", "{\"password\": \"" REDACTED "\"}"},
        {"token: authentication-failed"},
        {"task-0123456789abcdef used tokens=5000"},
        {"commit 6a6a32d0a6c807ef2f35b07c6a6a32d0a6c807ef at https://host/path"},
    };
    expect_excerpts(cases, G_N_ELEMENTS(cases), EXCERPT_LENGTH);
}

/* What stands between « and » must go, and all else must stay. */
static void test_secrets_in_error_lines()
{
    static const char *const lines[] = {
        "404 from https://api.telegram.org/bot700100200:«AAEq7-Lw2xZk9Rb4Tn6Vy8Hc3Jd5Mf1Gs0u»/getMe",
        "Max retries exceeded with url: /bot700100200:«AAEq7-Lw2xZk9Rb4Tn6V»/sendMessage",
        "TELEGRAM_BOT=700100200:«AAEq7-Lw2xZk9Rb4Tn6V» is set",
        "deploy --token «abc» --password «swordfish» --api-key «0a1b» --client-secret «x&y» --quiet",
        "Incorrect API key provided: «S3cr3tV4lu3XyZ0123» (token status: authentication-failed)",
        "deploy --password '«two words»' now",
        "Command '['deploy', '--token', '«abc»', 'shop']' returned 1",
        "[\"deploy\",\"--password\",\"«abc»\"]",
        "deploy --key «9f8e7d6c5b4a3928» --pass «swordfish»",
        "curl -u me:«swordfish» --user=me@example.com:«s3!x» https://example.com/",
        "sshpass -p «swordfish» ssh shop",
        "mysql -u me -p«swordfish» shop",
        "GET /v1/files?key=«abc»&page=2&sig=«a%2Bb»&amp;auth=«x» gave 403",
        "https://s3.example.com/a?X-Amz-Credential=«a%2Fb»&X-Amz-Expires=60&X-Amz-Signature=«0f»",
        "https://example.com/api/run?code=«Zk9Rb4Tn6Vy8Hc3J==»",
        "POST https://chat.example.com/hooks/«x7k2m9q4w8e5r1t6y3u0z2» failed",
        "https://a.webhook.office.com/webhookb2/«1f2e3d4c-5b6a@7f8e9d0c»/IncomingWebhook/«0a1b2c3d4e5f6a7b»",
        "https://status.example.com/api/push/«Zk9Rb4Tn6Vy8»?status=up",
        "https://hooks.slack.com/services/«T01/B02/Zk9Rb4Tn6Vy8»",
        "-H 'Authorization: Basic «bWU6cHc=»' -H 'X-Auth-Key: «9f8e7d6c5b4a3928»'",
        "{'Authorization': 'Bot «Zk9Rb4.Tn6»', 'Cookie': '«id=1; session=abc»'}",
        "body: {\\\"token\\\":\\\"«abc»\\\"}",
        "DB_PASS=«abc» MYSQL_PWD=«abc» AccountKey=«Zk9Rb4Tn6Vy8Hc3J»;Suffix=net password: «tr0ub4dor»",
        "-----BEGIN RSA PRIVATE KEY----- «MIIEow1Zk9Rb4Tn6 Vy8Hc3J= »-----END RSA PRIVATE KEY----- read",

        "{\"token\": \"\", \"session\": \"1f2e3d4c-5b6a-7f8e\"} deploy --token '' --quiet",
        "error: --token is required, or use --password-stdin with --api-key <KEY>",
        "the '--token' flag; --max-tokens 500 --sort-key name --token $TOKEN",
        "docker run -u 1000:1000 shop; date -u +%H:%M; mkdir -p out; git push -u origin main",
        "pass=12 fail=0 tests_pass=3 exit code: 137, key=daily-report-2026-10-01, PWD=/home/me",
        "authorization: denied for user; cookie: expired; password: authentication failed",
        "https://example.com/src/hooks/useAuthProvider.ts?page=2&monkey=1",
        "https://example.com/shopping/commit/6a6a32d0a6c807ef2f35b07c at 2026-10-01T02:05:00Z",
    };
    g_autoptr(GRegex) secret = g_regex_new("«.*?»", 0, 0, nullptr),
                      mark = g_regex_new("[«»]", 0, 0, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *line = g_regex_replace_literal(mark, lines[i], -1, 0, "", 0, nullptr);
        g_autofree char *expected =
            g_regex_replace_literal(secret, lines[i], -1, 0, REDACTED, 0, nullptr);
        /* An excerpt is often quoted again, in a longer text. */
        expect_excerpts((const char *const[][2]){{line, expected}, {expected}}, 2, EXCERPT_LENGTH);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/text/harmless", test_harmless);
    g_test_add_func("/text/cut", test_cut);
    g_test_add_func("/text/redaction", test_redaction);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/text/secrets-in-error-lines", test_secrets_in_error_lines);
    return g_test_run();
}
