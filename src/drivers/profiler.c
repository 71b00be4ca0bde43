#include "drivers/profiler.h"

#include "base/collections.h"
#include "base/text.h"
#include "model/input_log.h"

#include <unistd.h>

#define ENABLES "CORECLR_ENABLE_NOTIFICATION_PROFILERS"
#define PROFILERS "CORECLR_NOTIFICATION_PROFILERS"
#define CLASS_ID "{6C616E65-7300-4A66-8665-637465640001}"

extern const char lanes_profiler_so[];
extern const size_t lanes_profiler_so_size;

void profiler_add_variables(GStrvBuilder *variables, const Lane *lane, const Given *given)
{
    g_autofree char *path = g_build_filename(lane_exchange_folder(lane), "lanes.profiler.so", NULL);
    if (access(path, F_OK) != 0 &&
        !g_file_set_contents_full(path, lanes_profiler_so, (gssize)lanes_profiler_so_size,
                                  G_FILE_SET_CONTENTS_CONSISTENT, 0700, NULL))
        return;
    const char *theirs = g_strcmp0(given_variable(given, ENABLES), "1") == 0
                             ? given_variable(given, PROFILERS)
                             : NULL;
    g_strv_builder_add(variables, ENABLES "=1");
    /* The runtime drops an entry that no semicolon ends. */
    strv_add_printf(variables, PROFILERS "=%s=" CLASS_ID ";%s", path, theirs != NULL ? theirs : "");
    strv_add_printf(variables, INPUT_LOG_VARIABLE "=%s/" INPUT_LOG_FOLDER,
                    lane_exchange_folder(lane));
}
