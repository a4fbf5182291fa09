#include "probes/sources/glob.h"

#include <fnmatch.h>
#include <string.h>

static char *random_text(GRand *random, const char *alphabet)
{
    int length = g_rand_int_range(random, 1, 7);
    char *text = g_malloc0(length + 1);
    for (int i = 0; i < length; i++)
        text[i] = alphabet[g_rand_int_range(random, 0, (int)strlen(alphabet))];
    return text;
}

static void test_agrees_with_fnmatch()
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 50000; i++) {
        g_autofree char *pattern = random_text(random, "ab.**");
        g_autofree char *name = random_text(random, "ab.");
        bool itself_or_parent = !strcmp(name, ".") || !strcmp(name, "..");
        bool expected = !itself_or_parent && fnmatch(pattern, name, FNM_PERIOD) == 0;
        if (glob_name_matches(pattern, name) != expected)
            g_error("\"%s\" on \"%s\" should give %d", pattern, name, expected);
    }
}

static void test_only_the_star_is_special()
{
    g_assert_true(glob_name_matches("[1] why?*", "[1] why?.json"));
    g_assert_false(glob_name_matches("[1]*", "1.json"));
    g_assert_false(glob_name_matches("?*", "a"));
}

static void test_parse()
{
    static const struct {
        const char *path, *folder;
        unsigned count;
    } cases[] = {
        {"runs/*/state.json", "runs/", 3}, {"/a//./b/x*/", "a/b/", 3}, {"*.log", "", 1},
        {"posts/**", "posts/", 2},         {"**/state.json"},          {"./"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Glob) glob = {};
        bool parsed = glob_parse(cases[i].path, &glob, nullptr);
        g_autofree char *folder = parsed ? glob_folder(&glob) : nullptr;
        g_assert_cmpstr(folder, ==, cases[i].folder);
        g_assert_cmpuint(glob.count, ==, cases[i].count);
    }
}

static void test_listing()
{
    const char listing[] = ".\n..\n.hidden\n\nrun 1\nrun/../../etc\nrun 2";
    g_auto(GStrv) names = glob_filter_listing("*", listing, strlen(listing));
    g_assert_cmpstrv(names, ((const char *[]){"run 1", "run 2", nullptr}));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/glob/agrees-with-fnmatch", test_agrees_with_fnmatch);
    g_test_add_func("/glob/only-the-star-is-special", test_only_the_star_is_special);
    g_test_add_func("/glob/parse", test_parse);
    g_test_add_func("/glob/listing", test_listing);
    return g_test_run();
}
