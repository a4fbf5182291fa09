#include "probes/readers/commits.h"

#include "base/pattern.h"
#include "probes/readers/git_address.h"
#include "probes/sources/git/selection.h"

#define AGENT "Bot <bot@x>"
#define PERSON "Ann <ann@x>"

static Commit commit_of(const char *author, const char *committer, const char *subject)
{
    return (Commit){
        .time = 1000,
        .authored_at = 1000,
        .committed_at = 2000,
        .id = "c0ffee",
        .tree = 22,
        .author = (char *)author,
        .committer = (char *)committer,
        .subject = (char *)subject,
        .branch = (char *)"main",
    };
}

/* Zero if the commit makes none. Its texts are freed. */
static Sighting sighting_of(GitOptions options, Commit commit)
{
    Sighting sighting = {};
    commit_sighting(&(Probe){.label = "/repo", .options = &options}, &commit, &sighting, nullptr);
    sighting_clear(&sighting);
    return sighting;
}

static void test_filters()
{
    g_autoptr(GRegex) author = pattern_compile("<bot@", nullptr);
    g_autoptr(GRegex) subject = pattern_compile("^shop", nullptr);
    g_autoptr(GRegex) ignore = pattern_compile("auto", nullptr);
    g_autoptr(GRegex) failed = pattern_compile("FAILED", nullptr);
    GitOptions options = {.author = author, .subject = subject, .ignore = ignore, .failed = failed};
    static const struct {
        const char *author, *subject;
        bool counts;
        Outcome outcome;
        SightingFlags flags;
    } cases[] = {
        {AGENT, "shop: restock", true},
        {AGENT, "shop: FAILED", true, OUTCOME_FAILED},
        {AGENT, "blog: FAILED", false},
        {AGENT, "shop: auto-commit FAILED", false, OUTCOME_NONE, SIGHTING_IGNORED},
        {AGENT, "blog: auto-commit", false},
        {PERSON, "shop: auto-commit", false},
        {PERSON, "shop: restock", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Commit commit = commit_of(cases[i].author, cases[i].author, cases[i].subject);
        Sighting sighting = sighting_of(options, commit);
        g_assert_cmpint(commit_counts(&options, &commit, nullptr), ==, cases[i].counts);
        g_assert_true(commit_counts(&(GitOptions){}, &commit, nullptr));
        g_assert_cmpint(sighting.time != 0, ==, cases[i].counts || cases[i].flags);
        g_assert_cmpint(sighting.outcome, ==, cases[i].outcome);
        g_assert_cmpint(sighting.flags, ==, cases[i].flags);
    }
}

static void test_dependency_bots()
{
    static const struct {
        const char *author;
        bool is_bot;
    } cases[] = {
        {"dependabot[bot] <49699333+dependabot[bot]@users.noreply.github.com>", true},
        {"dependabot-preview[bot] <x@y>", true},
        {"renovate[bot] <x@y>", true},
        {"Renovate Bot <bot@renovateapp.com>", true},
        {"self-hosted-renovate[bot] <x@y>", true},
        {"snyk-bot <x@y>", true},
        {"pre-commit-ci[bot] <x@y>", true},
        {"Scala Steward <x@y>", true},
        {"github-actions[bot] <x@y>", false},
        {"claude[bot] <x@y>", false},
        {"Renovate Homes agent <x@y>", false},
        {"Ann <dependabot@ann.example>", false},
    };
    g_autoptr(GRegex) any = pattern_compile(".", nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Commit commit = commit_of(cases[i].author, PERSON, "Bump");
        g_assert_cmpint(commit_counts(&(GitOptions){}, &commit, nullptr), ==, !cases[i].is_bot);
        g_assert_true(commit_counts(&(GitOptions){.author = any}, &commit, nullptr));
        g_assert_true(commit_counts(&(GitOptions){.subject = any}, &commit, nullptr));
    }
}

static void test_committer()
{
    g_autoptr(GRegex) person = pattern_compile("^Ann", nullptr);
    GitOptions options = {.committer = person};
    Commit own = commit_of(AGENT, AGENT, "Post"), rebased = commit_of(AGENT, PERSON, "Post");
    g_assert_cmpint(sighting_of((GitOptions){}, rebased).time, ==, 1000);
    g_assert_cmpuint(sighting_of((GitOptions){}, rebased).key, ==,
                     sighting_of((GitOptions){}, own).key);
    g_assert_cmpint(sighting_of(options, rebased).time, ==, 2000);
    g_assert_cmpuint(sighting_of(options, rebased).key, !=, sighting_of((GitOptions){}, own).key);
    g_assert_false(commit_counts(&options, &own, nullptr));
}

static void test_branches()
{
    Commit landed = commit_of(AGENT, AGENT, "Post"), apart = landed;
    apart.branch = (char *)"bot/1";
    GitOptions one = {(const char *[]){"refs/heads/main", nullptr}};
    GitOptions pattern = {(const char *[]){"*", nullptr}};
    g_assert_cmpstr(watched_branch_name(&(GitOptions){}, 0), ==, "HEAD");
    g_assert_null(watched_branch_name(&(GitOptions){}, 1));
    g_assert_cmpstr(watched_branch_name(&one, 0), ==, "main");
    g_assert_cmpuint(sighting_of(one, landed).branch, ==, 0);
    g_assert_cmpuint(sighting_of(pattern, landed).branch, !=, sighting_of(pattern, apart).branch);
    g_assert_cmpuint(sighting_of(pattern, landed).key, ==, sighting_of(one, apart).key);
}

static void test_selection()
{
    GitOptions options = {(const char *[]){"HEAD", "bot/*", nullptr},
                          .paths = (const char *[]){"posts/*/*.md", "./state", nullptr}};
    g_assert_true(selects_branch(&options, "trunk", "trunk"));
    g_assert_true(selects_branch(&options, "bot/a/b", "trunk"));
    g_assert_false(selects_branch(&options, "robot/a", nullptr));
    static const struct {
        const char *path;
        bool selected;
    } cases[] = {
        {"posts/2026/a.md", true}, {"posts/2026/", true}, {"state/a/b", true},
        {"posts/a.md", false},     {"states", false},     {nullptr, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Commit commit = {.paths = (char *[]){(char *)cases[i].path, nullptr}};
        g_assert_cmpint(selects_paths(&options, &commit), ==, cases[i].selected);
        g_assert_true(selects_paths(&(GitOptions){}, &commit));
    }
}

static void test_sighting()
{
    g_autoptr(GRegex) each = pattern_compile("^(\\w+):", nullptr);
    Probe probe = {.label = "git@github.com:me/shop.git", .each = each, .options = &(GitOptions){}};
    Commit commit = commit_of(AGENT, AGENT, "crew: \033[31mSet password=hunter22");
    commit.merge = true;
    Sighting seen;
    g_assert_true(commit_sighting(&probe, &commit, &seen, nullptr));
    g_assert_cmpuint(seen.tree, ==, 22);
    g_assert_cmpint(seen.flags, ==, SIGHTING_MERGE);
    g_assert_cmpint(seen.retries, ==, RETRIES_UNSTATED);
    g_assert_cmpstr(seen.text, ==, "crew: Set password=[redacted]");
    g_assert_cmpstr(seen.member, ==, "crew");
    g_assert_cmpstr(seen.link, ==, "https://github.com/me/shop/commit/c0ffee");
    sighting_clear(&seen);

    Sighting first = sighting_of((GitOptions){}, commit_of(AGENT, AGENT, "Sync 2026-10-01 07:08"));
    Sighting next = sighting_of((GitOptions){}, commit_of(AGENT, AGENT, "Sync 2026-10-02 11:08"));
    g_assert_cmpuint(first.gist, ==, next.gist);
    g_assert_cmpuint(first.gist, !=, seen.gist);
    g_assert_cmpuint(first.key, !=, next.key);
}

static void test_links()
{
    static const char *const cases[][2] = {
        {"https://github.com/me/shop", "https://github.com/me/shop/commit/1"},
        {"https://me:pw@GitHub.com/me/shop.git/", "https://github.com/me/shop/commit/1"},
        {"ssh://git@ssh.github.com:443/me/shop.git", "https://github.com/me/shop/commit/1"},
        {"git@gitlab.com:a/b/c.git", "https://gitlab.com/a/b/c/-/commit/1"},
        {"git@bitbucket.org:me/shop.git", "https://bitbucket.org/me/shop/commits/1"},
        {"https://git.sr.ht/~me/shop", "https://git.sr.ht/~me/shop/commit/1"},
        {"https://github.com/…"},
        {"git@github.com:…"},
        {"https://github.com/me/shop%20(x)"},
        {"https://github.com.example.org/me/shop"},
        {"https://git.example.org/me/shop"},
        {"/srv/github.com:me/shop"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *link = git_address_commit_page(cases[i][0], "1");
        g_assert_cmpstr(link, ==, cases[i][1]);
    }
}

static void test_addresses()
{
    static const char *const cases[][2] = {
        {"git@host:a/b.git", "git host -1 a/b.git"},
        {"host:/srv/a@b:c", "- host -1 /srv/a@b:c"},
        {"git@[::1]:a", "git ::1 -1 a"},
        {"ssh://me@[::1]:2222/srv/a%20b", "me ::1 2222 /srv/a b"},
        {"ssh://host/~me/a", "- host -1 ~me/a"},
        {"ssh://host"},
        {"ssh://host:me/shop"},
        {"git@:a"},
        {"git@host:"},
        {"git@host"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GitAddress) address;
        g_autofree char *parts = nullptr;
        if (git_address_parse(cases[i][0], &address))
            parts = g_strdup_printf("%s %s %d %s", address.user ? address.user : "-", address.host,
                                    address.port, address.path);
        g_assert_cmpstr(parts, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/commits/filters", test_filters);
    g_test_add_func("/commits/dependency-bots", test_dependency_bots);
    g_test_add_func("/commits/committer", test_committer);
    g_test_add_func("/commits/branches", test_branches);
    g_test_add_func("/commits/selection", test_selection);
    g_test_add_func("/commits/sighting", test_sighting);
    g_test_add_func("/commits/links", test_links);
    g_test_add_func("/commits/addresses", test_addresses);
    return g_test_run();
}
