/* The files of one result, in a folder of their own among the results' attachments. */
#pragma once
#include "report/results.h"

typedef struct {
    Results *results;
    char *folder;     /* NULL until a file needs it */
    GPtrArray *paths; /* the same; ends in NULL */
} Shelf;

void shelf_clear(Shelf *shelf);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shelf, shelf_clear)

/* A free path for a file of that name, whose folder exists. shelf_add lists it once written. */
char *shelf_place(Shelf *shelf, const char *name, GError **error);
void shelf_add(Shelf *shelf, const char *path);

/* Both, for the file that is open as `fd` and was at `source`. For an `fd` of -1, tells errno. */
bool shelf_copy(Shelf *shelf, int fd, const char *source, GError **error);

/* As TestFinished.attachments wants them. */
const char *const *shelf_list(const Shelf *shelf);
