#include "lane/calls/written_names.h"

#include "base/files.h"
#include "base/hash.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SLOTS = 1 << 16
};

static volatile char *slots; /* NULL when they cannot be had */

void written_names_open(const char *scratch)
{
    g_autofree char *path = g_build_filename(scratch, "..", "written-names", NULL);
    autofd int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    void *mapped = fd < 0 || posix_fallocate(fd, 0, SLOTS) != 0
                       ? MAP_FAILED
                       : mmap(NULL, SLOTS, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    slots = mapped != MAP_FAILED ? mapped : NULL;
}

static size_t slot_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return hash_text(slash != NULL ? slash + 1 : path, 0) % SLOTS;
}

void written_names_add(const char *path)
{
    if (slots != NULL)
        slots[slot_of(path)] = true;
}

bool written_names_may_have(const char *path)
{
    return slots == NULL || slots[slot_of(path)];
}
