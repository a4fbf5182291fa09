/* Packs from a server: measured before libgit2 sees them, since it inflates without limit. */
#pragma once

#include <git2/types.h>

#include "base/error.h"

/* All of a pack's objects together may inflate to this many times the limit for one. */
constexpr int PACK_INFLATION = 8;

/* Pure, and takes any bytes. An object or a delta's result over `max_size` is FETCH_TOO_LARGE. */
bool pack_measure(const void *pack, size_t size, uint64_t max_size, uint32_t *count,
                  GError **error);

/* Measures a pack, and adds it to the database. Nothing of it is left in the file system. */
bool pack_add(git_odb *database, GBytes *pack, uint64_t max_size, GError **error);
