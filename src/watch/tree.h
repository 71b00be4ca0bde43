/* Which files have changed below some folders. inotify only says where to look: a change is a
 * difference from what was there at the last look. Paths are absolute, and have no links. */
#pragma once
#include "base/error.h"

/* The deepest root above a path decides. */
typedef enum {
    ROOT_IGNORED,
    ROOT_SOURCES,  /* a file; or all in a folder but what watch/names.h leaves out */
    ROOT_BINARIES, /* in a folder, the files that .NET loads */
} RootKind;

typedef struct Tree Tree;

Tree *tree_new(GError **error);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

/* What is there now is no change. The path need not exist. Fails at a limit of inotify. */
bool tree_add_root(Tree *tree, const char *path, RootKind kind, GError **error);

/* Whether the path is below a root that is not ignored. */
bool tree_covers(const Tree *tree, const char *path);

/* Becomes readable when tree_read has work. */
int tree_fd(const Tree *tree);

/* Both return whether there is something new to look at. The second is for the roots themselves,
 * which may lie in folders that are not watched. */
bool tree_read(Tree *tree);
bool tree_poll_roots(Tree *tree);

/* A file that has changed, come or gone. */
typedef struct {
    char *path;
    const char *origin; /* as in watch/judge.h */
} TreeChange;

/* Looks, and returns the TreeChanges. At a limit of inotify it also sets `error`. */
GArray *tree_take_changes(Tree *tree, GError **error);
