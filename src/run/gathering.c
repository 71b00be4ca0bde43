#include "run/gathering.h"

#include "base/files.h"
#include "config/collect.h"
#include "drivers/coverage/host.h"
#include "drivers/coverage/output_copy.h"
#include "import/cobertura_reader.h"
#include "model/coverage_tools.h"
#include "project/hits.h"
#include "run/publish.h"
#include "run/share.h"
#include "run/suite_reports.h"

#include <fcntl.h>
#include <unistd.h>

struct Gathering {
    Coverage *sum;        /* NULL when coverlet.msbuild is the only tool */
    GHashTable *own_sums; /* Subject -> Coverage, where it has a threshold or a report of its own */
    GHashTable *warned;   /* the Subjects whose tool has been quoted */
    int reports, missing, cut_short;
};

void gathering_free(Gathering *gathering)
{
    g_clear_pointer(&gathering->sum, coverage_free);
    g_hash_table_unref(gathering->own_sums);
    g_hash_table_unref(gathering->warned);
    g_free(gathering);
}

static bool is_asked(const Run *run)
{
    return run->settings->collect != NULL || run->settings->coverlet || run->settings->coverage;
}

bool gathering_check(const Run *run, GError **error)
{
    const GPtrArray *arguments = run->request->coverage_arguments;
    for (size_t i = 0; i + 1 < arguments->len; i++)
        if (g_str_has_suffix(arguments->pdata[i], "-output-format") &&
            !collect_check_formats(arguments->pdata[i + 1], error))
            return false;
    if (run->settings->collect == NULL)
        return true;
    g_autoptr(XmlNode) configuration = collect_parse(run->settings->collect, error);
    g_autofree char *formats = configuration != NULL ? xml_get(configuration, "Format") : NULL;
    if (configuration != NULL && collect_check_formats(formats, error))
        return true;
    g_prefix_error(error, "--collect: ");
    return false;
}

static Gathering *open_gathering(Run *run, Subject *subject)
{
    /* These extensions count only until a process's first request ends. */
    subject->fresh_hosts |= subject->suite->protocol == PROTOCOL_MTP;
    if (run->gathering == NULL) {
        run->gathering = g_new(Gathering, 1);
        *run->gathering = (Gathering){
            .own_sums = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)coverage_free),
            .warned = g_hash_table_new(NULL, NULL)};
    }
    return run->gathering;
}

/* Returns false for an error that ends the run. */
static bool plan_subject(Run *run, Subject *subject, const CoverageOptions *wish, GString *lacking,
                         GError **error)
{
    const Suite *suite = subject->suite;
    Catalog *catalog = subject->catalog;
    if (suite->protocol == PROTOCOL_COMMAND ||
        (!wish->is_asked && !coverage_is_configured(suite, catalog->settings)))
        return true;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) problem = NULL;
    catalog->coverage =
        coverage_plan_new(suite, catalog->settings, run->dotnet, wish, warnings, &problem);
    if (problem != NULL && error_exit_code(problem) == EXIT_USAGE)
        return fail(error, EXIT_USAGE, "%s: %s", suite->label, problem->message);
    if (problem != NULL) {
        g_string_append_printf(lacking, "\n%s: %s", suite->label, problem->message);
        return true;
    }
    for (size_t i = 0; i < warnings->len; i++)
        run_notice(run, NOTICE_WARNING, "coverage", "%s: %s", suite->label,
                   (char *)warnings->pdata[i]);
    const CoveragePlan *plan = catalog->coverage;
    if (plan->threshold.percent > 0 && run_is_part(run))
        return fail(error, EXIT_USAGE,
                    "%s: coverlet's threshold is about all of the tests, and a shard or a worker "
                    "runs only some. Pass --coverlet-threshold 0, and check the merged coverage",
                    suite->label);
    Gathering *gathering = open_gathering(run, subject);
    if (gathering->sum == NULL)
        gathering->sum = coverage_new();
    g_autofree char *report = suite_reports_coverage_path(run, suite, plan->report_name);
    if (report != NULL)
        unlink(report);
    if (plan->threshold.is_set || report != NULL)
        g_hash_table_insert(gathering->own_sums, subject, coverage_new());
    return true;
}

bool gathering_start(Run *run, GError **error)
{
    const Settings *settings = run->settings;
    if (run->request->replay != NULL)
        return true;
    g_autoptr(XmlNode) configuration =
        settings->collect != NULL ? collect_parse(settings->collect, NULL) : NULL;
    CoverageOptions wish = {is_asked(run), settings->coverlet, settings->coverage, configuration,
                            run->request->coverage_arguments};
    g_autoptr(GString) lacking = g_string_new(NULL);
    for (size_t i = 0; i < run->subjects->len; i++)
        if (!plan_subject(run, run->subjects->pdata[i], &wish, lacking, error))
            return false;
    if (run->gathering == NULL && wish.is_asked)
        return fail(error, EXIT_SETUP, "no suite can collect coverage%s",
                    lacking->len > 0 ? lacking->str : ", as none is a .NET assembly");
    if (lacking->len > 0)
        run_notice(run, NOTICE_WARNING, "coverage", "no coverage is collected from:%s",
                   lacking->str);
    else if (run->gathering == NULL &&
             (wish.arguments->len > 0 || run->request->outputs.names[OUTPUT_COVERAGE] != NULL))
        run_notice(run, NOTICE_WARNING, "coverage",
                   "no coverage is collected without --coverage, --coverlet or --collect");
    for (size_t i = 0; i < run->subjects->len; i++) {
        Subject *subject = run->subjects->pdata[i];
        if (subject->suite->hits_folder != NULL && subject->catalog->coverage == NULL) {
            subject->catalog->coverage = coverage_plan_for_msbuild();
            open_gathering(run, subject);
        }
    }
    return true;
}

void gathering_shield(Run *run)
{
    bool is_told = false;
    for (size_t i = 0; run->gathering != NULL && i < run->subjects->len; i++) {
        Subject *subject = run->subjects->pdata[i];
        if (subject->catalog->coverage == NULL ||
            (run->has_private_copies && !folder_has_linked_assembly(subject->suite->folder)))
            continue;
        output_copy_choose(subject->catalog, run->id);
        subject->fresh_hosts = true;
        if (!is_told)
            run_notice(run, NOTICE_INFO, "coverage",
                       "%s, so for coverage a suite runs in one host, from a copy of its folder",
                       run->has_private_copies ? "an output folder has links to assemblies"
                                               : "lanes have no private output folders here");
        is_told = true;
    }
}

bool gathering_covers(const Station *station, const Subject *subject)
{
    /* What a test's data sources run counts too. Under MTP each request runs them again. */
    return subject->catalog->coverage != NULL && station->run->lab == NULL &&
           (station->discovery == NULL || subject->suite->protocol == PROTOCOL_VSTEST);
}

bool gathering_must_wait(const Station *station, const Subject *subject)
{
    const GPtrArray *stations = station->run->stations;
    for (size_t i = 0; output_copy_is_used(subject->catalog) && i < stations->len; i++)
        if (stations->pdata[i] != station &&
            ((Station *)stations->pdata[i])->current.subject == subject)
            return true;
    return false;
}

static void report_missing(Station *station, const GError *error)
{
    const Berth *berth = &station->current;
    g_autofree char *batches =
        g_strdup_printf("%d request%s", berth->requests, text_plural(berth->requests));
    g_autofree char *message = g_strdup_printf("The coverage of %s in lane %d is missing: %s",
                                               berth->requests > 0 ? batches : "discovery",
                                               station->number, error->message);
    station->run->gathering->missing++;
    publish_error(station->run, berth->subject, station->number, &(Trouble){"coverage", message});
}

/* An isolated lane has a folder of its own in that place. */
static bool take_hits(const Station *station, GError **error)
{
    const char *folder = station->current.subject->suite->hits_folder;
    if (folder == NULL || !station->run->isolated)
        return true;
    autofd int fd = lane_open_path(station->lane, folder, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return fail_errno(error, EXIT_FAILED, "cannot read coverlet's counts");
    g_autofree char *inside = g_strdup_printf("/proc/self/fd/%d", fd);
    return hits_move(inside, folder, error);
}

static bool add_report(Coverage *sum, const Subject *subject, const CoverageFiles *files,
                       GError **error)
{
    if (sum == NULL || files->cobertura == NULL)
        return true;
    Coverage *coverage = cobertura_read(files->cobertura, files->branches, error);
    if (coverage == NULL)
        return false;
    if (subject->catalog->coverage->tool == COVERAGE_MICROSOFT)
        coverage_credit_microsoft(coverage);
    coverage_merge(sum, coverage);
    return true;
}

bool gathering_take(Station *station)
{
    Run *run = station->run;
    const Berth *berth = &station->current;
    Coverage *own_sum = g_hash_table_lookup(run->gathering->own_sums, berth->subject);
    g_auto(CoverageFiles) files = {0};
    g_autoptr(GError) error = NULL;
    if (!host_find_coverage(berth->host, &files, &error) || !take_hits(station, &error) ||
        !add_report(run->gathering->sum, berth->subject, &files, &error) ||
        !add_report(own_sum, berth->subject, &files, &error)) {
        if (run->stop != STOP_NONE)
            run->gathering->cut_short++;
        else
            report_missing(station, error);
        return false;
    }
    run->gathering->reports += files.cobertura != NULL;
    const char *warnings = host_coverage_warnings(berth->host);
    if (warnings[0] != '\0' && g_hash_table_add(run->gathering->warned, berth->subject))
        run_notice(run, NOTICE_WARNING, "coverage", "%s: %s", berth->subject->suite->label,
                   warnings);
    return true;
}

static void finish_subject(Run *run, const Subject *subject)
{
    const Coverage *sum = g_hash_table_lookup(run->gathering->own_sums, subject);
    if (sum == NULL)
        return;
    const CoveragePlan *plan = subject->catalog->coverage;
    g_autofree char *report = suite_reports_coverage_path(run, subject->suite, plan->report_name);
    if (report != NULL)
        suite_reports_write_coverage(run, report, sum);
    /* A run that lacks some counts has failed for that. */
    bool is_whole = run->gathering->missing == 0 && !run_is_part(run);
    g_autofree char *shortfall =
        plan->threshold.is_set && is_whole ? threshold_shortfall(&plan->threshold, sum) : NULL;
    if (shortfall != NULL)
        publish_error(run, subject, 0, &(Trouble){"coverage threshold", shortfall});
}

void gathering_finish(Run *run)
{
    const Gathering *gathering = run->gathering;
    if (gathering == NULL || gathering->sum == NULL || run->scheduler == NULL)
        return;
    /* A figure from a part of the tests would pass for that of all. */
    if (gathering->cut_short > 0 || run->stop > STOP_FAILURES) {
        run_notice(run, NOTICE_WARNING, "coverage", "the run was stopped, so it has no coverage");
        return;
    }
    if (gathering->missing > 0 && gathering->reports == 0)
        return;
    if (gathering->missing > 0)
        run_notice(run, NOTICE_WARNING, "coverage",
                   "the coverage figure is too low, since it lacks the counts of %d host%s",
                   gathering->missing, text_plural(gathering->missing));
    for (size_t i = 0; i < run->subjects->len; i++)
        finish_subject(run, run->subjects->pdata[i]);
    CoverageWritten written = report_folder_write_coverage(run->results, gathering->sum);
    run_emit(run, &(Event){EVENT_COVERAGE_WRITTEN, .coverage_written = written});
    if (written.lines == 0 && gathering->reports > 0)
        run_notice(run, NOTICE_WARNING, "coverage",
                   "the coverage tool found no code to watch. It leaves out test assemblies, and "
                   "those whose symbols or sources are not on this machine");
}
