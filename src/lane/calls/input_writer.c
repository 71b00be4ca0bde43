#include "lane/calls/input_writer.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_REMEMBERED = 200000
};

static char *folder;
static GHashTable *begun; /* process ids */
static GHashTable *seen;  /* hashes of the entries that need not be written again */
static struct {
    int process, fd;
} latest = {.fd = -1};

void input_writer_open(const char *scratch)
{
    folder = g_build_filename(scratch, "exchange", INPUT_LOG_FOLDER, NULL);
    mkdir(folder, 0700);
    begun = g_hash_table_new(NULL, NULL);
    seen = g_hash_table_new(NULL, NULL);
}

void input_writer_add(int process, InputLogEntry entry, const char *first, const char *second)
{
    if (latest.process != process) {
        g_autofree char *path = g_build_filename(folder, DECIMAL(process), NULL);
        bool is_new = g_hash_table_add(begun, GINT_TO_POINTER(process));
        fd_close(&latest.fd);
        latest.fd =
            open(path, O_WRONLY | O_APPEND | O_CLOEXEC | (is_new ? O_CREAT | O_EXCL : 0), 0600);
        latest.process = process;
        if (is_new)
            input_writer_add(process, (InputLogEntry){.kind = LOG_BEGUN}, "", "");
    }
    char bytes[sizeof entry + (size_t)2 * PATH_MAX], *end = bytes + sizeof entry;
    for (const char *const *text = WORDS(first, second); *text != NULL; text++)
        end += MIN(g_strlcpy(end, *text, PATH_MAX) + 1, PATH_MAX);
    entry.length = end - bytes;
    memcpy(bytes, &entry, sizeof entry);
    if (latest.fd >= 0 && (write(latest.fd, bytes, entry.length) != (ssize_t)entry.length ||
                           lseek(latest.fd, 0, SEEK_CUR) > INPUT_LOG_MAX_BYTES))
        (void)!ftruncate(latest.fd, 0);
}

static void *key_of(int process, unsigned what, const char *text)
{
    return GSIZE_TO_POINTER(hash_text(text, (uint64_t)process << 16 | what));
}

static void remember(void *key)
{
    if (g_hash_table_size(seen) >= MAX_REMEMBERED)
        g_hash_table_remove_all(seen);
    g_hash_table_add(seen, key);
}

void input_writer_add_once(int process, InputLogKind kind, const char *text)
{
    g_autoptr(GList) all =
        process < 0 ? g_hash_table_get_keys(begun) : g_list_append(NULL, GINT_TO_POINTER(process));
    for (const GList *each = all; each != NULL; each = each->next) {
        void *key = key_of(GPOINTER_TO_INT(each->data), kind << 8, text);
        if (!g_hash_table_contains(seen, key))
            input_writer_add(GPOINTER_TO_INT(each->data), (InputLogEntry){.kind = kind}, text, "");
        remember(key);
    }
}

void input_writer_add_server(int process, ClaimKind kind, const char *name)
{
    if (folder != NULL && process != 0 && (kind == CLAIM_DIAL || kind == CLAIM_SERVER))
        input_writer_add_once(process, kind == CLAIM_DIAL ? LOG_DIALED : LOG_SERVER, name);
}

bool input_writer_is_open(void)
{
    return folder != NULL;
}

bool input_writer_has_path(int process, unsigned uses, const char *path)
{
    return g_hash_table_contains(seen, key_of(process, uses, path));
}

void input_writer_remember_path(int process, unsigned uses, const char *path)
{
    remember(key_of(process, uses, path));
}

void input_writer_forget_paths(void)
{
    g_hash_table_remove_all(seen);
}
