#include "services/ledger.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MADE "made\n"
/* RUN.LANE.SERVICE. Nothing but a run's id and a number may get from here into a command. */
#define FILE_NAME "^(\\d{8}-\\d{6}-[0-9a-f]{8})\\.([1-9]\\d{0,3})\\.(.+)\\z"

static char *heading_of(LedgerKey key)
{
    return g_strconcat("lanes leftover 1\n", key.place, "\n", NULL);
}

LedgerEntry *ledger_add(const char *folder, LedgerKey key, const char *run, int lane,
                        GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.%d.%s", folder, run, lane, key.service);
    g_autofree char *heading = heading_of(key);
    /* It is locked before it has its heading, and so never looks abandoned. */
    autofd int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    autofd int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX) == 0 && fd_write_all(fd, heading, strlen(heading)) &&
        fsync(fd) == 0 && fsync(folder_fd) == 0)
        return NEW(LedgerEntry, g_strdup(run), lane, false, g_steal_pointer(&path),
                   g_steal_fd(&fd));
    fail_errno(error, EXIT_SETUP, "cannot write %s", path);
    if (fd >= 0)
        unlink(path);
    return NULL;
}

void ledger_mark_made(LedgerEntry *entry)
{
    entry->is_made = entry->is_made || fd_write_all(entry->fd, MADE, strlen(MADE));
}

static LedgerEntry *take(const char *folder, const char *name, LedgerKey key)
{
    g_auto(GStrv) parts = g_regex_split_simple(FILE_NAME, name, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 4 || strcmp(parts[3], key.service) != 0)
        return NULL;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *heading = heading_of(key), *text = NULL;
    autofd int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    /* Its run may have removed it meanwhile, and made another of that name. */
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) != 0 || fstat(fd, &status) != 0 ||
        status.st_nlink == 0 || !g_file_get_contents(path, &text, NULL, NULL) ||
        !g_str_has_prefix(text, heading))
        return NULL;
    return NEW(LedgerEntry, g_strdup(parts[1]), (int)g_ascii_strtoll(parts[2], NULL, 10),
               strcmp(text + strlen(heading), MADE) == 0, g_steal_pointer(&path), g_steal_fd(&fd));
}

GPtrArray *ledger_take_abandoned(const char *folder, LedgerKey key, size_t most)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func((GDestroyNotify)ledger_entry_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name;
         listing != NULL && entries->len < most && (name = g_dir_read_name(listing)) != NULL;) {
        LedgerEntry *entry = take(folder, name, key);
        if (entry != NULL)
            g_ptr_array_add(entries, entry);
    }
    return entries;
}

void ledger_entry_free(LedgerEntry *entry)
{
    if (entry == NULL)
        return;
    fd_close(&entry->fd);
    g_free(entry->run);
    g_free(entry->path);
    g_free(entry);
}
