#include "lane/files/folder_copy.h"

#include "base/files.h"

#include <ftw.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_BYTES = 512 << 20,
    MAX_OPEN_FOLDERS = 16,
};

char *folder_copy_suffix(const char *scratch)
{
    g_autofree char *all_lanes = g_path_get_dirname(scratch);
    g_autofree char *run = g_path_get_basename(all_lanes), *lane = g_path_get_basename(scratch);
    return g_strconcat(".", run, "-", lane, NULL);
}

const char *folder_copy_find(const char *path, const char *suffix)
{
    const char *at = strstr(path, suffix);
    return at != NULL && strchr("/", at[strlen(suffix)]) != NULL ? at : NULL;
}

static off_t room;

static int take_room(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return type == FTW_DNR || type == FTW_NS || (room -= status->st_size) < 0;
}

bool folder_copy_is_possible(const char *folder)
{
    g_autofree char *above = g_path_get_dirname(folder);
    room = MAX_BYTES;
    return access(above, W_OK) == 0 && nftw(folder, take_room, MAX_OPEN_FOLDERS, FTW_PHYS) == 0;
}
