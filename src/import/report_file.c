#include "import/report_file.h"

#include "base/collections.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"

#include <inttypes.h>

static void add_start(ReportFile *report, const RunStarted *started)
{
    if (report->id != NULL)
        return;
    report->id = g_strdup(started->id);
    report->machine = g_strdup(started->machine);
    report->started_at = started->started_at;
    report->shard = started->shard;
    report->shards = started->shards;
    report->is_merge = started->merges;
    report->is_replay = started->replays;
    report->queue = g_strdup(started->queue);
    report->ci_run = g_strdup(started->ci_run);
    report->ci_job = g_strdup(started->ci_job);
    report->ci_attempt = g_strdup(started->ci_attempt);
}

static void add_result(ReportFile *report, const TestFinished *result)
{
    tally_add(&report->tally, result);
    if (result->piece == NULL)
        return;
    PieceCount *count = g_hash_table_lookup(report->pieces, result->piece);
    if (count == NULL)
        g_hash_table_insert(report->pieces, g_strdup(result->piece), count = g_new0(PieceCount, 1));
    *count = (PieceCount){count->seen + 1, result->piece_size, result->adopted};
}

static void add_event(const Event *event, void *data)
{
    ReportFile *report = data;
    report->usec = MAX(report->usec, event->usec);
    report->lanes = MAX(report->lanes, event->lane);
    if (event->kind == EVENT_RUN_STARTED) {
        add_start(report, &event->run_started);
    } else if (event->kind == EVENT_TEST_FINISHED) {
        add_result(report, &event->test_finished);
    } else if (event->kind == EVENT_TESTS_SELECTED) {
        report->has_selection = true;
        report->selection = event->tests_selected;
        report->lanes = MAX(report->lanes, report->selection.is_auto ? 0 : report->selection.lanes);
    } else if (event->kind == EVENT_SHARE_PLANNED && report->share.plan == NULL) {
        report->share = event->share_planned;
        report->share.selection = g_strdup(report->share.selection);
        report->share.binaries = g_strdup(report->share.binaries);
        report->share.plan = g_strdup(report->share.plan);
        report->share.inputs = g_strdup(report->share.inputs);
    } else if (event->kind == EVENT_QUEUE_DRAINED) {
        for (const char *const *worker = event->queue_drained.workers; *worker != NULL; worker++)
            g_ptr_array_add(report->workers, g_strdup(*worker));
        report->queue_pieces = event->queue_drained.pieces;
    } else if (event->kind == EVENT_SOURCE_MERGED) {
        g_ptr_array_add(report->parts, g_strdup(event->source_merged.id));
    } else if (event->kind == EVENT_COVERAGE_WRITTEN && report->coverage_file == NULL) {
        report->coverage_file = g_strdup(event->coverage_written.file);
        report->covers_at_least = event->coverage_written.at_least;
    } else if (event->kind == EVENT_RUN_FINISHED && !report->is_finished) {
        report->is_finished = true;
        report->verdict = event->run_finished.verdict;
        report->exit_code = event->run_finished.exit_code;
        report->reason = g_strdup(event->run_finished.reason);
        report->results = event->run_finished.results;
        report->outside_cpu_percent = event->run_finished.outside_cpu_percent;
        report->is_crowded = event->run_finished.crowded;
    }
}

/* A shard's file may be cut off before it says what it is, but its name still does. */
static bool is_named_as_shard(ReportFile *report)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "/(?:results|junit|events)-(\\d{1,4})of(\\d{1,4})\\.\\w+$", report->path, G_REGEX_RAW, 0);
    if (report->id != NULL || g_strv_length(parts) < 3 ||
        !g_file_test(report->path, G_FILE_TEST_IS_REGULAR))
        return false;
    report->shard = g_ascii_strtoll(parts[1], NULL, 10);
    report->shards = g_ascii_strtoll(parts[2], NULL, 10);
    return report->is_anonymous = true;
}

ReportFile *report_file_scan(const char *path, bool *out_is_other_xml, GError **error)
{
    g_autoptr(ReportFile) report =
        NEW(ReportFile, g_canonicalize_filename(path, NULL),
            .workers = g_ptr_array_new_with_free_func(g_free),
            .parts = g_ptr_array_new_with_free_func(g_free), .pieces = table_by_text(g_free));
    report->shown = path_for_display(report->path);
    ReadRequest request = {path, add_event, report, .is_brief = true};
    g_autoptr(GError) problem = NULL;
    read_report(&request, &problem);
    if (out_is_other_xml != NULL)
        *out_is_other_xml = request.is_other_xml;
    if (problem != NULL && !is_named_as_shard(report) &&
        error_exit_code(problem) != EXIT_INCOMPLETE) {
        g_propagate_prefixed_error(error, g_steal_pointer(&problem), "%s: ", report->shown);
        return NULL;
    }
    report->format = request.format;
    report->damage = problem != NULL ? g_strdup(problem->message) : NULL;
    if (report->id == NULL) {
        report->id = g_strdup(report->path);
        report->machine = g_strdup("");
    } else if (request.is_foreign) {
        g_free(report->id);
        uint64_t hash = 0;
        hash_file(path, &hash);
        report->id = hash_spelled(hash);
    }
    return g_steal_pointer(&report);
}

void report_file_free(ReportFile *report)
{
    if (report == NULL)
        return;
    const char *texts[] = {report->path,       report->shown,           report->id,
                           report->machine,    report->queue,           report->ci_run,
                           report->ci_job,     report->ci_attempt,      report->reason,
                           report->damage,     report->share.selection, report->share.binaries,
                           report->share.plan, report->share.inputs,    report->coverage_file};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free((char *)texts[i]);
    g_ptr_array_unref(report->workers);
    g_ptr_array_unref(report->parts);
    g_hash_table_unref(report->pieces);
    g_free(report);
}

bool report_file_read(const ReportFile *report, EventSink sink, void *data, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (read_report(&(ReadRequest){report->path, sink, data}, &problem) ||
        (report->damage != NULL && error_exit_code(problem) != EXIT_SETUP))
        return true;
    g_propagate_prefixed_error(error, g_steal_pointer(&problem), "%s: ", report->shown);
    return false;
}

char *report_file_name(const ReportFile *report)
{
    if (report->shards > 0)
        return g_strdup_printf("shard %" PRId64 "/%" PRId64 " (%s)", report->shard, report->shards,
                               report->shown);
    if (report->queue != NULL)
        return g_strdup_printf("worker %s on %s (%s)", report->id, report->machine, report->shown);
    return g_strdup(report->shown);
}

char *report_file_why_incomplete(const ReportFile *report)
{
    if (report->damage != NULL)
        return g_strdup(report->damage);
    if (!report->is_finished)
        return g_strdup(
            "it has no end: its run was killed or is still going, or the file is cut short");
    int64_t held = tally_total(&report->tally);
    if (held < report->results)
        return g_strdup_printf("it holds only %" PRId64 " of its %" PRId64 " results", held,
                               report->results);
    if (report->verdict == VERDICT_PASSED ||
        (report->verdict == VERDICT_FAILED && report->tally.failed > 0))
        return NULL;
    if (report->verdict == VERDICT_INCOMPLETE && report->reason != NULL)
        return g_strdup(report->reason);
    return g_strconcat("its verdict is ", verdict_names[report->verdict],
                       report->reason != NULL ? ": " : NULL, report->reason, NULL);
}
