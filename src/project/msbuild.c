#include "project/msbuild.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/process.h"
#include "base/scratch.h"
#include "base/secrets.h"
#include "project/build_log.h"
#include "project/cache.h"
#include "project/hook.h"
#include "project/msbuild_command.h"
#include "project/paths.h"
#include "project/progress.h"
#include "project/sdk.h"
#include "project/target_scan.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    const ProjectRequest *request;
    const Dotnet *dotnet;
    const GPtrArray *files;
    char *folder; /* its global.json selects the SDK */
    char *title;  /* "Shop.sln", "3 projects" */
    char *scratch;
    bool runner_is_mtp;
    bool is_repeatable; /* no target of the user's has had a part in the records */
    int details_fd;
    BuildLog *log;
    char *last_built; /* a project's name, or NULL */
    int built;
    bool is_traversal;
} Job;

static void job_clear(Job *job)
{
    tree_remove(job->scratch);
    g_free(job->folder);
    g_free(job->title);
    g_free(job->last_built);
    g_free(job->scratch);
    fd_close(&job->details_fd);
    build_log_free(job->log);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static bool add_entry_point(GStrvBuilder *arguments, const Job *job, GError **error)
{
    if (job->files->len == 1) {
        g_strv_builder_add(arguments, job->files->pdata[0]);
        return true;
    }
    g_autofree char *traversal = hook_write_traversal(job->scratch, job->files, error);
    if (traversal == NULL)
        return false;
    g_strv_builder_add(arguments, traversal);
    /* MSBuild looks for this above the project that it is given, which is not in the tree. */
    g_autofree char *switches = path_find_above(job->folder, "Directory.Build.rsp");
    if (switches != NULL)
        strv_add_printf(arguments, "@%s", switches);
    return true;
}

static bool shows_output(const ProjectRequest *request)
{
    return (request->verbose || request->flags.is_interactive) && !request->no_build;
}

static char *items_path(const Job *job)
{
    return g_build_filename(job->scratch, "items.json", NULL);
}

/* A traversal project may import nothing, and so has no hook. It is built as it says. */
static void add_traversal_targets(GStrvBuilder *arguments, const Job *job)
{
    g_autofree char *path = items_path(job);
    g_strv_builder_add_many(arguments, "-getItem:ProjectReference",
                            "-getProperty:TraversalGlobalProperties",
                            job->request->no_build ? NULL : "-t:Build", NULL);
    strv_add_printf(arguments, "-getResultOutputFile:%s", path);
}

static char **make_arguments(const Job *job, const char *hook, char ***environment, GError **error)
{
    const ProjectRequest *request = job->request;
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, job->dotnet->program, "msbuild", NULL);
    if (!add_entry_point(arguments, job, error) ||
        !msbuild_add_arguments(arguments, request, hook, error))
        return NULL;
    for (EACH(const char, word, request->flags.switches))
        g_strv_builder_add(arguments, word);
    if (request->flags.ends_servers || request->no_build)
        msbuild_forgo_servers(arguments, environment);
    /* The details tell which files the projects import. They hold values, so they get no name. */
    g_autofree char *details = g_strdup_printf("-flp9:Verbosity=detailed;LogFile=/proc/%d/fd/%d",
                                               getpid(), job->details_fd);
    if (job->is_traversal)
        add_traversal_targets(arguments, job);
    else
        g_strv_builder_add_many(arguments, "-t:" HOOK_TARGET, details, NULL);
    g_strv_builder_add(arguments, request->no_build ? "-v:quiet" : "-v:minimal");
    if (request->no_build)
        g_strv_builder_add(arguments, "-m:1");
    else if (!request->no_restore)
        g_strv_builder_add(arguments, "-restore");
    return g_strv_builder_end(arguments);
}

/* `dotnet test` gives -e to MSBuild only where that runs the tests. */
static const char *const *variables_of(const Job *job)
{
    return job->runner_is_mtp ? NULL : job->request->variables;
}

static char **make_environment(const Job *job, const char *hook)
{
    char **environment = msbuild_environment(variables_of(job), hook);
    environment = g_environ_setenv(environment, "MSBUILDLOGIMPORTS", "1", true);
    return g_environ_setenv(environment, "DOTNET_CLI_UI_LANGUAGE", "en", true);
}

static void tell_status(const Job *job, bool is_news)
{
    const ProjectRequest *request = job->request;
    g_autoptr(GString) status = g_string_new(NULL);
    if (is_news)
        g_string_printf(status, "Built %s", job->last_built);
    else
        g_string_printf(status, "%s %s", request->no_build ? "Reading" : "Building", job->title);
    if (!is_news && job->built > 0)
        g_string_append_printf(status, ": %d built, the last being %s", job->built,
                               job->last_built);
    if (request->on_status != NULL)
        request->on_status(status->str, is_news, request->data);
}

static void on_tick(void *job)
{
    tell_status(job, false);
}

static void on_line(const char *line, void *data)
{
    Job *job = data;
    g_autofree char *shown = secrets_scrub(line);
    build_log_add(job->log, shown);
    char *built = build_log_built_project(shown);
    if (built != NULL) {
        g_free(job->last_built);
        job->last_built = built;
        job->built++;
    }
    if (shows_output(job->request))
        progress_say(job->request, "%s", shown);
    else if (built != NULL)
        tell_status(job, true);
}

static bool read_details(Job *job, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(job->details_fd, false, error);
    if (file == NULL)
        return false;
    const char *at = g_mapped_file_get_contents(file);
    for (size_t left = g_mapped_file_get_length(file); left > 0;) {
        const char *newline = memchr(at, '\n', left);
        size_t length = newline != NULL ? (size_t)(newline - at) + 1 : left;
        g_autofree char *line = g_strndup(at, length);
        build_log_add_detail(job->log, line);
        at += length;
        left -= length;
    }
    return true;
}

static bool fail_build(const Job *job, int code, GError **error)
{
    g_autofree char *lines = build_log_failure(job->log);
    g_autofree char *global = path_find_above(job->folder, "global.json");
    if (global != NULL && strstr(lines, "Requested SDK version") != NULL) {
        g_autofree char *versions = sdk_versions(job->dotnet);
        return fail(error, EXIT_SETUP,
                    "%s asks for a .NET SDK that is not installed (there is %s). Install it, or "
                    "change that file",
                    global, versions);
    }
    const char *what = job->request->no_build ? "reading" : "the build of";
    if (job->log->errors->len > 0)
        return fail(error, EXIT_SETUP, "%s %s failed:%s", what, job->title, lines);
    return fail(error, EXIT_SETUP, "%s %s failed with exit code %d%s", what, job->title, code,
                lines);
}

static json_t *run(Job *job, GError **error)
{
    const ProjectRequest *request = job->request;
    g_autofree char *temporary = scratch_make("build-", error);
    if (temporary == NULL)
        return NULL;
    job->scratch = path_resolve(temporary);
    if ((job->details_fd = memfd_create("msbuild", MFD_CLOEXEC)) < 0)
        return fail_errno_null(error, EXIT_SETUP, "cannot keep MSBuild's log");
    HookOptions options = {request->framework, !request->no_build, job->runner_is_mtp};
    g_autofree char *hook_path = hook_write(job->scratch, &options, error);
    if (hook_path == NULL)
        return NULL;
    g_autofree char *hook = hook_escape(hook_path);
    g_auto(GStrv) environment = make_environment(job, hook);
    g_auto(GStrv) arguments = make_arguments(job, hook, &environment, error);
    if (arguments == NULL)
        return NULL;

    progress_say(request, "%s %s", request->no_build ? "Reading" : "Building", job->title);
    ProcessRequest process = {
        .argv = (const char *const *)arguments,
        .environment = (const char *const *)environment,
        .folder = request->flags.writes_files ? NULL : job->folder,
        .cancel_fd = request->cancel_fd,
        .on_line = on_line,
        .on_tick = on_tick,
        .keeps_build_servers = !request->flags.ends_servers,
        .data = job,
    };
    int code;
    if (!process_run(&process, NULL, &code, error) || (code != 0 && !fail_build(job, code, error)))
        return NULL;
    g_autofree char *items = items_path(job);
    if (job->is_traversal)
        return json_read_file(items, error);
    g_autoptr(json_t) records = hook_read_records(job->scratch, error);
    if (records == NULL || !read_details(job, error))
        return NULL;
    g_hash_table_remove(job->log->imports, hook_path);
    return target_scan(job->log, records, &job->is_repeatable, error) ? g_steal_pointer(&records)
                                                                      : NULL;
}

static void append_field(GString *key, const char *name, const char *value)
{
    if (value != NULL)
        g_string_append_printf(key, "%s %zu %s\n", name, strlen(value), value);
}

/* The framework is not part of it: a project's records cover all of its frameworks. */
static char *cache_key(const Job *job)
{
    GString *key = g_string_new(LANES_VERSION "\n");
    g_autofree char *versions = sdk_versions(job->dotnet);
    append_field(key, "dotnet", job->dotnet->program);
    append_field(key, "sdks", versions);
    append_field(key, "runner", job->runner_is_mtp ? "mtp" : "vstest");
    append_field(key, "configuration", job->request->configuration);
    for (EACH(const char, file, job->files))
        append_field(key, "file", file);
    for (const char *const *each = job->request->properties; each != NULL && *each != NULL; each++)
        append_field(key, "property", *each);
    for (EACH(const char, pair, job->request->flags.properties))
        append_field(key, "flag", pair);
    for (EACH(const char, word, job->request->flags.switches))
        append_field(key, "switch", word);
    for (EACH(const char, folder, job->request->flags.adapter_folders))
        append_field(key, "adapters", folder);
    for (const char *const *each = variables_of(job); each != NULL && *each != NULL; each++)
        append_field(key, "variable", *each);
    return g_string_free(key, false);
}

static void add_entry_file(BuildLog *log, const char *path)
{
    g_hash_table_add(log->imports, g_strdup(path));
    g_autoptr(json_t) filter = path_has_suffix(path, ".slnf") ? json_read_file(path, NULL) : NULL;
    const char *solution = json_get_string(json_object_get(filter, "solution"), "path");
    if (solution != NULL)
        g_hash_table_add(log->imports, path_beside(path, solution));
}

static gboolean is_scratch(void *path, void *unused, void *scratch)
{
    return path_inside(path, scratch) != NULL;
}

static void remember(const Job *job, const char *key, json_t *records, int64_t asked_at)
{
    BuildLog *log = job->log;
    /* Every project imports the SDK, so none means that the log was not understood. */
    if (g_hash_table_size(log->imports) == 0 || !job->is_repeatable)
        return;
    g_hash_table_foreach_remove(log->probes, is_scratch, job->scratch);
    for (EACH(const char, file, job->files))
        add_entry_file(log, file);
    for (EACH_ITEM(record, records)) {
        const char *project = json_get_string(record, "project");
        const char *assets = json_get_string(record, "assets");
        if (project == NULL || assets == NULL)
            return;
        g_hash_table_add(log->imports, g_strdup(project));
        g_hash_table_add(log->probes, path_beside(project, assets));
    }
    g_autofree char *sdks = g_build_filename(job->dotnet->root, "sdk", NULL);
    CacheInputs inputs = {log->imports, log->probes, sdks, asked_at};
    cache_store(job->request->cache_folder, key, &inputs, records);
}

json_t *msbuild_resolve(const ProjectRequest *request, const Dotnet *dotnet, const GPtrArray *files,
                        GError **error)
{
    g_auto(Job) job = {request, dotnet, files, .details_fd = -1, .log = build_log_new()};
    job.folder = g_path_get_dirname(files->pdata[0]);
    job.is_traversal = path_has_suffix(files->pdata[0], TRAVERSAL_SUFFIX);
    job.runner_is_mtp = sdk_runner_is_mtp(job.folder);
    job.title = files->len == 1 ? path_for_display(files->pdata[0])
                                : g_strdup_printf("%u projects", files->len);
    if (!sdk_check(dotnet, job.folder, error))
        return NULL;
    if (!request->no_build || request->cache_folder == NULL || request->flags.writes_files ||
        job.is_traversal)
        return run(&job, error);

    g_autofree char *key = cache_key(&job);
    json_t *records = cache_load(request->cache_folder, key);
    int64_t asked_at = cache_now();
    if (records == NULL && (records = run(&job, error)) != NULL)
        remember(&job, key, records, asked_at);
    return records;
}
