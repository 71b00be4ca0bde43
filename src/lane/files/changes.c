#include "lane/files/changes.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/files/overlay.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

typedef struct {
    const Upper *upper;
    ChangeTaker take;
    void *data;
} Visit;

/* Read to its end first, since entries are moved away meanwhile. */
static GPtrArray *names_in(const char *folder)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;)
        g_ptr_array_add(names, g_strdup(name));
    return names;
}

static int64_t birth_of(const char *path, const struct stat *status)
{
    struct statx more;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &more) < 0 ||
        (more.stx_mask & STATX_BTIME) == 0)
        return timespec_usec(status->st_ctim);
    return timespec_usec((struct timespec){more.stx_btime.tv_sec, more.stx_btime.tv_nsec});
}

static void visit_deleted(const Visit *visit, const char *path, int64_t deleted_at)
{
    const Upper *upper = visit->upper;
    struct stat real;
    if (upper->copy->kind == MOUNT_TEMP || lstat(path, &real) < 0 ||
        (upper->inodes != NULL && !g_hash_table_contains(upper->inodes, path)))
        return;
    g_autoptr(GPtrArray) names = S_ISDIR(real.st_mode) ? names_in(path) : NULL;
    for (EACH(const char, name, names)) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        visit_deleted(visit, inner, deleted_at);
    }
    visit->take(&(Change){CHANGE_DELETION, upper->copy, path, .born_at = deleted_at,
                          .seen_at = upper->opened_at},
                visit->data);
}

/* A folder that was deleted and made again has no mark for each of the files that it had. */
static void visit_covered(const Visit *visit, const Change *folder)
{
    g_autoptr(GPtrArray) names = names_in(folder->path);
    for (EACH(const char, name, names)) {
        g_autofree char *source = g_build_filename(folder->source, name, NULL);
        g_autofree char *path = g_build_filename(folder->path, name, NULL);
        if (lstat(source, &(struct stat){0}) < 0)
            visit_deleted(visit, path, folder->born_at);
    }
}

static bool is_opaque(const char *folder)
{
    char value = 0;
    return lgetxattr(folder, OVERLAY_OPAQUE, &value, 1) == 1 && value == 'y';
}

/* Other users may write in TMPDIR's upper folder as in /tmp, but not over what is not theirs. */
static bool is_over_another_user(const Change *change)
{
    struct stat real;
    return change->status.st_uid != geteuid() && lstat(change->path, &real) == 0 &&
           real.st_uid != change->status.st_uid;
}

/* What is in a folder keeps its times when that is renamed. */
static bool is_touched(const Upper *upper, const Change *change)
{
    if (upper->inodes == NULL)
        return !overlay_is_as_prepared(change->source, &change->status, upper->ready_at);
    return timespec_usec(change->status.st_ctim) > upper->ready_at ||
           GPOINTER_TO_SIZE(g_hash_table_lookup(upper->inodes, change->path)) !=
               change->status.st_ino;
}

/* One that lanes made to show a real entry, which a test has then renamed. */
static bool is_moved_link(const Upper *upper, const Change *change)
{
    return upper->has_links && S_ISLNK(change->status.st_mode) &&
           timespec_usec(change->status.st_mtim) == 0 && is_touched(upper, change);
}

/* The test may have put something else under the old name. Without room for a copy the link stays,
 * and so still leads to the data. */
static void replace_by_target(Change *change)
{
    g_autofree char *target = g_file_read_link(change->source, NULL);
    if (target != NULL && unlink(change->source) == 0 && !tree_copy(target, change->source)) {
        tree_remove(change->source);
        if (symlink(target, change->source) != 0)
            g_warning("cannot keep %s: %s", change->path, g_strerror(errno));
    }
    if (lstat(change->source, &change->status) < 0)
        change->status.st_mode = 0;
}

static bool visit_entry(const Visit *visit, const char *source, const char *path, bool is_covering);

/* Returns whether the folder is empty. */
static bool visit_entries(const Visit *visit, Change *folder, bool is_covering)
{
    g_autoptr(GPtrArray) names = names_in(folder->source);
    for (EACH(const char, name, names)) {
        g_autofree char *source = g_build_filename(folder->source, name, NULL);
        g_autofree char *path = g_build_filename(folder->path, name, NULL);
        folder->holds_taken |= visit_entry(visit, source, path, is_covering);
    }
    return names->len == 0;
}

static bool visit_entry(const Visit *visit, const char *source, const char *path, bool is_covering)
{
    const Upper *upper = visit->upper;
    Change change = {CHANGE_FILE, upper->copy, path, source,
                     .seen_at = upper->shows_real ? upper->opened_at : 0};
    if (lstat(source, &change.status) < 0 || is_over_another_user(&change))
        return false;
    if (is_moved_link(upper, &change))
        replace_by_target(&change);
    mode_t mode = change.status.st_mode;
    if (S_ISCHR(mode) && change.status.st_rdev == 0)
        visit_deleted(visit, path, timespec_usec(change.status.st_ctim));
    change.born_at = birth_of(source, &change.status);
    if (S_ISDIR(mode)) {
        change.kind = CHANGE_FOLDER;
        if ((mode & S_IRWXU) != S_IRWXU)
            chmod(source, S_IRWXU);
        is_covering |= upper->copy->kind != MOUNT_TEMP && is_opaque(source);
        if (is_covering || (upper->inodes != NULL && is_touched(upper, &change)))
            visit_covered(visit, &change);
        if (!visit_entries(visit, &change, is_covering) && !change.holds_taken)
            return false;
    } else if (!S_ISREG(mode) && !S_ISLNK(mode)) {
        return false;
    }
    return (change.holds_taken || is_touched(upper, &change)) && visit->take(&change, visit->data);
}

void changes_visit(const Upper *upper, ChangeTaker take, void *data)
{
    Visit visit = {upper, take, data};
    Change top = {.path = upper->copy->path, .source = upper->upper, .born_at = upper->ready_at};
    if (upper->inodes != NULL && lstat(top.source, &top.status) == 0 && is_touched(upper, &top))
        visit_covered(&visit, &top);
    visit_entries(&visit, &top, false);
}
