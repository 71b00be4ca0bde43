#include "lane/calls/bulk.h"

#include "base/files.h"
#include "base/text.h"
#include "lane/calls/written_names.h"

#include <string.h>

#define WINDOW_USEC G_TIME_SPAN_SECOND

enum {
    LEAST_FILES = 200
};

static struct {
    int process, files;
    int64_t since;
    char *folder; /* that holds those files */
    char *asked;  /* the last that it has asked for */
} latest;

static void count_file(int process, const char *path)
{
    int64_t now = g_get_monotonic_time();
    if (latest.files == 0 || process != latest.process || now - latest.since > WINDOW_USEC) {
        g_free(latest.folder);
        latest.folder = g_path_get_dirname(path);
        latest.process = process;
        latest.files = 0;
        latest.since = now;
    }
    for (latest.files++; path_inside(path, latest.folder) == NULL;) {
        char *slash = strrchr(latest.folder, '/');
        slash[slash == latest.folder] = '\0';
    }
}

bool bulk_claim(Call *call, ClaimKind kind, const char *path)
{
    if ((latest.asked != NULL && path_inside(path, latest.asked) != NULL &&
         claim_is_remembered(call_process(call), CLAIM_BULK, latest.asked)) ||
        call_is_allowed(call, kind, path))
        return true;
    if (kind == CLAIM_READ)
        return call_is_allowed(call, CLAIM_FILE, path) || call_claim(call, kind, path);
    if (kind == CLAIM_FILE || kind == CLAIM_FOLDER)
        written_names_add(path);
    count_file(call_process(call), path);
    if (latest.files >= LEAST_FILES) {
        latest.files = 0;
        text_set(&latest.asked, latest.folder);
        if (!call_claim(call, CLAIM_BULK, latest.asked))
            return false;
    }
    return call_claim(call, kind, path);
}
