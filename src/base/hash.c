#include "base/hash.h"

#include "base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define PIECE_BYTES (64 << 10)

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, length, seed);
}

uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

bool hash_file(const char *path, uint64_t *out_hash)
{
    autofd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    XXH3_state_t *state = XXH3_createState();
    XXH3_64bits_reset(state);
    char piece[PIECE_BYTES];
    ssize_t length = -1;
    while (fd >= 0 && (length = read(fd, piece, sizeof piece)) > 0)
        XXH3_64bits_update(state, piece, length);
    *out_hash = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return length == 0;
}

char *hash_spelled(uint64_t hash)
{
    return g_strdup_printf("%016" PRIx64, hash);
}
