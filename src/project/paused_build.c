#include "project/paused_build.h"

#include "base/files.h"
#include "base/process.h"
#include "project/hook.h"
#include "project/msbuild_command.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECOND_ARRIVAL                                                                             \
    "lanes : error : a target runs VSTest a second time, which lanes cannot do. Run lanes once "   \
    "for each set of properties\n"

enum {
    EXIT_TIMEOUT_MS = 10000, /* coverlet puts the assemblies back as the process exits */
};

/* MSBuild's commands open these through /proc, so no value is written to a disk, and nothing is
 * left to wait for once lanes has gone. */
struct PausedBuild {
    char *scratch;
    GPid pid;
    int pidfd, exit_code;
    int arrival[2], answer[2];
    int output, first_environment, last_environment;
    size_t output_taken;
    bool is_paused, has_paused;
};

/* These stand in for the SDK's. A project that replaces one of them replaces these too. Unlike
 * the SDK's, they also stop for an application that does not call itself a test project. */
static const char vstest_targets[] =
    "<Target Name='VSTest'><CallTarget Targets='_VSTestConsole'/></Target>\n"
    "<Target Name='BuildProject'/>\n"
    "<Target Name='_VSTestConsole' DependsOnTargets='_LanesClassify'>\n"
    "  <CallTarget Targets='_LanesAtTests'/>\n"
    "</Target>\n"
    "<Target Name='_LanesAtTests' Condition=\"'$(IsTestProject)' == 'true'\n"
    "  or ('$(_LanesTest)' == 'true' and '$(_LanesRunner)' == 'vstest')\">\n"
    "  <CallTarget Targets='BuildProject' Condition=\"'$(VSTestNoBuild)' != 'true'\"/>\n"
    "  <CallTarget Targets='" HOOK_RECORD_TARGET ";_LanesPause'/>\n"
    "</Target>\n";

static const char bridge_targets[] =
    "<Target Name='InvokeTestingPlatform'>\n"
    "  <CallTarget Targets='" HOOK_RECORD_TARGET ";_LanesPause'/>\n"
    "</Target>\n";

static const char outer_targets[] =
    "<Target Name='_LanesNothing'/>\n"
    "<Target Name='_LanesAtInner' BeforeTargets='DispatchToInnerBuildsWithVSTestTarget'\n"
    "  DependsOnTargets='_LanesPause'/>\n";

/* The three parts go where each takes effect: before the project, in the SDK's place, and last. */
static char *write_substitutes(const PausedBuild *build, const PausedBuildSpec *spec,
                               GError **error)
{
    g_autofree char *folder = hook_escape(build->scratch);
    g_autofree char *head = g_strdup_printf(
        "<PropertyGroup>\n"
        "  <VSTestTargets>%1$s/vstest.targets</VSTestTargets>\n"
        "  <CustomAfterDirectoryBuildTargets>$(CustomAfterDirectoryBuildTargets);%1$s/last.targets"
        "</CustomAfterDirectoryBuildTargets>\n"
        "</PropertyGroup>\n"
        "<Target Name='_LanesStart'><Exec Command='env -0 >/proc/%2$d/fd/%3$d'/></Target>\n"
        "<Target Name='_LanesPause' Condition=\"'$(IsCrossTargetingBuild)' %7$s 'true'\">\n"
        "  <Exec Command='env -0 >/proc/%2$d/fd/%4$d; echo >/proc/%2$d/fd/%5$d;"
        " read answer &lt;/proc/%2$d/fd/%6$d; test \"$answer\" = passed'/>\n"
        "</Target>\n",
        folder, getpid(), build->first_environment, build->last_environment, build->arrival[1],
        build->answer[0], spec->is_outer ? "==" : "!=");
    const char *files[][3] = {
        {"first.props", head, spec->is_outer ? outer_targets : ""},
        {"vstest.targets",
         "<Import Project='$(MSBuildExtensionsPath)/Microsoft.TestPlatform.targets'/>\n",
         vstest_targets},
        {"last.targets", "", bridge_targets}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path =
            hook_write_project(build->scratch, files[i][0], files[i][1], files[i][2], error);
        if (path == NULL)
            return NULL;
    }
    /* A build that one of the targets starts inherits the hook, and is to be left as it is. */
    g_autofree char *project = hook_escape(record_field(spec->record, "project"));
    g_autofree char *import =
        g_strdup_printf("<Import Project='%s/first.props' Condition=\"'$(_LanesPauses)' == 'true'\n"
                        "  and '$(MSBuildProjectFullPath)' == '%s'\"/>\n",
                        folder, project);
    g_autofree char *hook = hook_write(build->scratch, &(HookOptions){.more = import}, error);
    return hook != NULL ? hook_escape(hook) : NULL;
}

/* What a solution gives its projects. */
static void add_solution(GStrvBuilder *arguments, const json_t *record)
{
    const char *path = record_field(record, "SolutionPath");
    if (path[0] != '/')
        return;
    const char *name = strrchr(path, '/') + 1, *dot = strrchr(path, '.');
    g_autofree char *folder = g_strndup(path, name - path), *stem = g_strndup(name, dot - name);
    const char *pairs[][2] = {{"SolutionPath", path},
                              {"SolutionDir", folder},
                              {"SolutionFileName", name},
                              {"SolutionName", stem},
                              {"SolutionExt", dot},
                              {"Configuration", record_field(record, "Configuration")},
                              {"Platform", record_field(record, "Platform")}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *value = hook_escape(pairs[i][1]);
        msbuild_add_property(arguments, pairs[i][0], value);
    }
}

static char **make_arguments(const PausedBuildSpec *spec, const char *hook, char ***environment,
                             GError **error)
{
    const json_t *record = spec->record;
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, spec->dotnet->program, "msbuild",
                            record_field(record, "project"), "-t:_LanesStart;VSTest", "-m:1",
                            "-v:minimal", "-p:_LanesPauses=true", NULL);
    if (!msbuild_add_arguments(arguments, spec->request, hook, error))
        return NULL;
    for (const char *const *each = spec->properties; *each != NULL; each++) {
        g_auto(GStrv) pair = g_strsplit(*each, "=", 2);
        g_autofree char *value = hook_escape(pair[1]);
        msbuild_add_property(arguments, pair[0], value);
    }
    msbuild_forgo_servers(arguments, environment);
    add_solution(arguments, record);
    bool has_several = record_field_is(record, "inner", "true");
    if (spec->is_outer)
        msbuild_add_property(arguments, "InnerVSTestTargets", "_LanesNothing");
    else if (has_several)
        msbuild_add_property(arguments, "TargetFramework", record_field(record, "framework"));
    if (spec->request->no_build || has_several || record_field_is(record, "runner", "bridge"))
        msbuild_add_property(arguments, "VSTestNoBuild", "true");
    return g_strv_builder_end(arguments);
}

static bool launch(PausedBuild *build, const PausedBuildSpec *spec, GError **error)
{
    if (build->output < 0 || build->first_environment < 0 || build->last_environment < 0 ||
        pipe2(build->arrival, O_CLOEXEC) != 0 || pipe2(build->answer, O_CLOEXEC) != 0)
        return fail_errno(error, EXIT_SETUP, "cannot start MSBuild");
    g_autofree char *hook = write_substitutes(build, spec, error);
    if (hook == NULL)
        return false;
    g_auto(GStrv) environment = msbuild_environment(spec->request->variables, hook);
    g_auto(GStrv) arguments = make_arguments(spec, hook, &environment, error);
    if (arguments == NULL)
        return false;
    if (spec->temp_folder != NULL)
        environment = g_environ_setenv(environment, "TMPDIR", spec->temp_folder, true);
    g_autofree char *folder = g_path_get_dirname(record_field(spec->record, "project"));
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_fds(folder, arguments, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                process_join_group, GINT_TO_POINTER(spec->group), &build->pid, -1,
                                build->output, build->output, &cause))
        return fail(error, EXIT_SETUP, "cannot start MSBuild: %s", cause->message);
    build->pidfd = (int)syscall(SYS_pidfd_open, build->pid, 0);
    return build->pidfd >= 0 || fail_errno(error, EXIT_SETUP, "cannot wait for MSBuild");
}

PausedBuild *paused_build_start(const PausedBuildSpec *spec, GError **error)
{
    PausedBuild *build = g_new(PausedBuild, 1);
    *build = (PausedBuild){g_strdup(spec->scratch),
                           .pidfd = -1,
                           .exit_code = -1,
                           .arrival = {-1, -1},
                           .answer = {-1, -1},
                           .output = memfd_create("output", MFD_CLOEXEC),
                           .first_environment = memfd_create("environment", MFD_CLOEXEC),
                           .last_environment = memfd_create("environment", MFD_CLOEXEC)};
    if (!launch(build, spec, error))
        g_clear_pointer(&build, paused_build_free);
    return build;
}

static void reap(PausedBuild *build)
{
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(build->pid, &status, 0));
    build->exit_code = process_exit_code(status);
}

void paused_build_free(PausedBuild *build)
{
    if (build->pid > 0 && build->exit_code < 0) {
        if (!build->is_paused)
            kill(build->pid, SIGINT);
        paused_build_resume(build, false);
        TEMP_FAILURE_RETRY(poll(&(struct pollfd){build->pidfd, POLLIN}, 1, EXIT_TIMEOUT_MS));
        kill(build->pid, SIGKILL);
        reap(build);
    }
    int *fds[] = {
        &build->pidfd,     &build->arrival[0], &build->arrival[1],        &build->answer[0],
        &build->answer[1], &build->output,     &build->first_environment, &build->last_environment};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        fd_close(fds[i]);
    g_free(build->scratch);
    g_free(build);
}

bool paused_build_wait(PausedBuild *build, int cancel_fd, GError **error)
{
    struct pollfd fds[] = {
        {build->pidfd, POLLIN}, {build->arrival[0], POLLIN}, {cancel_fd, POLLIN}};
    if (TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1)) < 0)
        return fail_errno(error, EXIT_SETUP, "cannot wait for MSBuild");
    if (fds[0].revents != 0) {
        reap(build);
        return true;
    }
    if (fds[1].revents == 0 || read(build->arrival[0], &(char){0}, 1) != 1)
        return fail(error, EXIT_CANCELLED, "cancelled");
    if (build->has_paused) {
        fd_write_all(build->output, SECOND_ARRIVAL, strlen(SECOND_ARRIVAL));
        paused_build_resume(build, false);
        return paused_build_wait(build, cancel_fd, error);
    }
    build->is_paused = build->has_paused = true;
    return true;
}

int paused_build_exit_code(const PausedBuild *build)
{
    return build->exit_code;
}

static GString *read_from(int fd, size_t offset)
{
    GString *text = g_string_new(NULL);
    char bytes[BUFSIZ];
    for (ssize_t count; (count = pread(fd, bytes, sizeof bytes, (off_t)(offset + text->len))) > 0;)
        g_string_append_len(text, bytes, count);
    return text;
}

static void add_changed_variables(PausedBuild *build, json_t *variables)
{
    g_autoptr(GString) first = read_from(build->first_environment, 0);
    g_autoptr(GString) last = read_from(build->last_environment, 0);
    g_autoptr(GHashTable) before = g_hash_table_new(g_str_hash, g_str_equal);
    for (char *at = first->str; at < first->str + first->len; at += strlen(at) + 1)
        g_hash_table_add(before, at);
    for (const char *at = last->str; at < last->str + last->len; at += strlen(at) + 1)
        if (!g_hash_table_contains(before, at))
            json_array_append_new(variables, json_text(at));
}

json_t *paused_build_record(PausedBuild *build, GError **error)
{
    g_autoptr(json_t) records = hook_read_records(build->scratch, error);
    if (records == NULL)
        return NULL;
    json_t *record = json_array_size(records) > 0 ? json_incref(json_array_get(records, 0))
                                                  : json_pack("{s:[]}", "variables");
    add_changed_variables(build, json_object_get(record, "variables"));
    return record;
}

void paused_build_resume(PausedBuild *build, bool tests_passed)
{
    const char *answer = tests_passed ? "passed\n" : "failed\n";
    fd_write_all(build->answer[1], answer, strlen(answer));
    build->is_paused = false;
}

char *paused_build_take_output(PausedBuild *build)
{
    GString *text = read_from(build->output, build->output_taken);
    build->output_taken += text->len;
    return g_string_free(text, false);
}
