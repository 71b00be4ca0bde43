/* lanes cancel */
#include "cli/commands.h"
#include "cli/known_runs.h"
#include "cli/options.h"
#include "project/workspace.h"

#include <errno.h>
#include <signal.h>

#define TIMEOUT_SECONDS 30

static bool refuse_many(const GPtrArray *runs, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < runs->len; i++)
        g_string_append_printf(list, "\n  lanes cancel %s", ((KnownRun *)runs->pdata[i])->id);
    return fail(error, EXIT_USAGE, "%u runs are going here, so name one:%s", runs->len, list->str);
}

static bool cancel(const GPtrArray *picked, GString *text, GError **error)
{
    pid_t pid;
    if (picked->len > 1)
        return refuse_many(picked, error);
    if (picked->len == 0 || !known_run_is_live(picked->pdata[0], &pid)) {
        g_string_append(text, picked->len == 0 ? "No run is going.\n" : "That run has ended.\n");
        return true;
    }
    const KnownRun *run = picked->pdata[0];
    if (pid == 0)
        return fail(error, EXIT_SETUP, "run %s is in another container; cancel it there", run->id);
    if (kill(pid, SIGTERM) != 0 && errno != ESRCH)
        return fail_errno(error, EXIT_SETUP, "cannot signal run %s (pid %d)", run->id, pid);
    if (!known_runs_await(picked, g_get_monotonic_time() + TIMEOUT_SECONDS * G_TIME_SPAN_SECOND))
        return fail(error, EXIT_SETUP,
                    "run %s has not ended after %d s; it may be suspended. `kill -KILL %d` ends it",
                    run->id, TIMEOUT_SECONDS, pid);
    g_autoptr(Totals) totals = known_run_totals(run, error);
    if (totals != NULL)
        totals_print_outcome(totals, &(ConsoleText){g_string_append(text, "Run ")});
    return totals != NULL;
}

int command_cancel(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (!options_parse(&options, arguments, "cancel", error))
        return EXIT_USAGE;
    g_autofree char *root = workspace_root();
    g_autoptr(GPtrArray) runs = known_runs(root);
    g_autoptr(GPtrArray) picked = known_runs_pick(runs, options.targets, error);
    g_autoptr(GString) text = g_string_new(NULL);
    return picked != NULL && cancel(picked, text, error) && print_data(text, error) ? EXIT_PASSED
                                                                                    : EXIT_SETUP;
}
