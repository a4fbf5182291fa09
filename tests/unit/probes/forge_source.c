/* Where a forge is asked, and how often. */
#include "probes/sources/forge/address.h"
#include "probes/sources/forge/rate_limit.h"

constexpr Time NOW = 1790856000; /* 2026-10-01T12:00:00Z */
#define ON_GITHUB "https://api.github.com/repos/me/site/actions/"

static void test_addresses()
{
    static const char *const cases[][3] = {
        {"github", "https://github.com/me/site", ON_GITHUB},
        {"github", "https://www.GitHub.com/me/site.git/", ON_GITHUB},
        {"github", "https://github.com/me/site?tab=readme#top", ON_GITHUB},
        {"github", "https://github.com/me/site/actions/workflows/nightly.yml", ON_GITHUB},
        {"github", "https://github.com/me/site/blob/main/.github/workflows/a.yml", ON_GITHUB},
        {"github", "git@github.com:me/site.git", ON_GITHUB},
        {"github", "ssh://git@ssh.github.com:443/me/site.git", ON_GITHUB},
        {"github", "https://github.com/actions/tree",
         "https://api.github.com/repos/actions/tree/actions/"},
        {"github", "https://corp.ghe.com/me/site",
         "https://api.corp.ghe.com/repos/me/site/actions/"},
        {"github", "https://u:p@h:8443/me/site",
         "https://u:p@h:8443/api/v3/repos/me/site/actions/"},
        {"gitea", "http://h/git/me/a.b.git", "http://h/git/api/v1/repos/me/a.b/actions/"},
        {"gitea", "ssh://git@[::1]:2222/me/site", "https://[::1]/api/v1/repos/me/site/actions/"},
        {"gitea", "h:/me/site", "https://h/api/v1/repos/me/site/actions/"},
        {"github", "https://github.com/me", nullptr},
        {"github", "https://api.github.com/repos/me/site", nullptr},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(ForgeAddress) address = {};
        forge_address_find(cases[i][1], &(Access){}, forge_named(cases[i][0]), &address, nullptr);
        g_assert_cmpstr(address.actions, ==, cases[i][2]);
    }
}

static Reply limited(char *headers, size_t size, int limit, int remaining, Time reset)
{
    int length = g_snprintf(headers, size,
                            "x-ratelimit-limit: %d|x-ratelimit-remaining: %d|"
                            "x-ratelimit-reset: %" G_GINT64_FORMAT "|",
                            limit, remaining, reset);
    g_assert_cmpint(length, <, size);
    return (Reply){.status = 200, .body = "", .headers = g_strdelimit(headers, "|", '\0')};
}

static void test_waits()
{
    static const struct {
        int limit, remaining;
        Seconds left, wait;
    } cases[] = {
        {60, 59, HOUR, 75},
        {60, 55, 5 * MINUTE, 75},
        {60, 48, HOUR, 15 * MINUTE},
        {60, 0, 20 * MINUTE, 20 * MINUTE},
        {60, 0, 9 * DAY, HOUR},
        {5000, 4900, 30 * MINUTE, 0},
        {5000, 2000, 50 * MINUTE, 5 * MINUTE}, /* another program has been busy */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        char headers[200];
        Reply reply = limited(headers, sizeof headers, cases[i].limit, cases[i].remaining,
                              NOW + cases[i].left);
        g_assert_cmpint(rate_limit_wait(&reply, NOW), ==, cases[i].wait);
    }
    g_assert_cmpint(rate_limit_wait(&(Reply){.status = 200}, NOW), ==, 0);
    g_assert_cmpint(rate_limit_wait(&(Reply){.status = 403, .body = "no access"}, NOW), ==, 0);
    g_assert_cmpint(rate_limit_wait(&(Reply){.status = 403, .body = "secondary rate limit"}, NOW),
                    ==, MINUTE);
    g_assert_cmpint(rate_limit_wait(&(Reply){.status = 403, .retry_after = 300}, NOW), ==, 300);
}

/* Each job would read at every tick, for five hours. */
static void share(int limit, int jobs)
{
    g_autofree Time *not_before = g_new0(Time, jobs);
    g_autofree int *reads = g_new0(int, jobs);
    int used = 0;
    for (Time now = NOW, reset = NOW; now < NOW + 5 * HOUR; now += MINUTE) {
        if (now >= reset) {
            reset = now + HOUR;
            used = 0;
        }
        for (int job = 0; job < jobs; job++) {
            if (now < not_before[job])
                continue;
            g_assert_cmpint(++used, <=, limit);
            char headers[200];
            Reply reply = limited(headers, sizeof headers, limit, limit - used, reset);
            not_before[job] = now + rate_limit_wait(&reply, now);
            reads[job]++;
        }
    }
    for (int job = 0; job < jobs; job++)
        g_assert_cmpint(reads[job], >=, 5 * MIN(limit / jobs, 60) / 2);
}

static void test_sharing()
{
    for (int jobs = 1; jobs <= 12; jobs++)
        share(60, jobs);
    share(5000, 10);
    share(5000, 100);
    share(5000, 200);
}

static void test_token_expiry()
{
    static const struct {
        const char *headers;
        Time expiry;
    } cases[] = {
        {"github-authentication-token-expiration: 2026-10-02 12:00:00 UTC\0", NOW + DAY},
        {"github-authentication-token-expiration: 2026-10-02 07:00:00 -0500\0", NOW + DAY},
        {"github-authentication-token-expiration: 2026-10-01 12:00:01 UTC\0", TIME_NONE},
        {"github-authentication-token-expiration: soon\0", TIME_NONE},
        {"", TIME_NONE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(forge_token_expiry(&(Reply){.headers = cases[i].headers}, NOW), ==,
                        cases[i].expiry);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/forge/addresses", test_addresses);
    g_test_add_func("/forge/waits", test_waits);
    g_test_add_func("/forge/sharing", test_sharing);
    g_test_add_func("/forge/token-expiry", test_token_expiry);
    return g_test_run();
}
