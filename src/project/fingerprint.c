#include "project/fingerprint.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/write_mark.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_DATA_BYTES = 16 << 20,
};

typedef struct {
    char *path;
    struct stat status;
    uint64_t hash;
    bool reported;
} File;

struct Fingerprint {
    GArray *files;
    bool with_data;
    char *folder;
    int64_t taken_at;
    uint64_t code_hash, whole_hash;
};

static bool is_covered(const Fingerprint *fingerprint, const char *path, const struct stat *own)
{
    static const char *const ignored[] = {".log", ".tmp", ".pdb", NULL};
    /* A test writes through a link to the real file, even in a lane. */
    return path_is_code(path) ||
           (fingerprint->with_data && S_ISREG(own->st_mode) && own->st_size <= MAX_DATA_BYTES &&
            !path_ends_in_any(path, ignored) && !write_mark_holds(path));
}

static void add_folder(Fingerprint *fingerprint, const char *folder, const char *left_out)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        File file = {0};
        if (name[0] == '.' || lstat(path, &file.status) != 0)
            continue;
        if (S_ISDIR(file.status.st_mode) && g_strcmp0(path, left_out) != 0) {
            add_folder(fingerprint, path, left_out);
        } else if (is_covered(fingerprint, path, &file.status) && stat(path, &file.status) == 0 &&
                   S_ISREG(file.status.st_mode) && hash_file(path, &file.hash)) {
            fingerprint->code_hash += path_is_code(name) ? hash_text(name, file.hash) : 0;
            fingerprint->whole_hash += hash_text(path, file.hash);
            file.path = g_steal_pointer(&path);
            g_array_append_val(fingerprint->files, file);
        }
    }
}

static void file_clear(void *file)
{
    g_free(((File *)file)->path);
}

Fingerprint *fingerprint_take(const char *folder, bool with_data, const char *left_out)
{
    Fingerprint *fingerprint = NEW(Fingerprint, array_new(sizeof(File), file_clear), with_data,
                                   g_strdup(folder), g_get_real_time());
    add_folder(fingerprint, folder, left_out);
    return fingerprint;
}

void fingerprint_free(Fingerprint *fingerprint)
{
    g_array_unref(fingerprint->files);
    g_free(fingerprint->folder);
    g_free(fingerprint);
}

/* No program can set the time of the last status change back. */
static bool is_untouched(const struct stat *then, const struct stat *now)
{
    return then->st_ino == now->st_ino && then->st_size == now->st_size &&
           then->st_ctim.tv_sec == now->st_ctim.tv_sec &&
           then->st_ctim.tv_nsec == now->st_ctim.tv_nsec;
}

static bool has_same_bytes(File *file)
{
    struct stat now;
    uint64_t hash;
    if (stat(file->path, &now) != 0 || now.st_size != file->status.st_size)
        return false;
    if (is_untouched(&file->status, &now))
        return true;
    file->status = now;
    return hash_file(file->path, &hash) && hash == file->hash;
}

static bool is_written_back(const Fingerprint *fingerprint, const char *path)
{
    return !path_is_code(path) &&
           (access(path, F_OK) == 0
                ? write_mark_holds(path)
                : write_mark_was_deleting(fingerprint->folder, fingerprint->taken_at));
}

void fingerprint_compare(Fingerprint *fingerprint, GPtrArray *changed)
{
    for (EACH_AT(File, file, fingerprint->files)) {
        if (!file->reported && !has_same_bytes(file)) {
            file->reported = true;
            if (!is_written_back(fingerprint, file->path))
                g_ptr_array_add(changed, file->path);
        }
    }
}

uint64_t fingerprint_of_code(const Fingerprint *fingerprint)
{
    return fingerprint->code_hash;
}

void fingerprint_inherit_code(Fingerprint *fingerprint, const Fingerprint *original)
{
    fingerprint->code_hash = original->code_hash;
}

uint64_t fingerprint_of_all(const Fingerprint *fingerprint)
{
    return fingerprint->with_data ? fingerprint->whole_hash : 0;
}
