#include "monitor/init/append.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/init/words.h"

#define TOKEN "\"(?:[^\"\\\\]++|\\\\.)*+\"|(#[^\\n]*|//[^\\n]*|/\\*(?s:.*?)\\*/)|[\\w*-]+|[^\\s=:]"

char *append_jobs(const char *text, const char *jobs)
{
    g_autoptr(GRegex) token = g_regex_new(TOKEN, G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    int depth = 0, from, until, before = 0;
    bool is_in_jobs = false;
    for (g_regex_match(token, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        if (g_match_info_get_match_count(match) > 1)
            continue;
        g_match_info_fetch_pos(match, 0, &from, &until);
        depth += !!strchr("([{", text[from]) - !!strchr(")]}", text[from]);
        is_in_jobs |= !depth && until - from == 4 && g_str_has_prefix(text + from, "jobs");
        if (is_in_jobs && !depth && text[from] == ')') {
            g_auto(GStrv) lines = g_strsplit(jobs, "\n", 0);
            const char *newline = strstr(text, "\r\n") ? "\r\n" : "\n";
            g_autofree char *added = g_strjoinv(newline, lines);
            return g_strdup_printf("%.*s%s%.*s%s%s%s", before, text,
                                   text[before - 1] == '}' ? "," : "", from - before, text + before,
                                   text[from - 1] == '\n' ? "" : newline, added, text + from);
        }
        before = until;
    }
    return nullptr;
}

bool replace_file(const char *path, const char *text, GError **error)
{
    g_autofree char *real = realpath(path, nullptr);
    struct stat old;
    if (!real || stat(real, &old) != 0 || access(real, W_OK) != 0)
        return fail(error, "cannot write %s: %s", path, g_strerror(errno));
    const char *fresh = phrase("%s.new", real);
    unlink(fresh);
    if (!g_file_set_contents_full(fresh, text, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0600, error))
        return false;
    if (chown(fresh, old.st_uid, old.st_gid) == 0 && chmod(fresh, old.st_mode) == 0 &&
        rename(fresh, real) == 0)
        return true;
    fail(error, "cannot write %s: %s", path, g_strerror(errno));
    unlink(fresh);
    return false;
}
