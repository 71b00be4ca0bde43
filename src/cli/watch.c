/* lanes watch: the watcher, and each round that it starts. */
#include "base/files.h"
#include "base/interrupt.h"
#include "cli/commands.h"
#include "cli/config_file.h"
#include "cli/distribution.h"
#include "project/workspace.h"
#include "run/run.h"
#include "watch/watcher.h"

static bool check_flags(const Options *options, GError **error)
{
    const Settings *settings = &options->config->settings;
    const struct {
        bool is_given;
        const char *flag, *reason;
    } refused[] = {
        {settings->shard != NULL, "--shard", "it divides one run among machines"},
        {settings->queue != NULL, "--queue", "it divides one run among machines"},
        {settings->until_fail, "--until-fail", "a run that passes would never end"},
        {settings->debug, "--debug", "a save would end the host that is being debugged"},
        {options->json, "--json", "there is no one summary"},
        {options->lists_tests, "--list-tests", "it runs no test"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        if (refused[i].is_given)
            return fail(error, EXIT_USAGE, "%s is not for `lanes watch`, as %s. Use `lanes run`",
                        refused[i].flag, refused[i].reason);
    g_autofree char *here = path_resolve(".");
    g_autofree char *results =
        settings->results_folder != NULL ? path_resolve(settings->results_folder) : NULL;
    return results == NULL || path_inside(here, results) == NULL ||
           fail(error, EXIT_USAGE,
                "`lanes watch` ignores what changes in the results folder, so that cannot hold the "
                "current one; choose another --results-directory");
}

/* Every round records, so that the next save runs no more than it has to. */
static void configure(RoundKind kind, void *data)
{
    Settings *settings = data;
    settings->failed = kind == ROUND_FAILED;
    if (kind != ROUND_AFFECTED)
        settings->affected = AFFECTED_VERIFY;
    else if (settings->affected == AFFECTED_OFF)
        settings->affected = AFFECTED_SKIP;
}

static int run_round(Options *options, WatchLink *link, GError **error)
{
    link->configure = configure;
    link->data = &options->config->settings;
    RunRequest request = options_request(options);
    request.watcher = link;
    int code = run_tests(&request, error);
    if (interrupt_is_quiet())
        g_clear_error(error);
    return code;
}

static void add_resolved(GStrvBuilder *paths, const char *path)
{
    g_autofree char *resolved = path != NULL ? path_resolve(path) : NULL;
    if (resolved != NULL)
        g_strv_builder_add(paths, resolved);
}

static char **option_files(const Options *options, char **arguments)
{
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    g_autofree char *nearest = config_find_nearest();
    add_resolved(files, options->config_file != NULL ? options->config_file : nearest);
    add_resolved(files, options->config->settings.runsettings);
    for (; *arguments != NULL && !g_str_equal(*arguments, "--"); arguments++)
        if (**arguments == '@')
            add_resolved(files, *arguments + 1);
    return g_strv_builder_end(files);
}

static bool add_root(Tree *tree, const char *path, RootKind kind, GError **error)
{
    g_autofree char *resolved = path_resolve(path);
    return tree_add_root(tree, resolved, kind, error);
}

/* A round says where its assemblies are. */
static bool add_target(Tree *tree, const char *target, GError **error)
{
    if (target == NULL || !g_file_test(target, G_FILE_TEST_EXISTS) || path_is_code(target))
        return true;
    g_autofree char *folder =
        g_file_test(target, G_FILE_TEST_IS_DIR) ? g_strdup(target) : g_path_get_dirname(target);
    return add_root(tree, folder, ROOT_SOURCES, error);
}

static void ignore_output(Tree *tree, const Options *options)
{
    const char *results = options->config->settings.results_folder;
    add_root(tree, results != NULL ? results : DEFAULT_RESULTS_FOLDER, ROOT_IGNORED, NULL);
    /* What we print may go to a file in the tree. */
    add_root(tree, "/proc/self/fd/1", ROOT_IGNORED, NULL);
    add_root(tree, "/proc/self/fd/2", ROOT_IGNORED, NULL);
    for (EACH(const char, pair, options->build.properties))
        if (g_str_has_prefix(pair, "OutputPath=") || g_str_has_prefix(pair, "ArtifactsPath="))
            add_root(tree, strchr(pair, '=') + 1, ROOT_IGNORED, NULL);
}

static bool add_roots(Tree *tree, const Options *options, char **files, GError **error)
{
    ignore_output(tree, options);
    g_autofree char *root = workspace_root();
    bool is_added =
        add_root(tree, root, ROOT_SOURCES, error) && add_root(tree, ".", ROOT_SOURCES, error);
    for (char **target = options->targets; *target != NULL; target++)
        is_added = is_added && add_target(tree, *target, error);
    for (EACH(const SuiteConfig, suite, options->config->suites))
        is_added = is_added && add_target(tree, suite->target, error);
    for (char **file = files; *file != NULL; file++)
        is_added = is_added && add_root(tree, *file, ROOT_SOURCES, error);
    return is_added;
}

static int watch(const Options *options, char **arguments, GError **error)
{
    g_auto(GStrv) files = option_files(options, arguments);
    g_autoptr(Tree) tree = tree_new(error);
    if (tree == NULL || !add_roots(tree, options, files, error))
        return EXIT_SETUP;
    RoundKind first = options->config->settings.failed ? ROUND_FAILED : ROUND_AFFECTED;
    return watcher_run(&(WatchRequest){arguments, files, first, tree}, error);
}

int command_watch(char **arguments, GError **error)
{
    __attribute__((cleanup(watch_link_clear))) WatchLink link = {.fd = -1};
    bool is_round = watch_link_open(&link);
    g_auto(Options) options;
    if (!options_parse(&options, arguments, "watch", error) || !check_flags(&options, error) ||
        !distribution_read(&options, arguments, DISTRIBUTION_ALL, error))
        return EXIT_USAGE;
    return is_round ? run_round(&options, &link, error) : watch(&options, arguments, error);
}
