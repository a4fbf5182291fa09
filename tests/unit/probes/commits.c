#include "probes/readers/commits.h"

#include "base/pattern.h"

static void test_filters(void)
{
    g_autoptr(GRegex) author = pattern_compile("<bot@", NULL);
    g_autoptr(GRegex) subject = pattern_compile("^shop", NULL);
    g_autoptr(GRegex) ignore = pattern_compile("auto", NULL);
    g_autoptr(GRegex) failed = pattern_compile("FAILED", NULL);
    GitOptions options = {.author = author, .subject = subject, .ignore = ignore, .failed = failed};
    static const struct {
        const char *author, *subject;
        bool counts;
        Outcome outcome;
    } cases[] = {
        {"Bot <bot@x>", "shop: restock", true},
        {"Bot <bot@x>", "shop: FAILED", true, OUTCOME_FAILED},
        {"Bot <bot@x>", "blog: FAILED", false, OUTCOME_FAILED},
        {"Bot <bot@x>", "shop: auto-commit", false},
        {"Ann <ann@x>", "shop: restock", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Commit commit = {.author = (char *)cases[i].author, .subject = (char *)cases[i].subject};
        Sighting sighting = commit_sighting(&options, &commit, NULL);
        g_assert_cmpint(commit_counts(&options, &commit, NULL), ==, cases[i].counts);
        g_assert_true(commit_counts(&(GitOptions){0}, &commit, NULL));
        g_assert_cmpint(sighting.outcome, ==, cases[i].outcome);
        sighting_clear(&sighting);
    }
}

static Sighting sighting_of(const char *subject)
{
    Commit commit = {1000, 11, 22, true, (char *)"Bot <bot@x>", (char *)subject};
    return commit_sighting(&(GitOptions){0}, &commit, NULL);
}

static void test_sighting(void)
{
    Sighting seen[] = {
        sighting_of("Sync 2026-10-01 07:08"),
        sighting_of("Sync 2026-10-02 11:08"),
        sighting_of("\033[31mSet password=hunter22"),
    };
    g_assert_cmpint(seen[0].time, ==, 1000);
    g_assert_cmpuint(seen[0].key, ==, 11);
    g_assert_cmpuint(seen[0].tree, ==, 22);
    g_assert_cmpint(seen[0].flags, ==, SIGHTING_MERGE);
    g_assert_cmpint(seen[0].retries, ==, RETRIES_UNSTATED);
    g_assert_cmpuint(seen[0].gist, ==, seen[1].gist);
    g_assert_cmpuint(seen[0].gist, !=, seen[2].gist);
    g_assert_cmpstr(seen[2].text, ==, "Set password=[redacted]");
    for (size_t i = 0; i < G_N_ELEMENTS(seen); i++)
        sighting_clear(&seen[i]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/commits/filters", test_filters);
    g_test_add_func("/commits/sighting", test_sighting);
    return g_test_run();
}
