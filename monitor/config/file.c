#include "monitor/config/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"

constexpr int LARGEST_CONFIG = 16 * 1024 * 1024;
#define BOM "\xEF\xBB\xBF"

char *read_text_file(const char *path, size_t limit, GError **error)
{
    struct stat status;
    g_autofree char *text = nullptr;
    size_t size;
    g_autoptr(GError) cause = nullptr;

    if (stat(path, &status) != 0)
        fail_usage(error, "cannot read %s: %s", path, g_strerror(errno));
    else if (!S_ISREG(status.st_mode))
        fail_usage(error, "%s is not a regular file", path);
    else if ((size_t)status.st_size > limit)
        fail_usage(error, "%s is larger than %zu kB", path, limit / 1024);
    else if (!g_file_get_contents(path, &text, &size, &cause))
        fail_usage(error, "%s", cause->message);
    else if (memchr(text, '\0', size))
        fail_usage(error, "%s is not UTF-8 text; save it as that", path);
    else
        return g_str_has_prefix(text, BOM) ? g_strdup(text + strlen(BOM)) : g_steal_pointer(&text);
    return nullptr;
}

char *config_locate(const char *option)
{
    const char *given = option ? option : g_getenv("NOSHOW_CONFIG");
    if (given && *given)
        return g_canonicalize_filename(given, nullptr);

    g_autofree char *own =
        g_build_filename(g_get_user_config_dir(), "noshow", "noshow.conf", nullptr);
    if (!g_file_test(SYSTEM_CONFIG, G_FILE_TEST_EXISTS) && g_file_test(own, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&own);
    return g_strdup(SYSTEM_CONFIG);
}

Config *config_load(const char *path, GError **error)
{
    g_autofree char *text = read_text_file(path, LARGEST_CONFIG, error);
    return text ? config_parse(text, path, error) : nullptr;
}

char *config_companion(const char *path, const char *suffix)
{
    const char *state = g_getenv("STATE_DIRECTORY");
    g_autofree char *folder = state ? g_strndup(state, strcspn(state, ":"))
                              : g_str_equal(path, SYSTEM_CONFIG) ? g_strdup(SYSTEM_STATE_FOLDER)
                                                                 : g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return g_strdup_printf("%s/.%s.%s", folder, name, suffix);
}

Config *config_load_or_last_good(const char *path, char **good_text, char **breakage,
                                 GError **error)
{
    g_autoptr(GError) cause = nullptr;
    g_autofree char *text = read_text_file(path, LARGEST_CONFIG, &cause);
    Config *config = text ? config_parse(text, path, &cause) : nullptr;
    if (config) {
        *good_text = g_steal_pointer(&text);
        return config;
    }

    g_assert(cause);
    g_autofree char *copy_path = config_companion(path, "last-good");
    g_autofree char *copy = read_text_file(copy_path, LARGEST_CONFIG, nullptr);
    config = copy ? config_parse(copy, path, nullptr) : nullptr;
    if (config)
        *breakage = text_excerpt(cause->message, -1, 2 * EXCERPT_LENGTH);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return config;
}

bool config_keep_last_good(const char *path, const char *good_text, GError **error)
{
    g_autofree char *copy_path = config_companion(path, "last-good");
    g_autofree char *copy = nullptr;
    if (g_file_get_contents(copy_path, &copy, nullptr, nullptr) && g_str_equal(copy, good_text))
        return true;
    return g_file_set_contents_full(copy_path, good_text, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error);
}
