#include "lane/removals.h"

#include "base/files.h"

#include <errno.h>
#include <unistd.h>

#define LINK_PREFIX "remove-at-end-"

static char *link_for(const char *scratch, const char *folder)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, folder, -1);
    return g_strconcat(scratch, "/" LINK_PREFIX, digest, NULL);
}

bool removals_add(const char *scratch, const char *folder)
{
    g_autofree char *link = link_for(scratch, folder);
    return symlink(folder, link) == 0 || errno == EEXIST;
}

void removals_forget(const char *scratch, const char *folder)
{
    g_autofree char *link = link_for(scratch, folder);
    unlink(link);
}

void removals_carry_out(const char *scratch)
{
    g_autoptr(GDir) listing = scratch != NULL ? g_dir_open(scratch, 0, NULL) : NULL;
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *link = g_build_filename(scratch, name, NULL);
        g_autofree char *folder =
            g_str_has_prefix(name, LINK_PREFIX) ? g_file_read_link(link, NULL) : NULL;
        tree_remove(folder);
    }
}
