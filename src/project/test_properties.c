#include "project/test_properties.h"

#include "base/files.h"
#include "base/text.h"
#include "project/assembly.h"
#include "project/hook.h"
#include "project/launch.h"
#include "project/paths.h"

/* From SDK 10 on, version 2 of the platform fails the VSTest target, which leaves only MTP. */
static bool refuses_vstest_target(const json_t *record)
{
    g_autofree char *assembly = record_path(record, "assembly");
    return record_field_is(record, "application", "true") && assembly != NULL &&
           g_ascii_strtoll(record_field(record, "sdk"), NULL, 10) >= 10 &&
           assembly_platform_version(assembly) >= 2;
}

bool test_properties_prefer_mtp(const json_t *record)
{
    return record_field_is(record, "application", "true") &&
           (!record_field_is(record, "runner", "vstest") || refuses_vstest_target(record));
}

bool test_properties_use_vstest_target(const json_t *record)
{
    return !record_field_is(record, "runner", "mtp") && !refuses_vstest_target(record);
}

char **test_properties_adapter_folders(const json_t *record)
{
    char **folders = record_list(record, "VSTestTestAdapterPath");
    for (char **folder = folders; folder != NULL && *folder != NULL; folder++) {
        g_autofree char *given = *folder;
        g_autofree char *path = path_beside(record_field(record, "project"), given);
        *folder = path_resolve(path);
    }
    return folders;
}

/* As a task reads a switch. */
static bool is_on(const json_t *record, const char *name)
{
    return text_matches("^(true|on|yes|!false|!off|!no)$", record_field(record, name));
}

static bool is_set(const json_t *record, const char *name)
{
    return !record_field_is(record, name, "");
}

static char *field_or(const json_t *record, const char *name, const char *otherwise)
{
    return g_strdup(is_set(record, name) ? record_field(record, name) : otherwise);
}

static bool refuse(const char *name, const char *reason, const char *off, GError **error)
{
    return fail(error, EXIT_USAGE, "%s is not supported: %s. To run without it, pass -p:%s=%s",
                name, reason, name, off);
}

static bool check_vstest(const json_t *record, GError **error)
{
    if (is_on(record, "VSTestListTests"))
        return refuse("VSTestListTests", "`lanes list` lists the tests", "false", error);
    if (is_set(record, "inner") && is_set(record, "InnerVSTestTargets") &&
        !record_field_is(record, "InnerVSTestTargets", "VSTest"))
        return refuse("InnerVSTestTargets", "lanes runs the VSTest target of each framework",
                      "VSTest", error);
    return true;
}

static void apply_vstest(const json_t *record, Suite *suite)
{
    suite->has_escaped_flags = true;
    suite->settings_path = record_path(
        record, is_set(record, "VSTestSetting") ? "VSTestSetting" : "RunSettingsFilePath");
    suite->filter = field_or(record, "VSTestTestCaseFilter", NULL);
    g_auto(GStrv) collectors = record_list(record, "VSTestCollect");
    suite->collect = collectors != NULL ? g_strjoinv("\n", collectors) : NULL;
    suite->overrides = record_list(record, "VSTestCLIRunSettings");
    suite->loggers = record_list(record, "VSTestLogger");
    suite->results_folder = record_path(record, "VSTestResultsDirectory");
    suite->verbosity = field_or(record, "VSTestVerbosity", NULL);
    suite->diag_path = record_path(record, "VSTestDiag");
    if (is_on(record, "VSTestBlameHang")) {
        suite->hang_timeout = field_or(record, "VSTestBlameHangTimeout", "1h");
        suite->hang_dump = field_or(record, "VSTestBlameHangDumpType", "full");
    }
    if (is_on(record, "VSTestBlameCrash"))
        suite->crash_dump = field_or(record, "VSTestBlameCrashDumpType", "full");
}

/* What RunArguments gives the application itself; NULL when RunCommand starts something else. */
static char *run_arguments(const json_t *record)
{
    const char *assembly = record_field(record, "assembly");
    const char *command = record_field(record, "RunCommand");
    const char *arguments = record_field(record, "RunArguments");
    g_autofree char *app_host = assembly_file_beside(assembly, "");
    g_autofree char *exec = g_strdup_printf("exec \"%s\"", assembly);
    if (g_str_equal(command, app_host))
        return g_strdup(arguments);
    bool is_exec = g_str_equal(command, "dotnet") && g_str_has_prefix(arguments, exec);
    return is_exec ? g_strdup(arguments + strlen(exec)) : NULL;
}

/* Below the VSTest target, what follows `--` is more arguments. */
static char *bridge_arguments(const json_t *record)
{
    GString *text = g_string_new(record_field(record, "TestingPlatformCommandLineArguments"));
    g_auto(GStrv) more = record_list(record, "VSTestCLIRunSettings");
    for (char **word = more; word != NULL && *word != NULL; word++)
        g_string_append_printf(text, " %s", *word);
    return g_string_free(text, false);
}

static bool apply_mtp(const ProjectRequest *request, const json_t *record, Suite *suite,
                      GError **error)
{
    bool is_runner = record_field_is(record, "runner", "mtp");
    g_autofree char *arguments = is_runner ? run_arguments(record) : bridge_arguments(record);
    if (arguments == NULL)
        return fail(error, EXIT_USAGE,
                    "RunCommand or StartProgram is not supported: lanes starts the test assembly "
                    "itself. Remove it, or give lanes the built dll");
    if (!is_runner && is_set(record, "TestingPlatformExecutablePath"))
        return refuse("TestingPlatformExecutablePath", "lanes starts the test assembly itself", "",
                      error);
    suite->working_folder = is_runner ? record_path(record, "RunWorkingDirectory") : NULL;
    if (g_strcmp0(suite->working_folder, suite->folder) == 0)
        g_clear_pointer(&suite->working_folder, g_free);
    launch_read(suite, g_strstrip(arguments), &request->flags);
    return true;
}

static void add_variables(const json_t *record, Suite *suite)
{
    g_auto(GStrv) more = record_list(record, "variables");
    if (more == NULL)
        return;
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_auto(GStrv) own = suite->variables;
    if (own != NULL)
        g_strv_builder_addv(all, (const char **)own);
    g_strv_builder_addv(all, (const char **)more);
    suite->variables = g_strv_builder_end(all);
}

bool test_properties_apply(const ProjectRequest *request, const json_t *record, Suite *suite,
                           GError **error)
{
    const char *parallel =
        is_set(record, "TestTfmsInParallel") ? "TestTfmsInParallel" : "BuildInParallel";
    suite->excludes_other_frameworks =
        is_set(record, "inner") && strchr(record_field(record, "frameworks"), ';') != NULL &&
        text_is_empty(request->framework) && is_set(record, parallel) && !is_on(record, parallel);
    if (suite->protocol == PROTOCOL_MTP ? !apply_mtp(request, record, suite, error)
                                        : !check_vstest(record, error))
        return false;
    if (suite->protocol == PROTOCOL_VSTEST)
        apply_vstest(record, suite);
    if (!record_field_is(record, "runner", "mtp"))
        add_variables(record, suite);
    return true;
}
