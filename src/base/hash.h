/* Quick hashes that are the same on every machine. They tell apart by accident, not by design. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);
uint64_t hash_text(const char *text, uint64_t seed);
bool hash_file(const char *path, uint64_t *out_hash);

/* As 16 hexadecimal digits, for the caller to free. */
char *hash_spelled(uint64_t hash);
