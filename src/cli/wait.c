/* lanes wait */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/known_runs.h"
#include "cli/options.h"
#include "project/workspace.h"
#include "report/console/text.h"
#include "report/summary.h"
#include "run/plan/build_lock.h"

#include <errno.h>
#include <unistd.h>

/* After `lanes run &`, this command may well start before the run does. */
#define GRACE_USEC G_TIME_SPAN_SECOND
#define POLL_USEC 20000

/* What holds the lock or waits for it may be on its way to a run. */
static bool is_lock_busy(const char *root)
{
    g_autofree char *shared = build_lock_folder(LOCK_REPOSITORY, root);
    return lock_is_busy(root) || lock_is_busy(shared);
}

/* Sets *runs, from which the result borrows. It is empty when the deadline came first. */
static GPtrArray *find_awaited(const char *root, char **words, int64_t deadline, GPtrArray **runs,
                               GError **error)
{
    for (int64_t until = g_get_monotonic_time() + GRACE_USEC;; g_usleep(POLL_USEC)) {
        bool is_busy = is_lock_busy(root);
        g_clear_pointer(runs, g_ptr_array_unref);
        *runs = known_runs(root);
        g_autoptr(GPtrArray) picked = known_runs_pick(*runs, words, error);
        int64_t now = g_get_monotonic_time();
        if (picked == NULL || picked->len > 0 || (is_busy && deadline != 0 && now >= deadline))
            return g_steal_pointer(&picked);
        if (is_busy || now < until)
            continue;
        if ((*runs)->len == 0)
            return fail_null(error, EXIT_USAGE,
                             "no run is going or on record here; start one: lanes run &");
        g_ptr_array_add(picked, (*runs)->pdata[(*runs)->len - 1]);
        return g_steal_pointer(&picked);
    }
}

static void describe(const Totals *totals, GString *text)
{
    int64_t age = g_get_real_time() - totals->started_at - totals->usec;
    g_autofree char *ago = text_duration(age);
    if (totals->finished && age > GRACE_USEC)
        g_string_append_printf(text, "This run had already ended, %s ago.\n", ago);
    ConsoleText out = {text};
    console_text_add(&out, STYLE_PLAIN, "Run ");
    totals_print_outcome(totals, &out);
}

static int report(const GPtrArray *runs, bool is_json, GString *text, GError **error)
{
    int code = EXIT_PASSED;
    for (size_t i = 0; i < runs->len; i++) {
        g_autoptr(Totals) totals = known_run_totals(runs->pdata[i], error);
        if (totals == NULL)
            return EXIT_USAGE;
        if (is_json)
            summary_append(text, totals);
        else
            describe(totals, text);
        code = code != EXIT_PASSED ? code : (int)totals->exit_code;
    }
    return code;
}

static int await(const Options *options, GString *text, GError **error)
{
    int64_t limit = options->own.wait_usec;
    int64_t deadline = limit > 0 ? g_get_monotonic_time() + limit : 0;
    g_autofree char *root = workspace_root();
    g_autofree char *state = g_build_filename(root, WORKSPACE_STATE, NULL);
    if (options->targets[0] == NULL && access(state, W_OK) != 0 && errno == EROFS)
        return fail(error, EXIT_SETUP,
                    "%s is read-only, so runs leave no record; use the shell's `wait`", state);
    g_autoptr(GPtrArray) runs = NULL;
    g_autoptr(GPtrArray) awaited = find_awaited(root, options->targets, deadline, &runs, error);
    if (awaited == NULL)
        return EXIT_USAGE;
    if (awaited->len == 0 || !known_runs_await(awaited, deadline)) {
        g_autofree char *waited = text_duration(limit);
        return fail(error, EXIT_STILL_RUNNING, "%s after %s; wait again, or see `lanes status`",
                    awaited->len > 0 ? "the run is still going" : "the build lock is still held",
                    waited);
    }
    g_ptr_array_unref(known_runs(root));
    return report(awaited, options->json, text, error);
}

int command_wait(char **arguments, GError **error)
{
    g_auto(Options) options;
    g_autoptr(GString) text = g_string_new(NULL);
    int code = options_parse(&options, arguments, "wait", error) ? await(&options, text, error)
                                                                 : EXIT_USAGE;
    if (options.json && *error != NULL)
        summary_append_error(text, *error);
    print_data(text, *error == NULL ? error : NULL);
    return code;
}
