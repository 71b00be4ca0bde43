#include "affected/store.h"

#include "affected/record_file.h"
#include "base/collections.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "project/paths.h"

#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".records"
#define KEPT_USEC (60 * G_TIME_SPAN_DAY)

static GBytes *read_file(const char *path)
{
    struct stat status;
    char *bytes;
    size_t length;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                   status.st_size <= RECORDS_MAX_BYTES &&
                   g_file_get_contents(path, &bytes, &length, NULL)
               ? g_bytes_new_take(bytes, length)
               : NULL;
}

RecordStore record_store_read(const char *folder, const char *suite_key, Records *records)
{
    RecordStore store = {g_strdup(folder), hash_spelled(hash_text(suite_key, 0)),
                         g_ptr_array_new_with_free_func(g_free)};
    g_auto(GStrv) names = folder_names(folder);
    for (char **name = names; *name != NULL; name++) {
        if (!g_str_has_prefix(*name, store.prefix) || !g_str_has_suffix(*name, SUFFIX))
            continue;
        char *path = g_build_filename(folder, *name, NULL);
        g_autoptr(GBytes) bytes = read_file(path);
        store.unreadable += bytes == NULL || !record_file_parse(bytes, records);
        g_ptr_array_add(store.paths, path);
    }
    return store;
}

void record_store_clear(RecordStore *store)
{
    g_free(store->folder);
    g_free(store->prefix);
    g_ptr_array_unref(store->paths);
}

static bool write_file(const char *folder, const char *name, GBytes *bytes, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return folder_make(folder, error) &&
           g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                    (gssize)g_bytes_get_size(bytes), G_FILE_SET_CONTENTS_CONSISTENT,
                                    0666, error);
}

static void remove_old_files(const char *folder)
{
    g_auto(GStrv) names = folder_names(folder);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        struct stat status;
        if (strstr(*name, SUFFIX) != NULL && lstat(path, &status) == 0 &&
            timespec_usec(status.st_mtim) < g_get_real_time() - KEPT_USEC)
            unlink(path);
    }
}

bool record_store_write(RecordStore *store, const Records *records, const char *copy_folder,
                        GError **error)
{
    /* First, since they may vouch for a test that has now failed. */
    for (EACH(const char, path, store->paths))
        unlink(path);
    remove_old_files(store->folder);
    g_autoptr(GBytes) bytes = record_file_format(records);
    if (g_bytes_get_size(bytes) > RECORDS_MAX_BYTES)
        return fail(error, EXIT_SETUP, "they would take more than %d MiB", RECORDS_MAX_BYTES >> 20);
    g_autofree char *hash =
        hash_spelled(hash_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0));
    g_autofree char *name = g_strconcat(store->prefix, "-", hash, SUFFIX, NULL);
    return write_file(store->folder, name, bytes, error) &&
           (copy_folder == NULL || write_file(copy_folder, name, bytes, error));
}

void record_files_find(const char *folder, GPtrArray *paths)
{
    g_auto(GStrv) names = folder_names(folder);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *inner = g_build_filename(folder, *name, NULL);
        if (strstr(folder, "/" RECORDS_FOLDER) != NULL && g_str_has_suffix(*name, SUFFIX))
            g_ptr_array_add(paths, g_steal_pointer(&inner));
        else if (**name != '.' && !g_str_has_prefix(*name, "lane-") &&
                 !g_file_test(inner, G_FILE_TEST_IS_SYMLINK))
            record_files_find(inner, paths);
    }
}

static void remove_namesakes(const char *folder, const char *name)
{
    g_auto(GStrv) names = folder_names(folder);
    for (char **other = names; *other != NULL; other++) {
        g_autofree char *path = g_build_filename(folder, *other, NULL);
        if (strncmp(*other, name, strcspn(name, "-") + 1) == 0)
            unlink(path);
    }
}

void record_files_adopt(const GPtrArray *paths, const char *state_folder)
{
    g_autofree char *folder = g_build_filename(state_folder, RECORDS_FOLDER, NULL);
    for (EACH(const char, path, paths))
        remove_namesakes(folder, strrchr(path, '/') + 1);
    for (EACH(const char, path, paths)) {
        g_autoptr(GBytes) bytes = read_file(path);
        if (bytes != NULL)
            write_file(folder, strrchr(path, '/') + 1, bytes, NULL);
    }
}
