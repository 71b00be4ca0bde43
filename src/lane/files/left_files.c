#include "lane/files/left_files.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/scratch.h"
#include "base/text.h"
#include "base/write_mark.h"
#include "lane/files/real_path.h"
#include "lane/files/versions.h"

#include <unistd.h>

typedef struct {
    char *source;
    const char *kept_folder; /* interned */
    mode_t mode;
    int64_t written_at;
    unsigned lane;
} Version;

/* All that lanes did to one path. */
typedef struct {
    char *path;
    GArray *versions;
    mode_t folder_mode; /* 0 unless a lane left a folder there */
    bool is_deleted, is_made;
    bool is_temp_entry;        /* directly in a temporary folder */
    bool is_tests_own;         /* such a folder that only runs have written */
    const char *output_folder; /* interned; NULL in a temporary folder */
    unsigned placed_lane;      /* whose version is at the path; or 0 */
    int64_t seen_at;           /* the earliest */
} Place;

struct LeftFiles {
    GHashTable *places; /* by path */
    char *store;        /* holds the versions, by number */
    unsigned stored, lanes;
    char *spare_folder; /* for versions that have no kept folder */
    LeftListener listener;
    void *data;
};

static void version_clear(void *version)
{
    g_free(((Version *)version)->source);
}

static void place_free(void *data)
{
    Place *place = data;
    g_free(place->path);
    g_array_unref(place->versions);
    g_free(place);
}

LeftFiles *left_files_new(void)
{
    return NEW(LeftFiles, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, place_free));
}

void left_files_free(LeftFiles *left)
{
    tree_remove(left->store);
    g_hash_table_unref(left->places);
    g_free(left->store);
    g_free(left->spare_folder);
    g_free(left);
}

static Place *place_of(LeftFiles *left, const Change *change)
{
    Place *place = g_hash_table_lookup(left->places, change->path);
    if (place == NULL) {
        place = NEW(Place, g_strdup(change->path), array_new(sizeof(Version), version_clear),
                    .seen_at = change->seen_at);
        g_hash_table_insert(left->places, place->path, place);
    }
    place->seen_at = MIN(place->seen_at, change->seen_at);
    if (change->copy->kind != MOUNT_TEMP)
        place->output_folder = g_intern_string(change->copy->path);
    place->is_temp_entry = change->copy->kind == MOUNT_TEMP &&
                           strchr(path_inside(change->path, change->copy->path), '/') == NULL;
    return place;
}

static char *new_stored_path(LeftFiles *left)
{
    return g_strdup_printf("%s/%u", left->store, ++left->stored);
}

void left_files_begin_lane(LeftFiles *left)
{
    left->lanes++;
}

bool left_files_add(LeftFiles *left, const Change *change, const char *kept_folder, GError **error)
{
    Place *place = place_of(left, change);
    place->is_deleted |= change->kind == CHANGE_DELETION;
    if (change->kind == CHANGE_FOLDER)
        place->folder_mode = change->status.st_mode;
    if (change->kind != CHANGE_FILE)
        return true;
    if (left->store == NULL && (left->store = scratch_make("left-", error)) == NULL)
        return false;
    g_autofree char *stored = new_stored_path(left);
    if (!real_path_move(change->source, stored))
        return fail_errno(error, EXIT_SETUP, "cannot keep %s", change->path);
    Version version = {g_steal_pointer(&stored), g_intern_string(kept_folder),
                       change->status.st_mode, timespec_usec(change->status.st_mtim), left->lanes};
    g_array_append_val(place->versions, version);
    return true;
}

static gboolean is_below(void *path, void *place, void *folder)
{
    return path_inside(path, folder) != NULL;
}

void left_files_drop(LeftFiles *left, const char *folder)
{
    g_hash_table_foreach_remove(left->places, is_below, (void *)folder);
}

char *left_file_keep(const char *source, const char *path, const char *folder)
{
    g_autofree char *usual = g_build_filename(folder, path, NULL), *kept = g_strdup(usual);
    g_autofree char *parent = g_path_get_dirname(usual);
    for (int number = 2; lstat(kept, &(struct stat){0}) == 0; number++) {
        g_free(kept);
        kept = g_strdup_printf("%s.%d", usual, number);
    }
    return folder_make(parent, NULL) && real_path_move(source, kept) ? g_steal_pointer(&kept)
                                                                     : NULL;
}

static void keep(LeftFiles *left, const Place *place, const Version *version, LeftOutcome outcome)
{
    if (version->kept_folder == NULL && left->spare_folder == NULL)
        left->spare_folder = g_dir_make_tmp("lanes-versions-XXXXXX", NULL);
    const char *folder = version->kept_folder != NULL ? version->kept_folder : left->spare_folder;
    g_autofree char *kept =
        folder != NULL ? left_file_keep(version->source, place->path, folder) : NULL;
    left->listener(kept != NULL ? outcome : LEFT_LOST, place->path, kept, left->data);
}

static Version *version_at(const Place *place, size_t index)
{
    return &g_array_index(place->versions, Version, index);
}

static int oldest_first(const void *left, const void *right)
{
    const Version *a = left, *b = right;
    return (a->written_at > b->written_at) - (a->written_at < b->written_at);
}

/* No program can set the time of the last status change back. */
static bool has_changed(const Place *place, const struct stat *real)
{
    return timespec_usec(real->st_ctim) > place->seen_at;
}

static bool gets_mark(const Place *place)
{
    return place->output_folder != NULL || place->is_temp_entry;
}

static bool write_joined(LeftFiles *left, const Place *place, const Versions *versions,
                         const Fate *fates, mode_t mode)
{
    g_autoptr(GBytes) joined = versions_join(versions, fates);
    g_autofree char *source = new_stored_path(left);
    return g_file_set_contents_full(source, g_bytes_get_data(joined, NULL),
                                    (gssize)g_bytes_get_size(joined), G_FILE_SET_CONTENTS_NONE,
                                    0600, NULL) &&
           chmod(source, mode & ALLPERMS) == 0 &&
           real_path_place(source, place->path, versions->real != NULL, gets_mark(place));
}

/* Returns whether the real path has what the fates give it. `real` has no mode if there is none. */
static bool write_chosen(LeftFiles *left, const Place *place, const Versions *versions,
                         const Fate *fates, const struct stat *real)
{
    for (size_t i = 0; i < place->versions->len; i++) {
        const Version *version = version_at(place, i);
        if (fates[i] == FATE_JOINED && !write_joined(left, place, versions, fates, version->mode))
            return false;
        if (fates[i] == FATE_JOINED) {
            left->listener(LEFT_JOINED, place->path, NULL, left->data);
            return true;
        }
        if (fates[i] != FATE_PLACED)
            continue;
        /* A lane copies a file that is only opened for writing. */
        bool is_same = version->mode == real->st_mode &&
                       version->written_at == timespec_usec(real->st_mtim) &&
                       g_bytes_equal(versions->real, versions->contents->pdata[i]);
        return is_same ||
               real_path_place(version->source, place->path, real->st_mode != 0, gets_mark(place));
    }
    return false;
}

/* A journal would damage any version of its database but its own. */
static void keep_foreign_journals(LeftFiles *left, const Place *place)
{
    g_autofree char *database = g_strndup(place->path, path_length_without_journal(place->path));
    const Place *owner = g_hash_table_lookup(left->places, database);
    for (size_t i = place->versions->len; owner != NULL && owner != place && i-- > 0;) {
        if (owner->versions->len == 0 || version_at(place, i)->lane == owner->placed_lane)
            continue;
        keep(left, place, version_at(place, i), LEFT_SUPERSEDED);
        g_array_remove_index(place->versions, i);
    }
}

static void write_file(LeftFiles *left, Place *place)
{
    g_array_sort(place->versions, oldest_first);
    struct stat real = {0};
    bool exists = lstat(place->path, &real) == 0;
    g_autoptr(GBytes) real_bytes = exists ? real_path_read(place->path, true) : NULL;
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    bool is_compared = exists || place->versions->len > 1;
    for (EACH_AT(const Version, version, place->versions))
        g_ptr_array_add(contents, is_compared ? real_path_read(version->source, false)
                                              : g_bytes_new(NULL, 0));
    bool is_replaceable = S_ISREG(real.st_mode) || S_ISLNK(real.st_mode);
    Versions versions = {place->path, real_bytes,
                         exists && (!is_replaceable || has_changed(place, &real)), contents};
    g_autofree Fate *fates = g_new(Fate, contents->len);
    versions_decide(&versions, fates);
    bool is_written = write_chosen(left, place, &versions, fates, &real);
    for (size_t i = 0; i < contents->len; i++) {
        if (fates[i] == FATE_KEPT || (fates[i] != FATE_DROPPED && !is_written))
            keep(left, place, version_at(place, i), is_written ? LEFT_SUPERSEDED : LEFT_REFUSED);
        else if (fates[i] == FATE_PLACED)
            place->placed_lane = version_at(place, i)->lane;
    }
}

/* What one lane has deleted and another has left is there. A folder goes only if it is empty. */
static void delete_if_unchanged(const Place *place)
{
    struct stat real;
    if (!place->is_deleted || place->folder_mode != 0 || place->versions->len > 0 ||
        lstat(place->path, &real) < 0 || (!S_ISDIR(real.st_mode) && has_changed(place, &real)))
        return;
    write_mark_set_deleting(place->output_folder);
    real_path_delete(place->path);
    write_mark_set_deleting(place->output_folder);
}

static int by_path(const void *left, const void *right)
{
    return strcmp((*(const Place *const *)left)->path, (*(const Place *const *)right)->path);
}

void left_files_write(LeftFiles *left, LeftListener listener, void *data)
{
    left->listener = listener;
    left->data = data;
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    TABLE_FOREACH_VALUE(left->places, place)
        g_ptr_array_add(places, place);
    /* A folder comes before all that is in it. */
    g_ptr_array_sort(places, by_path);
    for (EACH(Place, place, places)) {
        place->is_made = place->folder_mode != 0 && real_path_make_folder(place->path);
        place->is_tests_own = place->is_temp_entry && place->folder_mode != 0 &&
                              (place->is_made || write_mark_holds(place->path));
        keep_foreign_journals(left, place);
        if (place->versions->len > 0)
            write_file(left, place);
    }
    for (size_t i = places->len; i-- > 0;) {
        const Place *place = places->pdata[i];
        if (place->is_tests_own)
            write_mark_set(place->path);
        if (place->is_made)
            real_path_set_mode(place->path, place->folder_mode);
        delete_if_unchanged(place);
    }
    g_hash_table_remove_all(left->places);
}
