/* Paths with `*`, which stands for any part of one name but not for a leading dot. */
#pragma once

#include "base/error.h"

constexpr int MAX_MATCHES = 500000;
#define TOO_MANY_MATCHES "more than 500,000 names match; narrow the pattern or remove old runs"

typedef struct {
    char **names;   /* the path's parts, without empty ones and "."; ends in NULL */
    unsigned count; /* of those */
    unsigned fixed; /* how many come before the first with a `*`; `count` if none has one */
} Glob;

bool glob_is_pattern(const char *path);
bool glob_parse(const char *path, Glob *glob, GError **error);
void glob_clear(Glob *glob);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Glob, glob_clear)

/* The fixed parts, each followed by a slash. Free the result. */
char *glob_folder(const Glob *glob);

bool glob_name_matches(const char *pattern, const char *name);

/* Appends a name to a relative path, which may be empty. */
void path_append(GString *path, const char *name);

/* Appends the parts from `level` up to the next with a `*`, and returns the level of that one. */
unsigned glob_append_plain(const Glob *glob, unsigned level, GString *path);

/* The names in a listing, one a line, that match. Free with g_strfreev(). */
char **glob_filter_listing(const char *pattern, const char *listing, size_t size);
