#include "lane/ports/unix_names.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/calls/lane_path.h"
#include "lane/calls/written_names.h"

#include <errno.h>

static GHashTable *bound;

/* An abstract name starts with "@", and a path is absolute and has no links. */
static char *full_name(const Call *call, const TrappedConnect *asked)
{
    g_autofree char *name = connect_trap_name(asked);
    if (connect_trap_is_abstract(asked))
        return g_steal_pointer(&name);
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", call->trapped.thread);
    g_autofree char *folder = name[0] == '/' ? NULL : g_file_read_link(link, NULL);
    g_autofree char *path = g_build_filename(folder != NULL ? folder : "/", name, NULL);
    return path_resolve(path);
}

int unix_names_bind(Call *call, const TrappedConnect *asked)
{
    g_autofree char *name = full_name(call, asked);
    if (lane_path_is_own(name))
        return CALL_PROCEED;
    if (name[0] == '/')
        written_names_add(name);
    if (!call_claim(call, name[0] == '/' ? CLAIM_FILE : CLAIM_SERVER, name))
        return CALL_HELD;
    bound = bound != NULL ? bound : table_by_text(NULL);
    g_hash_table_add(bound, g_steal_pointer(&name));
    return CALL_PROCEED;
}

/* Nothing but this table tells whether an abstract name is in use. */
static bool is_served(const Call *call, const char *name)
{
    return name[0] == '/' ? g_file_test(name, G_FILE_TEST_EXISTS)
                          : connect_trap_sees_name(&call->trapped, name);
}

int unix_names_connect(Call *call, const TrappedConnect *asked, const OutboundConfig *config)
{
    g_autofree char *name = full_name(call, asked);
    if (lane_path_is_own(name) || (bound != NULL && g_hash_table_contains(bound, name)))
        return CALL_PROCEED;
    if (outbound_is_reserved_name(config, name))
        return ECONNREFUSED;
    return !is_served(call, name) || call_claim(call, CLAIM_SERVER, name) ? CALL_PROCEED
                                                                          : CALL_HELD;
}
