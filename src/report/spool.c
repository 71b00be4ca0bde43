#include "report/spool.h"

#include "base/collections.h"
#include "base/files.h"
#include "report/deleted_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_SIZE ((int64_t)64 * 1024)

struct Spool {
    int fd;
    char *path;
    char *part_path; /* of a report, until it is published */
    GString *buffer;
    int64_t written;
    int64_t missing_since;
    GError **error;
};

static void check(Spool *spool, bool ok)
{
    if (ok || *spool->error != NULL)
        return;
    const char *fix = errno == ENOSPC || errno == EDQUOT ? "free some space, or choose" : "choose";
    fail(spool->error, EXIT_SETUP, "cannot write %s: %s; %s another --results-directory",
         spool->path, g_strerror(errno), fix);
}

char *report_location_path(ReportLocation location, const char *name)
{
    int stem = (int)strcspn(name, ".");
    return g_strdup_printf("%s/%.*s%s%s", location.folder, stem, name, location.suffix,
                           name + stem);
}

Spool *spool_new(ReportLocation location, const char *name, SpoolKind kind, GError **error)
{
    Spool *spool = NEW(Spool, .path = report_location_path(location, name),
                       .buffer = g_string_new(NULL), .error = error);

    /* Fixed names, so that the next run replaces what a killed one leaves. */
    if (kind == SPOOL_REPORT)
        spool->part_path = g_strdup_printf("%s/.%s%s.part", location.folder, name, location.suffix);
    g_autofree char *scratch =
        g_strconcat(location.folder, "/.lanes-scratch", location.suffix, NULL);
    const char *paths[] = {spool->path, spool->part_path, scratch};

    /* Always a new file, so that nothing is written through a link. */
    check(spool, unlink(paths[kind]) == 0 || errno == ENOENT);
    spool->fd = open(paths[kind], O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    check(spool, spool->fd >= 0);
    if (kind == SPOOL_SCRATCH)
        unlink(scratch);
    return spool;
}

void spool_free(Spool *spool)
{
    if (spool == NULL)
        return;
    /* After a deletion, the name may be another run's. */
    if (spool->part_path != NULL && (spool->fd < 0 || spool_is_in_place(spool)))
        unlink(spool->part_path);
    fd_close(&spool->fd);
    g_free(spool->path);
    g_free(spool->part_path);
    g_string_free(spool->buffer, true);
    g_free(spool);
}

void spool_flush(Spool *spool)
{
    if (*spool->error == NULL)
        check(spool, fd_write_all(spool->fd, spool->buffer->str, spool->buffer->len));
    spool->written = spool_size(spool);
    g_string_truncate(spool->buffer, 0);
}

GString *spool_text(Spool *spool)
{
    if (spool->buffer->len >= BUFFER_SIZE)
        spool_flush(spool);
    return spool->buffer;
}

int64_t spool_size(const Spool *spool)
{
    return spool->written + (int64_t)spool->buffer->len;
}

void spool_copy(Spool *to, Spool *from, int64_t offset, int64_t length)
{
    spool_flush(from);
    for (int64_t end = offset + length; offset < end && *to->error == NULL;) {
        GString *buffer = spool_text(to);
        size_t used = buffer->len;
        ssize_t piece = MIN(end - offset, BUFFER_SIZE);
        g_string_set_size(buffer, used + piece);
        errno = EIO; /* a short read sets none */
        check(from, pread(from->fd, buffer->str + used, piece, offset) == piece);
        offset += piece;
    }
}

void spool_overwrite_start(Spool *spool, const GString *text)
{
    spool_flush(spool);
    errno = EIO;
    check(spool, pwrite(spool->fd, text->str, text->len, 0) == (ssize_t)text->len);
}

void spool_truncate(Spool *spool, int64_t size)
{
    spool_flush(spool);
    if (lseek(spool->fd, 0, SEEK_END) > size)
        check(spool, ftruncate(spool->fd, size) == 0 && lseek(spool->fd, size, SEEK_SET) == size);
    spool->written = size;
}

static const char *current_path(const Spool *spool)
{
    return spool->part_path != NULL ? spool->part_path : spool->path;
}

bool spool_is_in_place(const Spool *spool)
{
    return file_is_at(spool->fd, current_path(spool));
}

bool spool_stays_missing(Spool *spool)
{
    return file_stays_missing(spool->fd, current_path(spool), &spool->missing_since);
}

bool spool_put_back(Spool *spool)
{
    spool->missing_since = 0;
    return file_put_back(&spool->fd, current_path(spool));
}

void spool_publish(Spool *spool)
{
    spool_flush(spool);
    if (*spool->error != NULL)
        return;
    check(spool, spool_put_back(spool));
    /* A network file system may report a full disk only here. */
    check(spool, close(spool->fd) == 0);
    spool->fd = -1;
    if (*spool->error == NULL)
        check(spool, rename(spool->part_path, spool->path) == 0);
    if (*spool->error == NULL)
        g_clear_pointer(&spool->part_path, g_free);
}
