/* Finding and reading the config file, and keeping the last one that worked. */
#pragma once

#include "monitor/config/config.h"

/* The UTF-8 text of a regular file of at most `limit` bytes, without a BOM. */
char *read_text_file(const char *path, size_t limit, GError **error);

/* The absolute path of the config to use. `option` is that of -c, or NULL. */
char *config_locate(const char *option);

Config *config_load(const char *path, GError **error);

/* Like config_load(), but if the file is broken or gone, loads the last good copy and says in
 * `breakage` what is wrong. `good_text` is set if the file itself was good. Free both. */
Config *config_load_or_last_good(const char *path, char **good_text, char **breakage,
                                 GError **error);
bool config_keep_last_good(const char *path, const char *good_text, GError **error);

/* A file of noshow's own that belongs with this config: in the unit's state folder, else beside
 * it. It does not depend on the config's content, which may be unreadable. */
char *config_companion(const char *path, const char *suffix);
