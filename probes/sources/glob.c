#include "probes/sources/glob.h"

#include <string.h>

bool glob_is_pattern(const char *path)
{
    return strchr(path, '*') != nullptr;
}

bool glob_parse(const char *path, Glob *glob, GError **error)
{
    const char *doubled = strstr(path, "**");
    if (doubled && strchr(doubled, '/'))
        return fail(error, "\"**\" does not cross folders; write \"*/\" for each level");

    char **names = g_strsplit(path, "/", -1);
    unsigned count = 0, fixed = 0;
    for (char **name = names; *name; name++) {
        if (**name && strcmp(*name, ".") != 0)
            names[count++] = *name;
        else
            g_free(*name);
    }
    names[count] = nullptr;
    while (fixed < count && !glob_is_pattern(names[fixed]))
        fixed++;
    *glob = (Glob){names, count, fixed};
    return count || fail(error, "\"%s\" names no file", path);
}

void glob_clear(Glob *glob)
{
    g_clear_pointer(&glob->names, g_strfreev);
}

char *glob_folder(const Glob *glob)
{
    GString *folder = g_string_new(nullptr);
    for (unsigned i = 0; i < glob->fixed; i++)
        g_string_append_c(g_string_append(folder, glob->names[i]), '/');
    return g_string_free(folder, FALSE);
}

/* Not fnmatch(), to which the brackets and question marks in real names would be special. */
bool glob_name_matches(const char *pattern, const char *name)
{
    if (*name == '.' && (*pattern != '.' || !strcmp(name, ".") || !strcmp(name, "..")))
        return false;
    const char *after_star = nullptr, *resume = nullptr;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = name;
        } else if (*pattern == *name) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++resume;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

void path_append(GString *path, const char *name)
{
    if (path->len)
        g_string_append_c(path, '/');
    g_string_append(path, name);
}

unsigned glob_append_plain(const Glob *glob, unsigned level, GString *path)
{
    for (; level < glob->count && !glob_is_pattern(glob->names[level]); level++)
        path_append(path, glob->names[level]);
    return level;
}

char **glob_filter_listing(const char *pattern, const char *listing, size_t size)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t at = 0; at < size && names->len <= MAX_MATCHES;) {
        const char *end = memchr(listing + at, '\n', size - at);
        size_t length = end ? (size_t)(end - listing) - at : size - at;
        g_autofree char *name = g_strndup(listing + at, length);
        if (*name && !strchr(name, '/') && glob_name_matches(pattern, name))
            g_ptr_array_add(names, g_steal_pointer(&name));
        at += length + 1;
    }
    g_ptr_array_add(names, nullptr);
    return (char **)g_ptr_array_free(names, FALSE);
}
