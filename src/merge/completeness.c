#include "merge/completeness.h"

#include "base/collections.h"

#include <inttypes.h>

#define MAX_NAMED 20

G_GNUC_PRINTF(2, 3)
static void add_text(GPtrArray *texts, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(texts, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void add_problem(Completeness *completeness, const ReportFile *report, const char *text)
{
    g_autofree char *name = report_file_name(report);
    add_text(completeness->problems, "%s: %s", name, text);
}

static bool is_part(const ReportFile *report)
{
    return report->shards > 0 || report->queue != NULL;
}

/* Jobs that see none of CI's variables, as in a container, cannot be told stale by them. */
static bool is_stale(const ReportFile *report, ExpectedRun expected)
{
    if (expected.key == NULL || report->is_anonymous ||
        (report->ci_run == NULL && !is_part(report)) ||
        g_strcmp0(report->ci_run, expected.key) == 0)
        return false;
    size_t provider = strcspn(expected.key, ":") + 1;
    return expected.is_given ||
           (report->ci_run != NULL && strncmp(report->ci_run, expected.key, provider) == 0);
}

static const char *run_name(const char *key)
{
    return key != NULL ? key : "none";
}

/* How it differs from the model, or NULL. */
static char *difference(const ReportFile *report, const ReportFile *model)
{
    const SharePlanned *own = &report->share, *wanted = &model->share;
    bool are_named = !report->is_anonymous && !model->is_anonymous;
    if (are_named && g_strcmp0(report->ci_run, model->ci_run) != 0)
        return g_strdup_printf("it is from another CI run (%s, not %s)", run_name(report->ci_run),
                               run_name(model->ci_run));
    if (are_named && g_strcmp0(report->ci_job, model->ci_job) != 0)
        return g_strdup_printf(
            "it is from another job (%s, not %s); merge each job's reports by themselves, and then "
            "merge the merges. Jobs that divide one run between them need one --run-key",
            run_name(report->ci_job), run_name(model->ci_job));
    if (report->shards != model->shards)
        return g_strdup("it is from another plan, which divides the tests in another way");
    if (own->plan == NULL || wanted->plan == NULL)
        return NULL;
    if (strcmp(own->binaries, wanted->binaries) != 0)
        return g_strdup("it ran other binaries; build once, and give every job that build");
    if (strcmp(own->selection, wanted->selection) != 0)
        return g_strdup("it is from another plan, with another selection; give every job the same "
                        "targets, --filter and --split");
    if (g_strcmp0(own->inputs, wanted->inputs) != 0)
        return g_strdup("its tests were given other variables or settings; give every job the same "
                        "-e, -p:, runsettings, `--` and lanes.ini, or merge each kind by itself");
    if (strcmp(own->plan, wanted->plan) != 0)
        return g_strdup("it is from another plan; give every job the same --durations file");
    return NULL;
}

/* The planned one that most agree with, and among those the newest. */
static const ReportFile *find_model(const GPtrArray *parts)
{
    const ReportFile *best = NULL;
    size_t most = 0;
    for (EACH(const ReportFile, candidate, parts)) {
        size_t votes = 0;
        for (size_t k = 0; candidate->share.plan != NULL && k < parts->len; k++) {
            g_autofree char *text = difference(parts->pdata[k], candidate);
            votes += text == NULL;
        }
        best = votes >= most ? candidate : best;
        most = MAX(most, votes);
        if (votes == parts->len)
            break;
    }
    return best;
}

/* The newest attempt that is whole, or else the newest. */
static const ReportFile *best_attempt(const GPtrArray *parts, int64_t shard)
{
    const ReportFile *best = NULL;
    bool is_best_whole = false;
    for (EACH(const ReportFile, attempt, parts)) {
        if (attempt->shard != shard)
            continue;
        g_autofree char *why_incomplete = report_file_why_incomplete(attempt);
        if (why_incomplete == NULL || !is_best_whole)
            best = attempt;
        is_best_whole |= why_incomplete == NULL;
    }
    return best;
}

static void check_whole(Completeness *completeness, const ReportFile *report)
{
    g_autofree char *why_incomplete = report_file_why_incomplete(report);
    if (why_incomplete != NULL)
        add_problem(completeness, report, why_incomplete);
}

/* Where CI's variables do not tell the legs of a matrix apart, two of them in one attempt do. */
static void check_for_duplicate(Completeness *completeness, const GPtrArray *parts, size_t index)
{
    const ReportFile *report = parts->pdata[index];
    for (size_t i = index + 1; report->ci_attempt != NULL && i < parts->len; i++) {
        const ReportFile *other = parts->pdata[i];
        if (other->shard != report->shard || g_strcmp0(other->ci_attempt, report->ci_attempt) != 0)
            continue;
        g_autofree char *text =
            g_strdup_printf("another job ran the same tests (%s); merge each job's reports by "
                            "themselves, and then merge the merges",
                            other->shown);
        add_problem(completeness, report, text);
        return;
    }
}

static void check_shards(Completeness *completeness, const GPtrArray *parts)
{
    int64_t shards = CLAMP(completeness->model->shards, 1, G_MAXUINT16), missing = 0;
    for (size_t i = 0; i < parts->len; i++) {
        g_hash_table_add(completeness->replaced, parts->pdata[i]);
        check_for_duplicate(completeness, parts, i);
    }
    for (int64_t shard = 1; shard <= shards; shard++) {
        const ReportFile *best = best_attempt(parts, shard);
        if (best != NULL) {
            g_hash_table_remove(completeness->replaced, best);
            check_whole(completeness, best);
            for (EACH(const ReportFile, other, parts)) {
                if (other == best || other->shard != shard)
                    continue;
                g_autofree char *name = report_file_name(other);
                add_text(completeness->warnings, "%s gives way to %s", name, best->shown);
            }
        } else if (missing++ < MAX_NAMED) {
            add_text(completeness->problems, "shard %" PRId64 "/%" PRId64 " is missing", shard,
                     shards);
        }
    }
    if (missing > MAX_NAMED)
        add_text(completeness->problems, "%" PRId64 " more shards are missing",
                 missing - MAX_NAMED);
}

/* A later attempt wins, and within one the worker that ran it, which has its output and files. */
static void take_pieces(Completeness *completeness, const ReportFile *worker)
{
    TABLE_FOREACH(worker->pieces, piece, value) {
        const PieceCount *count = value;
        const ReportFile *holder = g_hash_table_lookup(completeness->pieces, piece);
        bool is_better = count->seen == count->size && (holder == NULL || !count->adopted ||
                                                        strcmp(holder->queue, worker->queue) != 0);
        const ReportFile *replaced = is_better ? holder : worker;
        if (replaced != NULL)
            g_hash_table_add(completeness->replaced, (ReportFile *)replaced);
        if (is_better)
            g_hash_table_insert(completeness->pieces, piece, (ReportFile *)worker);
    }
}

static void name_absent_workers(Completeness *completeness, const GPtrArray *workers,
                                const ReportFile *saw_end)
{
    for (EACH(const char, name, saw_end->workers)) {
        const ReportFile *found = NULL;
        for (EACH(const ReportFile, worker, workers))
            found = g_str_has_prefix(name, worker->id) ? worker : found;
        if (found == NULL)
            add_text(completeness->problems, "the report of worker %s is missing", name);
        else if (!found->is_finished || tally_total(&found->tally) < found->results)
            check_whole(completeness, found);
    }
}

static void check_workers(Completeness *completeness, const GPtrArray *workers)
{
    const ReportFile *saw_end = NULL; /* of the queue's end */
    for (EACH(const ReportFile, worker, workers)) {
        take_pieces(completeness, worker);
        saw_end = worker->queue_pieces > 0 ? worker : saw_end;
    }
    int64_t units = 0, pieces = 0, planned = completeness->model->share.units;
    TABLE_FOREACH(completeness->pieces, piece, holder) {
        units += g_ascii_isdigit(*(char *)piece);
        pieces += saw_end != NULL && (g_ascii_isdigit(*(char *)piece) ||
                                      strcmp(((ReportFile *)holder)->queue, saw_end->queue) == 0);
    }

    bool is_whole = saw_end != NULL && units >= planned && pieces >= saw_end->queue_pieces;
    for (EACH(const ReportFile, worker, workers)) {
        g_autofree char *name = report_file_name(worker),
                        *why_incomplete = report_file_why_incomplete(worker);
        if (worker->queue_pieces == 0 && why_incomplete != NULL)
            add_text(completeness->warnings, "%s left early: %s", name, why_incomplete);
    }
    if (is_whole)
        return;
    if (saw_end != NULL)
        name_absent_workers(completeness, workers, saw_end);
    if (units < planned)
        add_text(completeness->problems,
                 "no worker's report has %" PRId64 " of the %" PRId64 " units", planned - units,
                 planned);
    else
        add_text(completeness->problems, saw_end == NULL ? "no worker saw the queue to its end"
                                                         : "results outside the units are missing");
}

static void leave_out_strangers(Completeness *completeness, GPtrArray *parts)
{
    completeness->model = find_model(parts);
    for (size_t i = 0; i < parts->len;) {
        g_autofree char *text = difference(parts->pdata[i], completeness->model);
        if (text == NULL) {
            i++;
            continue;
        }
        add_problem(completeness, parts->pdata[i], text);
        g_ptr_array_remove_index(parts, i);
    }
}

void completeness_check(Completeness *completeness, const GPtrArray *reports, ExpectedRun expected)
{
    *completeness = (Completeness){
        g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
        g_ptr_array_new(), g_hash_table_new(NULL, NULL), g_hash_table_new(g_str_hash, g_str_equal)};
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_autoptr(GPtrArray) wholes = g_ptr_array_new();
    for (EACH(ReportFile, report, reports)) {
        if (is_stale(report, expected)) {
            g_autofree char *text = g_strdup_printf(
                "it is from another CI run (%s, not %s); --run-key names the run to merge",
                run_name(report->ci_run), expected.key);
            add_problem(completeness, report, text);
        } else {
            g_ptr_array_add(is_part(report) ? parts : wholes, report);
        }
    }
    leave_out_strangers(completeness, parts);
    for (EACH(const ReportFile, whole, wholes)) {
        if (completeness->model != NULL &&
            is_stale(whole, (ExpectedRun){completeness->model->ci_run}))
            add_problem(completeness, whole, "it is from another CI run than the rest");
        check_whole(completeness, whole);
    }
    if (completeness->model != NULL)
        (completeness->model->shards > 0 ? check_shards : check_workers)(completeness, parts);

    for (EACH(ReportFile, report, reports)) {
        bool is_void = report->is_finished && report->verdict == VERDICT_VOID;
        /* A worker checks its binaries before it hands in each result. */
        if ((!is_void || report->queue != NULL) &&
            g_ptr_array_find(is_part(report) ? parts : wholes, report, NULL))
            g_ptr_array_add(completeness->taken, report);
    }
}

void completeness_clear(Completeness *completeness)
{
    g_ptr_array_unref(completeness->problems);
    g_ptr_array_unref(completeness->warnings);
    g_ptr_array_unref(completeness->taken);
    g_hash_table_unref(completeness->replaced);
    g_hash_table_unref(completeness->pieces);
}

bool completeness_counts(const Completeness *completeness, const ReportFile *report,
                         const TestFinished *result)
{
    if (report->queue != NULL)
        return result->piece == NULL ||
               g_hash_table_lookup(completeness->pieces, result->piece) == report;
    return !g_hash_table_contains(completeness->replaced, report);
}
