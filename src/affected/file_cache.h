/* The hashes and the code of the machine's files, each read once for as long as it stays the same.
 */
#pragma once

#include "formats/metadata/code.h"

#include <sys/stat.h>

/* A larger file is not read, and whatever uses it always runs. */
#define MAX_INPUT_BYTES (INT64_C(1) << 30)

typedef struct FileCache FileCache;

/* Borrows the path of the work tree. */
FileCache *file_cache_new(const char *tree);
void file_cache_free(FileCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileCache, file_cache_free)

/* 0 for anything but a regular file that can be read. That of a file which is named like one of
 * passwords is slow to make, and so tells nothing about them. */
uint64_t file_cache_hash(FileCache *cache, const char *path);
/* NULL for what is no assembly. It lasts as long as the cache. */
Code *file_cache_code(FileCache *cache, const char *path);
/* The same, but only for one that is built from the user's projects, and can be followed by its
 * methods. */
Code *file_cache_built_code(FileCache *cache, const char *path);

/* Whether the assembly at that path is a test framework, an adapter, or part of what runs those. */
bool path_is_test_platform(const char *path);
