/* lanes status */
#include "base/collections.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/known_runs.h"
#include "cli/options.h"
#include "project/workspace.h"
#include "report/console/progress.h"
#include "report/event_log.h"
#include "run/plan/build_lock.h"

#define MAX_LINES 66

/* Both forms of the answer. */
typedef struct {
    ConsoleText out;
    json_t *document;
} Status;

static void add_entry(Status *status, const char *scope, const LockEntry *entry)
{
    console_text_add_line(&status->out, STYLE_PLAIN, "  %s  %-9s  pid %-7d  %s%s",
                          entry->holds ? "holds" : "waits",
                          entry->exclusive ? "exclusive" : "shared", entry->pid, entry->command,
                          entry->nested ? "  (under a holder)" : "");
    json_array_append_new(json_object_get(status->document, entry->holds ? "holders" : "waiters"),
                          json_pack("{s:i, s:o, s:b, s:b, s:s}", "pid", entry->pid, "command",
                                    json_text(entry->command), "exclusive", entry->exclusive,
                                    "nested", entry->nested, "scope", scope));
}

static bool add_locks(Status *status, const char *root, GError **error)
{
    static const char *const scopes[] = {
        [LOCK_WORKTREE] = "worktree", [LOCK_REPOSITORY] = "repository"};
    for (LockScope scope = LOCK_WORKTREE; scope <= LOCK_REPOSITORY; scope++) {
        g_autofree char *folder = build_lock_folder(scope, root);
        if (scope == LOCK_REPOSITORY && g_str_equal(folder, root))
            break;
        g_autoptr(GArray) entries = lock_entries(folder, error);
        if (entries == NULL)
            return false;
        if (entries->len > 0)
            g_string_append_printf(status->out.text, "Build lock (%s)\n", scopes[scope]);
        for (size_t i = 0; i < entries->len; i++)
            add_entry(status, scopes[scope], &g_array_index(entries, LockEntry, i));
    }
    if (status->out.text->len == 0)
        g_string_append(status->out.text, "The build lock is free.\n");
    return true;
}

static json_t *describe(const Totals *totals, int64_t usec)
{
    const Tally *tally = &totals->tally;
    return json_pack("{s:o, s:o, s:f, s:I, s:I, s:I, s:I, s:I, s:I}", "run_id",
                     json_text(totals->id), "results_folder", json_text(totals->results_folder),
                     "seconds", (double)usec / G_USEC_PER_SEC, "selected",
                     (json_int_t)totals->selection.selected * totals_rounds(totals), "passed",
                     (json_int_t)tally->passed, "failed", (json_int_t)tally->failed, "skipped",
                     (json_int_t)tally->skipped, "not_run", (json_int_t)tally->not_run,
                     "unaffected", (json_int_t)tally->unaffected);
}

typedef struct {
    Totals *totals;
    ConsoleProgress *progress;
} Progress;

static void follow(const Event *event, void *data)
{
    Progress *progress = data;
    totals_add(progress->totals, event);
    console_progress_add(progress->progress, event);
}

static bool add_live_run(Status *status, const KnownRun *run, pid_t pid, GError **error)
{
    g_autoptr(Totals) totals = totals_new(run->id);
    Progress progress = {totals, console_progress_new(totals)};
    bool is_read = event_log_read(run->log, follow, &progress, error);
    int64_t usec = MAX(g_get_real_time() - totals->started_at, totals->usec);
    console_text_add_line(&status->out, STYLE_PLAIN, "Run %s (pid %d) %s", run->id, pid,
                          totals->has_selection ? "is testing"
                                                : "is waiting, building or discovering");
    if (totals->has_selection)
        console_progress_print_block(progress.progress, &status->out, usec, MAX_LINES);
    console_progress_free(progress.progress);

    json_t *object = describe(totals, usec);
    json_object_set_new(object, "pid", json_integer(pid));
    json_object_set_new(object, "testing", json_boolean(totals->has_selection));
    json_array_append_new(json_object_get(status->document, "runs"), object);
    return is_read;
}

static bool add_last_run(Status *status, const KnownRun *run, GError **error)
{
    g_autoptr(Totals) totals = known_run_totals(run, error);
    if (totals == NULL)
        return false;
    console_text_add(&status->out, STYLE_PLAIN, "Last run ");
    totals_print_outcome(totals, &status->out);
    json_t *object = describe(totals, totals->usec);
    json_object_set_new(object, "verdict", json_string(verdict_names[totals->verdict]));
    json_object_set_new(object, "exit_code", json_integer(totals->exit_code));
    json_object_set_new(status->document, "last_run", object);
    return true;
}

static bool add_runs(Status *status, const char *root, GError **error)
{
    g_autoptr(GPtrArray) runs = known_runs(root);
    const KnownRun *last = NULL;
    for (EACH(const KnownRun, run, runs)) {
        pid_t pid;
        if (!known_run_is_live(run, &pid))
            last = run;
        else if (!add_live_run(status, run, pid, error))
            return false;
    }
    if (json_array_size(json_object_get(status->document, "runs")) == 0)
        g_string_append(status->out.text, "No run is going.\n");
    return last == NULL || add_last_run(status, last, error);
}

int command_status(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (!options_parse(&options, arguments, "status", error))
        return EXIT_USAGE;
    if (options.targets[0] != NULL)
        return fail(error, EXIT_USAGE, "`lanes status` takes no argument but --json");
    g_autofree char *root = workspace_root();
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) document = json_pack("{s:i, s:[], s:[], s:[], s:n}", "version", 1, "holders",
                                           "waiters", "runs", "last_run");
    Status status = {{text}, document};
    if (!add_locks(&status, root, error) || !add_runs(&status, root, error))
        return EXIT_SETUP;
    return print_answer(options.json, document, text, error);
}
