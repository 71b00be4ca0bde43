#include "run/project_targets.h"

#include "base/files.h"
#include "base/secrets.h"
#include "config/collect.h"
#include "drivers/settings/outputs.h"
#include "project/project.h"
#include "project/test_targets.h"
#include "run/build_lock.h"
#include "run/publish.h"
#include "run/share.h"

struct ProjectTargets {
    TestTargets *builds;
    GHashTable *originals; /* output folder -> its Fingerprint before coverlet rewrote it */
    bool is_lock_exclusive;
};

void project_targets_free(ProjectTargets *targets)
{
    test_targets_free(targets->builds);
    g_hash_table_unref(targets->originals);
    g_free(targets);
}

static void on_build_progress(const char *line, void *data)
{
    Run *run = data;
    run_notice(run, NOTICE_INFO, "build", "%s", line);
}

/* No other run can use those assemblies until they are put back. */
static bool on_rewrite(const char *folder, void *data, GError **error)
{
    Run *run = data;
    ProjectTargets *targets = run->project_targets;
    if (run->lock != NULL && !targets->is_lock_exclusive) {
        g_clear_pointer(&run->lock, lock_free);
        targets->is_lock_exclusive = true;
        if (!build_lock_take(run, true, error))
            return false;
    }
    if (!g_hash_table_contains(targets->originals, folder))
        g_hash_table_insert(targets->originals, g_strdup(folder),
                            fingerprint_take(folder, false, NULL));
    return true;
}

/* The properties by which `dotnet test` tells a project of its flags. */
static char **flags_as_properties(const Run *run)
{
    const Settings *settings = run->settings;
    g_autofree char *folder =
        settings->results_folder != NULL ? path_resolve(settings->results_folder) : NULL;
    const char *pairs[][2] = {{"VSTestTestCaseFilter", settings->filter},
                              {"VSTestSetting", settings->runsettings},
                              {"VSTestResultsDirectory", folder}};
    g_autoptr(GStrvBuilder) properties = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *pair = g_strconcat(pairs[i][0], "=", pairs[i][1], NULL);
        if (pairs[i][1] != NULL)
            g_strv_builder_add(properties, pair);
    }
    return g_strv_builder_end(properties);
}

/* A flag takes the place of its property. */
static void apply_flags(const Run *run, Suite *suite)
{
    if (run->request->outputs.has_logger)
        g_clear_pointer(&suite->loggers, g_strfreev);
    if (run->settings->results_folder != NULL)
        g_clear_pointer(&suite->results_folder, g_free);
}

bool project_targets_load(Run *run, const char *const *targets, GError **error)
{
    const Settings *settings = run->settings;
    g_auto(GStrv) properties = flags_as_properties(run);
    /* An experiment runs too few tests for a figure of coverage. */
    TestTargetsOptions options = {(const char *const *)properties,
                                  .width = run->cores,
                                  .is_part = run_is_part(run),
                                  .collects_coverage =
                                      run->is_reported && run->request->replay == NULL,
                                  .on_rewrite = on_rewrite,
                                  .data = run};
    ProjectTargets *own = run->project_targets = g_new(ProjectTargets, 1);
    *own = (ProjectTargets){
        test_targets_new(&options),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)fingerprint_free)};
    ProjectRequest request = {.targets = targets,
                              .configuration = settings->configuration,
                              .framework = settings->framework,
                              .properties = run->request->properties,
                              .variables = run->request->variables,
                              .test_targets = run->results != NULL ? own->builds : NULL,
                              .no_build = settings->no_build,
                              .no_restore = settings->no_restore,
                              .cache_folder = run->state_folder,
                              .verbose = settings->verbose,
                              .cancel_fd = run->cancel_fd,
                              .on_progress = on_build_progress,
                              .data = run};
    own->is_lock_exclusive = project_needs_build(&request);
    run->dotnet = dotnet_find(error);
    if (run->dotnet == NULL || !build_lock_take(run, own->is_lock_exclusive, error))
        return false;
    g_autoptr(GError) problem = NULL;
    GPtrArray *suites = project_resolve(&request, run->dotnet, &problem);
    if (run->lock != NULL && g_hash_table_size(own->originals) == 0)
        lock_share(run->lock);
    if (suites == NULL) {
        /* A path in it may be made of a property's value. */
        g_autofree char *message = secrets_scrub(problem->message);
        return fail(error, error_exit_code(problem), "%s", message);
    }
    for (size_t i = 0; i < suites->len; i++)
        apply_flags(run, suites->pdata[i]);
    g_ptr_array_extend_and_steal(run->suites, suites);
    return true;
}

bool project_targets_configure(Run *run, GError **error)
{
    for (size_t i = 0; i < run->subjects->len; i++) {
        Subject *subject = run->subjects->pdata[i];
        const Suite *suite = subject->suite;
        /* An idle host would keep the other frameworks waiting. */
        subject->fresh_hosts |= suite->excludes_other_frameworks;
        if (suite->crash_dump != NULL)
            subject->catalog->given->crash_dump_type = dump_type_number(suite->crash_dump);
        if (suite->hang_timeout != NULL &&
            !hang_timeout_parse(suite->hang_timeout,
                                &subject->catalog->rules->gates.hang_limit_usec, NULL))
            return fail(error, EXIT_USAGE,
                        "%s: VSTestBlameHangTimeout is not a time, such as 90s or 5min",
                        suite->label);
    }
    return true;
}

void project_targets_identify(Run *run)
{
    for (size_t i = 0; run->project_targets != NULL && i < run->subjects->len; i++) {
        Subject *subject = run->subjects->pdata[i];
        const Fingerprint *original =
            g_hash_table_lookup(run->project_targets->originals, subject->suite->folder);
        if (original != NULL && subject->fingerprint != NULL)
            fingerprint_inherit_code(subject->fingerprint, original);
    }
}

bool project_targets_must_wait(const Station *station, const Subject *subject)
{
    const GPtrArray *stations = station->run->stations;
    bool runs_tests = station->discovery == NULL;
    for (size_t i = 0; runs_tests && subject->suite->excludes_other_frameworks && i < stations->len;
         i++) {
        const Berth *other = &((Station *)stations->pdata[i])->current;
        if (other->host != NULL && host_state(other->host) != HOST_EXITED &&
            other->subject != subject &&
            g_strcmp0(other->subject->suite->project, subject->suite->project) == 0)
            return true;
    }
    return false;
}

static bool is_meant(const Suite *suite, const char *project, const char *assembly)
{
    return assembly != NULL ? g_strcmp0(suite->path, assembly) == 0
                            : g_strcmp0(suite->project, project) == 0;
}

static bool has_passed(const char *project, const char *assembly, void *data)
{
    const Run *run = data;
    for (size_t i = 0; i < run->suites->len; i++) {
        const Suite *suite = run->suites->pdata[i];
        const SuiteTotals *results = totals_suite(report_folder_totals(run->results), suite->label);
        if (is_meant(suite, project, assembly) && results != NULL &&
            results->tally.failed + results->tally.not_run > 0)
            return false;
    }
    return run->scheduler != NULL && run->stop <= STOP_FAILURES;
}

static void on_end(const char *project, const char *assembly, const char *output,
                   const char *failure, void *data)
{
    Run *run = data;
    if (failure == NULL) {
        if (output[0] != '\0')
            run_notice(run, NOTICE_INFO, "project-targets", "%s", output);
        return;
    }
    g_autofree char *shown = path_for_display(project);
    g_autofree char *message =
        g_strdup_printf("A target of %s failed after its tests:%s", shown, failure);
    for (size_t i = 0; i < run->subjects->len; i++) {
        const Subject *subject = run->subjects->pdata[i];
        if (is_meant(subject->suite, project, assembly)) {
            publish_error(run, subject, 0, &(Trouble){"targets", message, .output = output});
            return;
        }
    }
    run_fail(run, &(GError){LANES_ERROR, EXIT_SETUP, message});
}

void project_targets_finish(Run *run)
{
    TestTargetsListener listener = {has_passed, on_end, run};
    g_autoptr(GError) error = NULL;
    if (run->project_targets != NULL && run->scheduler != NULL && run->stop <= STOP_FAILURES &&
        !test_targets_end(run->project_targets->builds, &listener, run->cancel_fd, &error) &&
        !run_must_stop(run))
        run_fail(run, error);
    g_clear_pointer(&run->project_targets, project_targets_free);
}
