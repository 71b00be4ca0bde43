#include "run/slot/mounts.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/write_mark.h"
#include "lane/files/uncopyable.h"
#include "lane/spec.h"

#include <string.h>
#include <unistd.h>

/* An X server that may write here compiles its keymap into a file named after its display. */
#define KEYMAP_FOLDER "/var/lib/xkb"
#define MAX_LEFT_OUT 500

static void keep_visible(GArray *mounts, const char *path)
{
    g_autofree char *resolved = path == NULL ? NULL : path_resolve(path);
    if (resolved != NULL)
        mounts_add(mounts, MOUNT_VISIBLE, resolved, NULL);
}

static void add_suite(GArray *mounts, const PlannedSuite *planned)
{
    const Suite *suite = planned->suite;
    const char *paths[] = {suite->folder,        suite->project,        suite->testhost,
                           suite->settings_path, suite->working_folder, suite->hits_folder};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        keep_visible(mounts, paths[i]);
    for (char **adapter = suite->adapters; adapter != NULL && *adapter != NULL; adapter++)
        keep_visible(mounts, *adapter);
    /* Hosts that end at once would lose each other's counts in one file. */
    if (suite->hits_folder != NULL)
        mounts_add(mounts, MOUNT_HIDDEN, suite->hits_folder, NULL);
    const CoveragePlan *coverage = planned->catalog->coverage;
    for (CollectorKind kind = 0; coverage != NULL && kind < COLLECTOR_KINDS; kind++)
        keep_visible(mounts, coverage->folders[kind]);
    for (size_t i = 0; coverage != NULL && i < coverage->arguments->len; i++)
        if (g_path_is_absolute(coverage->arguments->pdata[i]))
            keep_visible(mounts, coverage->arguments->pdata[i]);
    char **variables[] = {planned->catalog->given->file_variables, suite->variables};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (variables[i] != NULL)
            mounts_add_named_by(mounts, (const char *const *)variables[i]);
    g_autofree char *name = g_strdelimit(g_strdup(suite->label), "/", '_');
    if (suite->protocol != PROTOCOL_COMMAND)
        mounts_add(mounts, MOUNT_OUTPUT, suite->folder, name);
}

/* The copy is of the folder above, so that tests can delete the path and make it again. */
static void add_private_path(GArray *mounts, const char *named)
{
    g_autofree char *path = path_resolve(named), *folder = g_path_get_dirname(path);
    const Mount *above = mounts_find(mounts, path);
    if (above != NULL && mount_is_copy(above))
        return;
    while (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_autofree char *missing = folder;
        folder = g_path_get_dirname(missing);
    }
    /* One that is visible by itself has a copy above it already. */
    if (above != NULL && above->kind == MOUNT_VISIBLE && strcmp(above->path, path) == 0) {
        g_array_remove_index(mounts, above - (const Mount *)mounts->data);
        return;
    }
    bool is_only_choice = g_file_test(path, G_FILE_TEST_IS_DIR) && folder_has_mount_below(folder);
    mounts_append(mounts, MOUNT_PRIVATE, is_only_choice ? path : folder, NULL);
}

/* Lanes are to meet there, even inside a copy. */
static void add_shared_path(GArray *mounts, const char *pattern)
{
    g_autofree char *path = path_resolve(pattern);
    const Mount *above = mounts_find(mounts, path);
    if (above != NULL && mount_is_copy(above) && strcmp(above->path, path) != 0)
        mounts_add(mounts, MOUNT_SHARED, path, NULL);
}

static int shorter_first(const void *left, const void *right)
{
    return (int)strlen(*(const char *const *)left) - (int)strlen(*(const char *const *)right);
}

static void add_configured_paths(GArray *mounts, const Config *config)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_extend(paths, config->private_paths, NULL, NULL);
    g_ptr_array_sort(paths, shorter_first);
    for (EACH(const char, path, paths))
        add_private_path(mounts, path);
    for (EACH(const char, pattern, config->shared_paths))
        add_shared_path(mounts, pattern);
}

/* An experiment could not show who leaves a file behind, if it began with that file. */
static void leave_out_what_tests_left(GArray *mounts)
{
    g_autoptr(GArray) folders = mounts_of_temp_folders();
    for (EACH_AT(const Mount, folder, folders)) {
        g_autoptr(GDir) listing = g_dir_open(folder->path, 0, NULL);
        size_t most = mounts->len + MAX_LEFT_OUT;
        for (const char *name;
             listing != NULL && mounts->len < most && (name = g_dir_read_name(listing)) != NULL;) {
            g_autofree char *path = g_build_filename(folder->path, name, NULL);
            if (write_mark_holds(path) && mounts_find(mounts, path)->kind == MOUNT_TEMP)
                mounts_append(mounts, MOUNT_ABSENT, path, NULL);
        }
    }
}

GArray *mounts_of_plan(const Plan *plan)
{
    GArray *mounts = mounts_of_temp_folders();
    keep_visible(mounts, plan->info->root);
    keep_visible(mounts, ".");
    keep_visible(mounts, plan->info->settings->runsettings);
    keep_visible(mounts, plan->build->dotnet != NULL ? plan->build->dotnet->root : NULL);
    g_autofree char *wrappers =
        plan->build->dotnet != NULL ? g_path_get_dirname(plan->build->dotnet->program) : NULL;
    keep_visible(mounts, wrappers);
    mounts_add_named_by(mounts, (const char *const *)environ);
    mounts_add_named_by(mounts, plan->info->request->variables);
    keep_visible(mounts, plan->info->config->folder);
    if (plan->info->config->variables != NULL)
        mounts_add_named_by(mounts, (const char *const *)plan->info->config->variables);
    if (access(KEYMAP_FOLDER, W_OK) == 0)
        mounts_add(mounts, MOUNT_HIDDEN, KEYMAP_FOLDER, NULL);
    for (EACH(PlannedSuite, planned, plan->suites))
        add_suite(mounts, planned);
    uncopyable_keep_visible(mounts);
    add_configured_paths(mounts, plan->info->config);
    if (plan->info->purpose == PURPOSE_WHY)
        leave_out_what_tests_left(mounts);
    return mounts;
}
