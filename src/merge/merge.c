#include "merge/merge.h"

#include "base/collections.h"
#include "base/files.h"
#include "import/find_reports.h"
#include "merge/coverage.h"
#include "merge/retries.h"
#include "model/verdict.h"
#include "report/attachments.h"
#include "report/console/console.h"

#include <fcntl.h>
#include <unistd.h>

#define MAX_LOST_NAMED 20

typedef struct {
    const MergeRequest *request;
    ReportFolder *results;
    Console *console;
    Completeness completeness;
    Retries *retries;
    const ReportFile *current;
    GHashTable *first_lanes; /* ReportFile -> how many lanes come before its own */
    GHashTable *minimums;    /* a suite's label -> how many of its tests have to run */
    int64_t usec;            /* of the longest run; each starts at 0 */
    int64_t shared_results;  /* of the shards or workers */
    int64_t lost_files;
} Merge;

static void emit(Merge *merge, const Event *event)
{
    report_folder_on_event(event, merge->results);
    console_on_event(event, merge->console);
}

static void notify(Merge *merge, NoticeLevel level, const char *code, const char *text)
{
    emit(merge, &(Event){EVENT_NOTICE, .notice = {level, code, text}});
}

static int64_t lane_of(const Merge *merge, const ReportFile *report, int64_t lane)
{
    size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(merge->first_lanes, report));
    return lane <= 0 ? 0 : lane + (int64_t)before;
}

static bool copy_file(const ReportFile *report, const char *name, AttachmentFolder *attachments,
                      GError **error)
{
    g_autofree char *beside = g_path_get_dirname(report->path);
    g_autofree char *folder = path_resolve(beside);
    g_autofree char *named = name[0] == '/' ? g_strdup(name) : g_build_filename(folder, name, NULL);
    g_autofree char *path = path_resolve(named);
    if (path_inside(path, folder) == NULL)
        return fail(error, EXIT_USAGE, "it is outside the folder of its report");
    autofd int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    return attachment_folder_copy(attachments, fd, named, error);
}

static void take_result(const Event *event, const ReportFile *report, void *data)
{
    Merge *merge = data;
    Event own = *event;
    TestFinished *result = &own.test_finished;
    g_auto(AttachmentFolder) attachments = {merge->results};
    for (const char *const *name = result->attachments; name != NULL && *name != NULL; name++) {
        g_autoptr(GError) error = NULL;
        if (copy_file(report, *name, &attachments, &error) || merge->lost_files++ >= MAX_LOST_NAMED)
            continue;
        g_autofree char *text = g_strdup_printf("%s attached %s, which was not kept: %s",
                                                result->name, *name, error->message);
        notify(merge, NOTICE_WARNING, "attachment-lost", text);
    }
    own.lane = lane_of(merge, report, event->lane);
    result->attachments = attachment_folder_list(&attachments);
    result->machine =
        result->machine != NULL || report->machine[0] == '\0' ? result->machine : report->machine;
    result->piece = NULL;
    result->piece_size = result->adopted = result->was_held = 0;
    merge->shared_results += report->share.plan != NULL && !(result->outcome == OUTCOME_FAILED &&
                                                             result->failure == FAILURE_ERROR);
    emit(merge, &own);
}

static bool is_new_notice(const Merge *merge, const Notice *notice)
{
    const GPtrArray *known = report_folder_totals(merge->results)->notices;
    for (EACH(NoticeSummary, summary, known))
        if (strcmp(summary->text, notice->text) == 0)
            return false;
    return true;
}

static void take_event(const Event *event, void *data)
{
    Merge *merge = data;
    const ReportFile *report = merge->current;
    bool is_replaced =
        report->queue == NULL && g_hash_table_contains(merge->completeness.replaced, report);
    Event own = *event;
    /* A sample is of a whole machine, which its first lane then stands for. */
    own.lane = lane_of(merge, report,
                       event->kind == EVENT_USAGE_SAMPLED ? MAX(event->lane, 1) : event->lane);
    switch (event->kind) {
    case EVENT_SUITE_FOUND:
        if (report->share.plan != NULL)
            g_hash_table_insert(
                merge->minimums, g_strdup(event->suite_found.label),
                GINT_TO_POINTER(CLAMP(event->suite_found.minimum_tests, 0, INT_MAX)));
        if (totals_suite(report_folder_totals(merge->results), event->suite_found.label) == NULL)
            emit(merge, event);
        break;
    case EVENT_TEST_FINISHED:
        retries_judge(merge->retries, report, event, take_result, merge);
        break;
    case EVENT_NOTICE:
        if (!is_replaced && event->notice.level == NOTICE_WARNING &&
            is_new_notice(merge, &event->notice))
            emit(merge, &own);
        break;
    case EVENT_BATCH_STARTED:
    case EVENT_BATCH_FINISHED:
    case EVENT_SPAN:
    case EVENT_USAGE_SAMPLED:
    case EVENT_SERVER_USED:
    case EVENT_SHARING_FOUND:
        if (!is_replaced)
            emit(merge, &own);
        break;
    default:
        break;
    }
}

static void announce_report(Merge *merge, const ReportFile *report, TestsSelected *selection)
{
    g_autofree char *name = report_file_name(report);
    int64_t lanes = CLAMP(report->lanes, 0, G_MAXUINT16);
    g_hash_table_insert(merge->first_lanes, (ReportFile *)report,
                        GSIZE_TO_POINTER(selection->lanes));
    emit(merge, &(Event){EVENT_SOURCE_MERGED, .source_merged = {report->id, name, report->machine,
                                                                selection->lanes + 1, lanes}});
    selection->lanes += lanes;
    selection->isolated &= report->selection.isolated;
    selection->ports_mapped |= report->selection.ports_mapped;
    if (report->queue != NULL || !g_hash_table_contains(merge->completeness.replaced, report))
        merge->usec = MAX(merge->usec, report->usec);
    if (report->shards == 0 && report->queue == NULL) {
        int64_t selected =
            report->has_selection ? report->selection.selected : tally_total(&report->tally);
        selection->selected += selected;
        selection->discovered += MAX(report->selection.discovered, selected);
        selection->units += report->selection.units;
    }
}

static void announce(Merge *merge, const FoundReports *found)
{
    TestsSelected selection = {.isolated = true};
    const ReportFile *model = merge->completeness.model;
    if (model != NULL)
        selection = (TestsSelected){model->selection.discovered, model->share.tests,
                                    model->share.units, 0, true};
    for (EACH(const ReportFile, report, merge->completeness.taken))
        announce_report(merge, report, &selection);
    emit(merge, &(Event){EVENT_TESTS_SELECTED, .tests_selected = selection});
    for (EACH(const char, warning, found->warnings))
        notify(merge, NOTICE_WARNING, "merge", warning);
    for (EACH(const char, warning, merge->completeness.warnings))
        notify(merge, NOTICE_WARNING, "merge", warning);
}

static UnmetGate unmet_gate(const Merge *merge)
{
    UnmetGate gate = {0};
    const GPtrArray *suites = report_folder_totals(merge->results)->suites;
    for (EACH(const SuiteTotals, suite, suites))
        gate_check_minimum(&gate, suite->label, &suite->tally,
                           GPOINTER_TO_INT(g_hash_table_lookup(merge->minimums, suite->label)),
                           "its configuration");
    return gate;
}

static RunFinished decide(const Merge *merge, char **out_reason)
{
    const ReportFile *model = merge->completeness.model;
    GPtrArray *problems = merge->completeness.problems;
    g_ptr_array_add(problems, NULL);
    g_autofree char *missing =
        problems->len > 1 ? g_strjoinv("\n", (char **)problems->pdata) : NULL;
    g_auto(UnmetGate) gate = unmet_gate(merge);
    VerdictInput input = {
        .results = report_folder_totals(merge->results)->tally,
        .unaccounted = model != NULL ? MAX(model->share.tests - merge->shared_results, 0) : 0,
        .missing = missing,
        .gate = gate,
        .minimum = merge->request->minimum_expected_tests};
    for (EACH(const ReportFile, report, merge->completeness.taken))
        input.minimum = MAX(input.minimum, report->share.minimum_expected_tests);
    return verdict_decide(&input, out_reason);
}

static bool take_reports(Merge *merge, GError **error)
{
    merge->retries = retries_compare(&merge->completeness, merge->request->flaky_passes, error);
    if (merge->retries == NULL)
        return false;
    for (EACH(const ReportFile, report, merge->completeness.taken))
        if (!report_file_read(merge->current = report, take_event, merge, error))
            return false;
    retries_finish(merge->retries, take_result, merge);
    return true;
}

static ExitCode write_merge(Merge *merge, const FoundReports *found)
{
    for (EACH(const char, path, found->absent))
        g_ptr_array_add(merge->completeness.problems, g_strconcat(path, " does not exist", NULL));
    if (found->reports->len == 0)
        g_ptr_array_add(merge->completeness.problems,
                        g_strdup("no report was found: no TRX, JUnit XML or events.jsonl"));
    g_autoptr(Coverage) coverage = merge_coverage(&merge->completeness);
    announce(merge, found);
    if (coverage != NULL)
        emit(merge,
             &(Event){EVENT_COVERAGE_WRITTEN,
                      .coverage_written = report_folder_write_coverage(merge->results, coverage)});

    g_autoptr(GError) problem = NULL;
    g_autofree char *reason = NULL;
    Event event = {EVENT_RUN_FINISHED, merge->usec};
    event.run_finished =
        take_reports(merge, &problem)
            ? decide(merge, &reason)
            : (RunFinished){VERDICT_ERROR, error_exit_code(problem), problem->message};
    for (EACH(const ReportFile, report, merge->completeness.taken)) {
        event.run_finished.crowded |= report->is_crowded;
        event.run_finished.outside_cpu_percent =
            MAX(event.run_finished.outside_cpu_percent, report->outside_cpu_percent);
    }
    report_folder_on_event(&event, merge->results);
    g_autoptr(GError) unwritten = NULL;
    if (!report_folder_finish(merge->results, &unwritten))
        event.run_finished = (RunFinished){VERDICT_ERROR, EXIT_SETUP, unwritten->message};
    console_on_event(&event, merge->console);
    return (ExitCode)event.run_finished.exit_code;
}

void merge_retract(const char *const *paths, const char *folder)
{
    for (; *paths != NULL; paths++) {
        g_autofree char *resolved = path_resolve(*paths);
        if (report_folder_would_replace(folder, resolved))
            return;
    }
    g_autofree char *id = run_id_new();
    RunStarted started = {id, g_get_real_time(), g_get_host_name(), "", .merges = true};
    g_autoptr(ReportFolder) results =
        report_folder_is_merged(folder) ? report_folder_open(folder, &started, NULL) : NULL;
    if (results != NULL)
        report_folder_on_event(&(Event){EVENT_RUN_STARTED, .run_started = started}, results);
}

static ReportFolder *open_beside(const FoundReports *found, const char *folder, RunStarted *started,
                                 GError **error)
{
    if (!found_reports_lie_in(found, folder))
        return report_folder_open(folder, started, error);
    g_autofree char *below = g_build_filename(folder, "merged", NULL);
    return open_beside(found, below, started, error);
}

static bool name_reports(ReportFolder *results, const Outputs *outputs, const FoundReports *found,
                         GError **error)
{
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++) {
        if (outputs->names[kind] == NULL)
            continue;
        g_autofree char *named =
            g_canonicalize_filename(outputs->names[kind], report_folder_path(results));
        g_autofree char *path = path_resolve(named);
        if (found_reports_have_file(found, path))
            return fail(error, EXIT_USAGE,
                        "%s is an input of the merge; give its report another name", named);
    }
    return report_folder_rename(results, outputs, error);
}

ExitCode merge_reports(const MergeRequest *request, GError **error)
{
    g_autofree char *id = run_id_new();
    RunStarted started = {id, g_get_real_time(), g_get_host_name(), "", .merges = true};
    g_auto(FoundReports) found = {0};
    if (!find_reports(request->paths, request->results_folder, &found, error)) {
        merge_retract(request->paths, request->results_folder);
        return EXIT_USAGE;
    }
    for (size_t i = found.reports->len; i-- > 0;) {
        const ReportFile *report = found.reports->pdata[i];
        started.started_at = report->started_at > 0 ? report->started_at : started.started_at;
        started.ci_run = started.ci_run != NULL ? started.ci_run : report->ci_run;
    }
    g_autoptr(ReportFolder) results = open_beside(&found, request->results_folder, &started, error);
    if (results == NULL)
        return EXIT_SETUP;
    if (!name_reports(results, &request->outputs, &found, error))
        return error_exit_code(*error);
    g_autoptr(Console) console = console_new(STDOUT_FILENO, &request->outputs);
    console_keep_in(console, results);
    g_autoptr(GHashTable) first_lanes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) minimums = table_by_text(NULL);
    Merge merge = {request, results, console, .first_lanes = first_lanes, .minimums = minimums};
    started.results_folder = report_folder_path(results);
    emit(&merge, &(Event){EVENT_RUN_STARTED, .run_started = started});
    g_autofree char *asked = path_resolve(request->results_folder);
    if (strcmp(asked, started.results_folder) != 0)
        notify(
            &merge, NOTICE_INFO, "results-moved",
            "the results folder is in use or holds an input, so the merge goes into a subfolder");

    completeness_check(&merge.completeness, found.reports, request->expected);
    ExitCode code = write_merge(&merge, &found);
    g_clear_pointer(&merge.retries, retries_free);
    completeness_clear(&merge.completeness);
    return code;
}
