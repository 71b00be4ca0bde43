/* lanes lock */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/known_runs.h"
#include "cli/options.h"
#include "lane/supervise.h"
#include "project/workspace.h"
#include "run/plan/build_lock.h"

#include <stdio.h>

static Lock *take_lock(const char *root, const Settings *settings, GError **error)
{
    g_autofree char *folder = build_lock_folder(settings->lock, root);
    g_autoptr(Lock) lock = lock_join(folder, true, error);
    if (lock == NULL)
        return NULL;
    g_autofree char *obstacle = lock_obstacle(lock);
    if (obstacle != NULL)
        fprintf(stderr, "lanes: waiting for the build lock, behind %s\n", obstacle);
    return lock_wait(lock, settings->lock_timeout_usec, -1, error) ? g_steal_pointer(&lock) : NULL;
}

int command_lock(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (!options_parse(&options, arguments, "lock", error))
        return EXIT_USAGE;
    if (options.targets[0] != NULL || options.rest[0] == NULL)
        return fail(error, EXIT_USAGE, "expected `--` and a command: lanes lock -- dotnet build");
    g_auto(GStrv) command = g_strdupv(options.rest);
    for (char **word = options.rest; *word != NULL; word++)
        text_hide_logins(*word);
    g_autofree char *root = workspace_root();
    g_ptr_array_unref(known_runs(root));
    const Settings *settings = &options.config->settings;
    g_autoptr(Lock) lock = NULL;
    if (settings->no_lock)
        fputs("lanes: this command does not hold the build lock (--no-lock)\n", stderr);
    else if ((lock = take_lock(root, settings, error)) == NULL)
        return EXIT_SETUP;
    return supervise_command(command, error);
}
