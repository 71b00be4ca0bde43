#include "watch/tree.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/hash.h"
#include "watch/names.h"

#include <errno.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not IN_MODIFY: a file that is still open is half written, or else a log or a database. */
#define EVENTS                                                                                     \
    (IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_ONLYDIR | IN_DONT_FOLLOW)

enum {
    /* Without a hash, a file's size and time stand for its contents. */
    MAX_HASHED_BYTES = 16 << 20,
    /* These keep the start quick. */
    MAX_FIRST_HASHED_BYTES = 256 << 10,
    FIRST_HASH_BUDGET_BYTES = 32 << 20,
    READ_SIZE = 65536,
};

typedef struct {
    mode_t mode;
    ino_t inode;
    int64_t size, written_at;
    bool has_hash;
    uint64_t hash;
    int watch;          /* of a folder; else -1 */
    const char *origin; /* interned */
    unsigned look;      /* the last that found it */
} Entry;

struct Tree {
    int fd;
    GHashTable *roots;   /* path -> RootKind */
    GTree *entries;      /* path -> Entry; sorted, so that those below a folder are together */
    GHashTable *folders; /* watch -> path */
    GHashTable *dirty;   /* paths to look at */
    unsigned looks;
    int64_t hash_budget;
};

typedef struct {
    Tree *tree;
    GArray *changes; /* NULL for the first look at a root */
    GError *error;
} Look;

static int compare_paths(const void *left, const void *right, void *unused)
{
    return strcmp(left, right);
}

Tree *tree_new(GError **error)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd < 0 && errno == EMFILE)
        return fail_null(error, EXIT_SETUP,
                         "cannot watch files: too many programs of this user do. Close some, or "
                         "run `sudo sysctl fs.inotify.max_user_instances=1024`");
    if (fd < 0)
        return fail_errno_null(error, EXIT_SETUP, "cannot watch files");
    return NEW(Tree, fd, table_by_text(NULL), g_tree_new_full(compare_paths, NULL, g_free, g_free),
               g_hash_table_new_full(NULL, NULL, NULL, g_free), table_by_text(NULL),
               .hash_budget = FIRST_HASH_BUDGET_BYTES);
}

void tree_free(Tree *tree)
{
    close(tree->fd);
    g_hash_table_unref(tree->roots);
    g_tree_unref(tree->entries);
    g_hash_table_unref(tree->folders);
    g_hash_table_unref(tree->dirty);
    g_free(tree);
}

int tree_fd(const Tree *tree)
{
    return tree->fd;
}

static RootKind kind_at(const Tree *tree, const char *path)
{
    g_autofree char *above = g_strdup(path);
    void *kind = NULL;
    for (char *slash; !g_hash_table_lookup_extended(tree->roots, above, NULL, &kind) &&
                      (slash = strrchr(above, '/')) != NULL;)
        *slash = '\0';
    return GPOINTER_TO_INT(kind);
}

bool tree_covers(const Tree *tree, const char *path)
{
    return kind_at(tree, path) != ROOT_IGNORED;
}

static bool is_output_folder(const char *path, const char *name)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);
    for (const char *file; listing != NULL && (file = g_dir_read_name(listing)) != NULL;)
        if (name_makes_output(file, name))
            return true;
    return false;
}

static bool is_wanted(const Tree *tree, const char *path, bool is_folder)
{
    RootKind kind = kind_at(tree, path);
    if (kind == ROOT_IGNORED || g_hash_table_contains(tree->roots, path))
        return kind != ROOT_IGNORED;
    const char *name = strrchr(path, '/') + 1;
    if (!is_folder)
        return kind == ROOT_BINARIES ? path_is_code(path) : !name_is_noise(name);
    FolderRole role = name_folder_role(name);
    return role == FOLDER_WATCHED || (role == FOLDER_OF_BUILD && !is_output_folder(path, name));
}

/* A folder that has moved keeps its watch, which may have its new path by now. */
static void unwatch(Tree *tree, const char *path, int watch)
{
    if (g_strcmp0(g_hash_table_lookup(tree->folders, GINT_TO_POINTER(watch)), path) != 0)
        return;
    inotify_rm_watch(tree->fd, watch);
    g_hash_table_remove(tree->folders, GINT_TO_POINTER(watch));
}

static void add_change(const Look *look, const char *path, const Entry *entry)
{
    TreeChange change = {g_strdup(path), entry->origin};
    g_array_append_val(look->changes, change);
}

static void forget(Look *look, const char *path)
{
    Tree *tree = look->tree;
    const Entry *entry = g_tree_lookup(tree->entries, path);
    if (entry == NULL)
        return;
    if (S_ISDIR(entry->mode))
        unwatch(tree, path, entry->watch);
    else if (look->changes != NULL && is_wanted(tree, path, false))
        add_change(look, path, entry);
    g_tree_remove(tree->entries, path);
}

static void forget_gone_below(Look *look, const char *folder)
{
    g_autofree char *prefix = g_strconcat(folder, "/", NULL);
    g_autoptr(GPtrArray) gone = g_ptr_array_new_with_free_func(g_free);
    for (GTreeNode *node = g_tree_lower_bound(look->tree->entries, prefix);
         node != NULL && g_str_has_prefix(g_tree_node_key(node), prefix);
         node = g_tree_node_next(node))
        if (((Entry *)g_tree_node_value(node))->look != look->tree->looks &&
            lstat(g_tree_node_key(node), &(struct stat){0}) != 0)
            g_ptr_array_add(gone, g_strdup(g_tree_node_key(node)));
    for (EACH(const char, path, gone))
        forget(look, path);
}

static const char *origin_of_new(const Look *look, const char *path)
{
    if (look->changes == NULL)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    const Entry *above = g_tree_lookup(look->tree->entries, folder);
    return above != NULL && above->origin != NULL ? above->origin : g_intern_string(folder);
}

static bool is_worth_hashing(Look *look, const struct stat *status)
{
    if (!S_ISREG(status->st_mode) || status->st_size > MAX_HASHED_BYTES)
        return false;
    return look->changes != NULL || (status->st_size <= MAX_FIRST_HASHED_BYTES &&
                                     (look->tree->hash_budget -= status->st_size) >= 0);
}

static bool has_stamp(const Entry *entry, const struct stat *status)
{
    return entry->mode == status->st_mode && entry->size == status->st_size &&
           entry->written_at == timespec_usec(status->st_mtim) && entry->inode == status->st_ino;
}

static void look_at_file(Look *look, const char *path, Entry *entry, const struct stat *status)
{
    uint64_t hash = 0;
    bool has_hash = is_worth_hashing(look, status) && hash_file(path, &hash);
    bool is_same = has_hash && entry->has_hash
                       ? hash == entry->hash && entry->mode == status->st_mode
                       : has_stamp(entry, status);
    entry->has_hash = has_hash;
    entry->hash = hash;
    if (!is_same && look->changes != NULL)
        add_change(look, path, entry);
}

static void look_at(Look *look, const char *path);

/* The watch comes first, so that what the listing misses is an event. */
static void look_at_folder(Look *look, const char *path, Entry *entry)
{
    Tree *tree = look->tree;
    int watch = inotify_add_watch(tree->fd, path, EVENTS);
    if (watch < 0 && errno == ENOSPC && look->error == NULL) {
        g_autofree char *shown = path_for_display(path);
        fail(&look->error, EXIT_SETUP,
             "cannot watch %s: this user's limit on watched folders is reached. Raise it with "
             "`sudo sysctl fs.inotify.max_user_watches=524288`",
             shown);
    }
    if (watch != entry->watch)
        unwatch(tree, path, entry->watch);
    entry->watch = watch;
    if (watch < 0)
        return;
    g_hash_table_insert(tree->folders, GINT_TO_POINTER(watch), g_strdup(path));
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        look_at(look, inner);
    }
}

static void look_at(Look *look, const char *path)
{
    Tree *tree = look->tree;
    Entry *entry = g_tree_lookup(tree->entries, path);
    /* The first look at a root must not swallow a change to what another root has. */
    if (look->error != NULL ||
        (entry != NULL && (entry->look == tree->looks || look->changes == NULL)))
        return;
    struct stat status;
    bool is_kept =
        lstat(path, &status) == 0 &&
        (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) &&
        is_wanted(tree, path, S_ISDIR(status.st_mode));
    if (entry != NULL && (!is_kept || S_ISDIR(entry->mode) != S_ISDIR(status.st_mode))) {
        forget(look, path);
        entry = NULL;
    }
    if (!is_kept)
        return;
    if (entry == NULL) {
        entry = NEW(Entry, .watch = -1, .origin = origin_of_new(look, path));
        g_tree_insert(tree->entries, g_strdup(path), entry);
    }
    entry->look = tree->looks;
    if (S_ISDIR(status.st_mode))
        look_at_folder(look, path, entry);
    else
        look_at_file(look, path, entry, &status);
    entry->mode = status.st_mode;
    entry->inode = status.st_ino;
    entry->size = status.st_size;
    entry->written_at = timespec_usec(status.st_mtim);
}

static bool finish_look(Look *look, GError **error)
{
    if (look->error == NULL)
        return true;
    g_propagate_error(error, look->error);
    return false;
}

bool tree_add_root(Tree *tree, const char *path, RootKind kind, GError **error)
{
    g_hash_table_insert(tree->roots, g_strdup(path), GINT_TO_POINTER(kind));
    Look look = {tree};
    tree->looks++;
    look_at(&look, path);
    return finish_look(&look, error);
}

static bool note_event(Tree *tree, const struct inotify_event *event)
{
    if ((event->mask & IN_Q_OVERFLOW) != 0) {
        TABLE_FOREACH_KEY(tree->roots, root)
            g_hash_table_add(tree->dirty, g_strdup(root));
        return true;
    }
    const char *folder = g_hash_table_lookup(tree->folders, GINT_TO_POINTER(event->wd));
    bool has_ended = (event->mask & IN_IGNORED) != 0, is_folder = (event->mask & IN_ISDIR) != 0;
    if (folder == NULL || (is_folder && (event->mask & IN_ATTRIB) != 0))
        return false;
    g_autofree char *path = g_build_filename(folder, event->len > 0 ? event->name : NULL, NULL);
    if (has_ended)
        g_hash_table_remove(tree->folders, GINT_TO_POINTER(event->wd));
    if (!is_wanted(tree, path, is_folder || has_ended))
        return false;
    g_hash_table_add(tree->dirty, g_steal_pointer(&path));
    return true;
}

bool tree_read(Tree *tree)
{
    _Alignas(struct inotify_event) char bytes[READ_SIZE];
    bool has_news = false;
    for (ssize_t length; (length = read(tree->fd, bytes, sizeof bytes)) > 0;) {
        for (const char *at = bytes; at < bytes + length;) {
            const struct inotify_event *event = (const void *)at;
            has_news |= note_event(tree, event);
            at += sizeof *event + event->len;
        }
    }
    return has_news;
}

bool tree_poll_roots(Tree *tree)
{
    bool has_news = false;
    TABLE_FOREACH(tree->roots, path, kind) {
        const Entry *entry = g_tree_lookup(tree->entries, path);
        struct stat status;
        bool exists = lstat(path, &status) == 0;
        bool is_same = !exists || entry == NULL ? exists == (entry != NULL)
                       : S_ISDIR(entry->mode)   ? entry->inode == status.st_ino
                                                : has_stamp(entry, &status);
        if (!is_same && GPOINTER_TO_INT(kind) != ROOT_IGNORED)
            has_news |= g_hash_table_add(tree->dirty, g_strdup(path));
    }
    return has_news;
}

static void change_clear(void *change)
{
    g_free(((TreeChange *)change)->path);
}

GArray *tree_take_changes(Tree *tree, GError **error)
{
    Look look = {tree, array_new(sizeof(TreeChange), change_clear)};
    tree->looks++;
    /* A folder comes before what is in it, which takes its origin. */
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(tree->dirty), (GCompareFunc)strcmp);
    for (const GList *link = paths; link != NULL; link = link->next) {
        look_at(&look, link->data);
        forget_gone_below(&look, link->data);
    }
    g_hash_table_remove_all(tree->dirty);
    finish_look(&look, error);
    return look.changes;
}
