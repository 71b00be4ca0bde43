#include "run/slot/mounts.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/spec.h"

#include <unistd.h>

/* An X server that may write here compiles its keymap into a file named after its display. */
#define KEYMAP_FOLDER "/var/lib/xkb"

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
    keep_visible(mounts, coverage != NULL ? coverage->collector_folder : NULL);
    for (size_t i = 0; coverage != NULL && i < coverage->arguments->len; i++)
        if (g_path_is_absolute(coverage->arguments->pdata[i]))
            keep_visible(mounts, coverage->arguments->pdata[i]);
    char **variables[] = {planned->catalog->given->file_variables, suite->variables};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (variables[i] != NULL)
            mounts_add_named_by(mounts, (const char *const *)variables[i]);
    g_autofree char *name = g_strdelimit(g_strdup(suite->label), "/", '_');
    if (suite->protocol != PROTOCOL_COMMAND)
        mounts_add(mounts, MOUNT_COPY, suite->folder, name);
}

GArray *mounts_of_plan(const Plan *plan)
{
    GArray *mounts = mounts_new();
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
    return mounts;
}
