/* The config file. It may name any file or variable, so the linker sends those look-ups here. */
#include "monitor/config/config.h"

#include "fuzz.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names. */
char *__wrap_read_text_file(const char *path, size_t limit, GError **error);
const char *__wrap_g_getenv(const char *name);
gboolean __wrap_g_file_test(const char *path, GFileTest test);
const char *__lsan_default_suppressions();

char *__wrap_read_text_file(const char *path, size_t, GError **error)
{
    if (strstr(path, "url"))
        return g_strdup("https://example.com/hook/0123456789\n");
    fail_usage(error, "cannot read %s", path);
    return nullptr;
}

const char *__wrap_g_getenv(const char *name)
{
    return g_str_equal(name, "TOKEN") ? "0123456789" : nullptr;
}

gboolean __wrap_g_file_test(const char *path, GFileTest)
{
    return strlen(path) % 2 == 0;
}

/* libconfig 1.5 drops a string that it has scanned when a syntax error follows. */
const char *__lsan_default_suppressions()
{
    return "leak:libconfig.so\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    GError *error = nullptr;
    g_autoptr(Config) config = config_parse(text, "/nowhere/noshow.conf", &error);
    g_assert_true(config || g_str_has_prefix(error->message, "/nowhere/noshow.conf:"));
    check_error(config != nullptr, &error);
    if (!config)
        return 0;

    g_assert_cmpuint(config->job_count, >, 0);
    g_assert_cmpuint(config->notifier_count, >, 0);
    for (size_t i = 0; i < config->job_count; i++)
        g_assert_true(config_job(config, config->jobs[i].name, nullptr) == &config->jobs[i]);
    return 0;
}
