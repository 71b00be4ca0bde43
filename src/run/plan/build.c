#include "run/plan/build.h"

#include "base/files.h"
#include "base/secrets.h"
#include "base/text.h"
#include "project/project.h"
#include "report/ci_log.h"
#include "run/plan/build_lock.h"

void build_end_targets(Build *build)
{
    g_clear_pointer(&build->test_targets, test_targets_free);
}

void build_clear(Build *build)
{
    build_end_targets(build);
    g_clear_pointer(&build->originals, g_hash_table_unref);
    g_clear_pointer(&build->dotnet, dotnet_free);
    g_clear_pointer(&build->lock, lock_free);
}

static bool take_lock(Build *build, bool exclusive, GError **error)
{
    g_clear_pointer(&build->lock, lock_free);
    build->is_lock_exclusive = exclusive;
    return build_lock_take(build->recorder, exclusive, &build->lock, error);
}

bool build_nothing(Build *build, GError **error)
{
    return take_lock(build, false, error);
}

static void on_progress(const char *line, void *build)
{
    recorder_inform(((Build *)build)->recorder, "build", "%s", line);
}

static void on_status(const char *status, bool is_news, void *data)
{
    const Recorder *recorder = ((Build *)data)->recorder;
    console_set_status(recorder->console, status, is_news);
    console_tick(recorder->console, run_now(recorder->info));
}

/* No other run can use those assemblies until they are put back. */
static bool on_rewrite(const char *folder, void *data, GError **error)
{
    Build *build = data;
    if (build->lock != NULL && !build->is_lock_exclusive && !take_lock(build, true, error))
        return false;
    if (!g_hash_table_contains(build->originals, folder))
        g_hash_table_insert(build->originals, g_strdup(folder),
                            fingerprint_take(folder, false, NULL));
    return true;
}

/* The properties by which `dotnet test` tells a project of its flags. */
static char **flags_as_properties(const Settings *settings)
{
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
static void apply_flags(const RunInfo *info, Suite *suite)
{
    const BlameFlags *blame = &info->request->blame;
    if (blame->crash_dump != NULL)
        text_set(&suite->crash_dump, blame->crash_dump);
    if (blame->hang_dump != NULL)
        text_set(&suite->hang_dump, blame->hang_dump);
    if (blame->hang_dump != NULL && suite->hang_timeout == NULL)
        suite->hang_timeout = g_strdup("1h");
    if (blame->diag_path != NULL)
        text_set(&suite->diag_path, blame->diag_path);
    if (info->request->outputs.has_logger)
        g_clear_pointer(&suite->loggers, g_strfreev);
    if (info->settings->results_folder != NULL)
        g_clear_pointer(&suite->results_folder, g_free);
}

GPtrArray *build_projects(Build *build, const char *const *targets, GError **error)
{
    const RunInfo *info = build->recorder->info;
    const Settings *settings = info->settings;
    g_auto(GStrv) properties = flags_as_properties(settings);
    /* An experiment runs too few tests for a figure of coverage. */
    TestTargetsOptions options = {(const char *const *)properties,
                                  .width = info->cores,
                                  .is_part = run_is_part(info),
                                  .collects_coverage =
                                      info->purpose == PURPOSE_RUN && info->request->replay == NULL,
                                  .on_rewrite = on_rewrite,
                                  .data = build};
    build->test_targets = test_targets_new(&options);
    build->originals =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)fingerprint_free);
    ProjectRequest request = {.targets = targets,
                              .configuration = settings->configuration,
                              .framework = settings->framework,
                              .properties = info->request->properties,
                              .variables = info->request->variables,
                              .test_targets = run_executes_tests(info) ? build->test_targets : NULL,
                              .no_build = settings->no_build,
                              .no_restore = settings->no_restore,
                              .cache_folder = info->state_folder,
                              .verbose = settings->verbose,
                              .cancel_fd = info->cancel_fd,
                              .flags = info->request->build,
                              .on_progress = on_progress,
                              .on_status = info->purpose == PURPOSE_RUN ? on_status : NULL,
                              .data = build};
    /* They would outlast the job, and no later build there gains by them. */
    request.flags.ends_servers |= !text_is_empty(g_getenv("CI")) || ci_service() != CI_NONE;
    build->dotnet = dotnet_find(error);
    if (build->dotnet == NULL || !take_lock(build, project_needs_build(&request), error))
        return NULL;
    g_autoptr(GError) problem = NULL;
    GPtrArray *suites = project_resolve(&request, build->dotnet, &problem);
    if (request.on_status != NULL)
        console_set_status(build->recorder->console, "Finding the tests", false);
    if (build->lock != NULL && g_hash_table_size(build->originals) == 0)
        lock_share(build->lock);
    if (suites == NULL) {
        /* A path in it may be made of a property's value. */
        g_autofree char *message = secrets_scrub(problem->message);
        return fail_null(error, error_exit_code(problem), "%s", message);
    }
    for (size_t i = 0; i < suites->len; i++)
        apply_flags(info, suites->pdata[i]);
    return suites;
}
