#include "project/test_targets.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/secrets.h"
#include "base/text.h"
#include "project/build_log.h"
#include "project/hook.h"
#include "project/paused_build.h"
#include "project/progress.h"
#include "project/test_properties.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Leads the builds' process group, and ends it should lanes be killed. The builds then fail by
 * themselves, and get a moment for coverlet to put the assemblies back. */
#define WATCHDOG "read line; sleep 3; rm -rf \"$0\"; kill -KILL 0"

typedef struct {
    json_t *record;
    char *project, *assembly; /* resolved; an outer one has no assembly */
    char *hits_folder;        /* may be NULL */
    PausedBuild *build;
} Entry;

struct TestTargets {
    TestTargetsOptions options;
    GPtrArray *entries; /* outer ones first */
    char *scratch;
    GPid watchdog;
    int lifeline;
};

static void entry_free(void *data)
{
    Entry *entry = data;
    g_clear_pointer(&entry->build, paused_build_free);
    json_decref(entry->record);
    g_free(entry->project);
    g_free(entry->assembly);
    g_free(entry->hits_folder);
    g_free(entry);
}

TestTargets *test_targets_new(const TestTargetsOptions *options)
{
    return NEW(TestTargets, *options, g_ptr_array_new_with_free_func(entry_free), .lifeline = -1);
}

void test_targets_free(TestTargets *targets)
{
    g_ptr_array_unref(targets->entries);
    if (targets->watchdog > 0) {
        kill(-targets->watchdog, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(targets->watchdog, NULL, 0));
    }
    fd_close(&targets->lifeline);
    tree_remove(targets->scratch);
    g_free(targets->scratch);
    g_free(targets);
}

static bool uses_coverlet(const TestTargets *targets, const json_t *record)
{
    return targets->options.collects_coverage && record_field_is(record, "test", "true") &&
           record_field_is(record, "CollectCoverage", "true") &&
           !record_field_is(record, "CoverletToolsPath", "");
}

static void leave_out(json_t *record)
{
    json_object_update_new(record, json_pack("{s:s, s:s}", "test", "", "declared", "false"));
}

/* Two solutions may hold one project. */
static void add_entry(TestTargets *targets, json_t *record, bool is_outer)
{
    g_autofree char *project = record_path(record, "project");
    g_autofree char *assembly = is_outer ? NULL : record_path(record, "assembly");
    for (EACH(const Entry, other, targets->entries)) {
        if (g_str_equal(other->project, project) && g_strcmp0(other->assembly, assembly) == 0) {
            if (!is_outer)
                leave_out(record);
            return;
        }
    }
    Entry *entry =
        NEW(Entry, json_incref(record), g_steal_pointer(&project), g_steal_pointer(&assembly));
    g_ptr_array_insert(targets->entries, is_outer ? 0 : -1, entry);
}

static bool choose(TestTargets *targets, const ProjectRequest *request, json_t *record,
                   GError **error)
{
    bool has_own = record_field_is(record, "targets", "true");
    bool has_framework = !text_is_empty(request->framework);
    if ((!has_own && !uses_coverlet(targets, record)) ||
        (has_framework && !record_field_is(record, "framework", request->framework)) ||
        record_field_is(record, "family", ".NETFramework") ||
        record_field_is(record, "assembly", "") || record_field_is(record, "runner", "mtp"))
        return true;
    g_autofree char *shown = path_for_display(record_field(record, "project"));
    if (!test_properties_use_vstest_target(record)) {
        progress_say(
            request,
            "Not run: the targets of %s around VSTest, which version 2 of "
            "Microsoft.Testing.Platform does not allow. Put a target before ComputeRunArguments, "
            "with the MTP runner in global.json, or in a step of its own",
            shown);
        return true;
    }
    if (targets->options.is_part && uses_coverlet(targets, record) &&
        strpbrk(record_field(record, "Threshold"), "123456789") != NULL)
        return fail(error, EXIT_USAGE,
                    "%s: coverlet's Threshold is about all of the tests, and a shard or a worker "
                    "runs only some. Pass -p:Threshold=0, and check the merged coverage",
                    shown);
    if (has_own && !has_framework && record_field_is(record, "inner", "true"))
        add_entry(targets, record, true);
    add_entry(targets, record, false);
    return true;
}

static void lead_group(void *unused)
{
    setpgid(0, 0);
}

static bool open_group(TestTargets *targets, GError **error)
{
    g_autofree char *temporary = g_dir_make_tmp("lanes-targets-XXXXXX", error);
    if (temporary == NULL)
        return false;
    targets->scratch = path_resolve(temporary);
    char *arguments[] = {"/bin/sh", "-c", WATCHDOG, targets->scratch, NULL};
    return g_spawn_async_with_pipes("/", arguments, NULL,
                                    G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES |
                                        G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                                    lead_group, NULL, &targets->watchdog, &targets->lifeline, NULL,
                                    NULL, error);
}

static bool start(TestTargets *targets, size_t index, const ProjectRequest *request,
                  const Dotnet *dotnet, GError **error)
{
    const TestTargetsOptions *options = &targets->options;
    Entry *entry = targets->entries->pdata[index];
    g_autofree char *scratch = g_strdup_printf("%s/%zu", targets->scratch, index);
    if (!folder_make(scratch, error))
        return false;
    /* coverlet writes its temporary folder into the assemblies, as the place for their counts. */
    if (entry->assembly != NULL && uses_coverlet(targets, entry->record)) {
        g_autofree char *output = g_path_get_dirname(entry->assembly);
        entry->hits_folder = g_strconcat(scratch, "-hits", NULL);
        if (!folder_make(entry->hits_folder, error) ||
            !options->on_rewrite(output, options->data, error))
            return false;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)options->properties);
    if (!options->collects_coverage)
        g_strv_builder_add(builder, "CollectCoverage=false");
    g_auto(GStrv) properties = g_strv_builder_end(builder);
    PausedBuildSpec spec = {request,
                            dotnet,
                            entry->record,
                            .is_outer = entry->assembly == NULL,
                            .properties = (const char *const *)properties,
                            .scratch = scratch,
                            .temp_folder = entry->hits_folder,
                            .group = targets->watchdog};
    return (entry->build = paused_build_start(&spec, error)) != NULL;
}

static char *take_output(const Entry *entry)
{
    g_autofree char *output = paused_build_take_output(entry->build);
    return g_strchomp(secrets_scrub(output + strspn(output, "\n")));
}

/* Its errors, each after a line break, less the stack that a task may log with one. */
static char *errors_in(const char *output)
{
    g_autoptr(BuildLog) log = build_log_new();
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line != NULL; line++)
        if (!g_regex_match_simple(": error : (   at |\\s*(\\[/.*\\])?$)", *line, G_REGEX_RAW, 0))
            build_log_add(log, *line);
    return build_log_failure(log);
}

static bool arrive(Entry *entry, const ProjectRequest *request, GError **error)
{
    if (!paused_build_wait(entry->build, request->cancel_fd, error))
        return false;
    int code = paused_build_exit_code(entry->build);
    g_autofree char *output = take_output(entry);
    g_autofree char *shown = path_for_display(entry->project);
    g_autofree char *errors = code > 0 ? errors_in(output) : NULL;
    if (code > 0)
        return fail(error, EXIT_SETUP, "a target of %s failed before its tests:%s", shown, errors);
    if (output[0] != '\0')
        progress_say(request, "%s", output);
    if (code == 0 && entry->assembly != NULL && record_field_is(entry->record, "test", "true")) {
        progress_say(request, "Left out: %s has a VSTest target of its own, which has run", shown);
        leave_out(entry->record);
    }
    if (code == 0) {
        g_clear_pointer(&entry->build, paused_build_free);
        return true;
    }
    json_t *changed =
        entry->assembly != NULL ? paused_build_record(entry->build, error) : json_object();
    if (changed == NULL)
        return false;
    json_object_update_new(entry->record, changed);
    if (entry->hits_folder != NULL)
        json_object_set_new(entry->record, "hits", json_text(entry->hits_folder));
    return true;
}

bool test_targets_begin(TestTargets *targets, const ProjectRequest *request, const Dotnet *dotnet,
                        json_t *records, GError **error)
{
    for (EACH_ITEM(record, records))
        if (!choose(targets, request, record, error))
            return false;
    const GPtrArray *entries = targets->entries;
    if (entries->len == 0)
        return true;
    if (!open_group(targets, error))
        return false;
    progress_say(request, "Running the targets before the tests");
    for (size_t started = 0, arrived = 0; arrived < entries->len; arrived++) {
        /* A project's outer targets come before those of its frameworks. */
        Entry *next = entries->pdata[arrived];
        size_t width = next->assembly == NULL ? 1 : (size_t)targets->options.width;
        for (; started < MIN(entries->len, arrived + width); started++)
            if (!start(targets, started, request, dotnet, error))
                return false;
        if (!arrive(next, request, error))
            return false;
    }
    return true;
}

static bool end_entry(Entry *entry, const TestTargetsListener *listener, int cancel_fd,
                      GError **error)
{
    bool has_passed = listener->has_passed(entry->project, entry->assembly, listener->data);
    paused_build_resume(entry->build, has_passed);
    if (!paused_build_wait(entry->build, cancel_fd, error))
        return false;
    g_autofree char *output = take_output(entry);
    g_autofree char *errors = paused_build_exit_code(entry->build) != 0 ? errors_in(output) : NULL;
    if (has_passed)
        listener->on_end(entry->project, entry->assembly, output, errors, listener->data);
    return true;
}

bool test_targets_end(TestTargets *targets, const TestTargetsListener *listener, int cancel_fd,
                      GError **error)
{
    for (int is_outer = 0; is_outer <= 1; is_outer++) {
        for (EACH(Entry, entry, targets->entries)) {
            if (entry->build != NULL && (entry->assembly == NULL) == is_outer &&
                !end_entry(entry, listener, cancel_fd, error))
                return false;
        }
    }
    return true;
}
