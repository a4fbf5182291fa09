/* A quick 64-bit hash for telling things apart; no defence against forgery.
 * Its values are stored in the database, so they must never change. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each takes the hash so far (0 to begin) and returns it with one more part mixed in. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);
uint64_t hash_text(uint64_t hash, const char *text); /* NULL differs from "" */
uint64_t hash_number(uint64_t hash, uint64_t number);
