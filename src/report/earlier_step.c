#include "report/earlier_step.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "report/cobertura.h"
#include "report/coverage_files.h"
#include "report/event_log.h"
#include "report/report_set.h"

#include <fcntl.h>

typedef struct {
    const RunStarted *run;
    char *earlier_id;
} Search;

/* The runs that divide one selection replace their own reports, since a merge reads those. */
static bool is_whole(const RunStarted *run)
{
    return run->shards == 0 && run->queue == NULL && !run->merges && !run->replays;
}

static void note_earlier_step(const Event *event, void *data)
{
    Search *search = data;
    const RunStarted *earlier = &event->run_started, *run = search->run;
    if (event->kind == EVENT_RUN_STARTED && is_whole(earlier) &&
        g_strcmp0(earlier->ci_run, run->ci_run) == 0 &&
        g_strcmp0(earlier->ci_job, run->ci_job) == 0 &&
        g_strcmp0(earlier->ci_attempt, run->ci_attempt) == 0 &&
        text_matches("^[\\w-]+$", earlier->id))
        text_set(&search->earlier_id, earlier->id);
}

void earlier_step_move(const char *subfolder, const char *path)
{
    g_autofree char *folder = subfolder != NULL ? g_path_get_dirname(subfolder) : NULL;
    const char *inside = folder != NULL && path != NULL ? path_inside(path, folder) : NULL;
    if (inside == NULL || !g_file_test(path, G_FILE_TEST_EXISTS))
        return;
    g_autofree char *to = g_build_filename(subfolder, inside, NULL),
                    *parent = g_path_get_dirname(to);
    if (folder_make(parent, NULL))
        renameat2(AT_FDCWD, path, AT_FDCWD, to, RENAME_NOREPLACE);
}

static void move_coverage(const char *subfolder, const char *cobertura)
{
    if (!cobertura_is_ours(cobertura, NULL))
        return;
    unsigned formats = cobertura_formats(cobertura);
    for (unsigned format = 1; format <= COVERAGE_XML; format <<= 1) {
        g_autofree char *path =
            (formats & format) != 0 ? coverage_file_beside(cobertura, format) : NULL;
        earlier_step_move(subfolder, path);
    }
    earlier_step_move(subfolder, cobertura);
}

char *earlier_step_move_reports(const char *folder, const RunStarted *run)
{
    g_autofree char *log = g_build_filename(folder, REPORT_EVENTS, NULL);
    Search search = {run};
    if (run->ci_run != NULL && is_whole(run))
        event_log_read(log, note_earlier_step, &search, NULL);
    g_autofree char *id = search.earlier_id;
    if (id == NULL)
        return NULL;
    char *subfolder = g_build_filename(folder, id, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_equal(name, REPORT_COVERAGE))
            move_coverage(subfolder, path);
        else if (g_strv_contains(WORDS(REPORT_SUMMARY, REPORT_EVENTS, REPORT_TIMINGS, REPORT_TRX,
                                       REPORT_JUNIT, REPORT_HTML),
                                 name) ||
                 report_subfolder_is_own((ReportLocation){folder, ""}, name))
            earlier_step_move(subfolder, path);
    }
    return subfolder;
}
