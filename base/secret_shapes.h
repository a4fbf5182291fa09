/* Finds secrets that were never made known, by their shape and by the words before them. */
#pragma once

#include <stddef.h>

/* What a pass over one terminated text has seen so far. Starts zeroed but for `text`. */
typedef struct {
    const char *text;
    bool in_url, in_hook_url;
    bool takes_password; /* a command was named whose `-p` is one */
} SecretScan;

typedef struct {
    size_t skip, length; /* no length means that there is none */
} SecretPlace;

/* The secret that begins at `at`, or that is announced there. To be called for each byte in turn,
 * but for those of secrets. */
SecretPlace secret_at(SecretScan *scan, const char *at);
