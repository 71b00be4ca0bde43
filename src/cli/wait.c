/* lanes wait */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/known_runs.h"
#include "cli/options.h"
#include "project/workspace.h"
#include "report/page.h"

/* After `lanes run &`, this command may well start before the run does. */
#define GRACE_USEC G_TIME_SPAN_SECOND
#define POLL_USEC 20000

/* Sets *runs, from which the result borrows. */
static GPtrArray *find_awaited(const char *root, char **words, GPtrArray **runs, GError **error)
{
    int64_t until = g_get_monotonic_time() + GRACE_USEC;
    for (;; g_usleep(POLL_USEC)) {
        g_clear_pointer(runs, g_ptr_array_unref);
        *runs = known_runs(root);
        g_autoptr(GPtrArray) picked = known_runs_pick(*runs, words, error);
        if (picked == NULL || picked->len > 0)
            return g_steal_pointer(&picked);
        if (g_get_monotonic_time() < until)
            continue;
        if ((*runs)->len == 0) {
            fail(error, EXIT_USAGE, "no run is going or on record here; start one: lanes run &");
            return NULL;
        }
        g_ptr_array_add(picked, (*runs)->pdata[(*runs)->len - 1]);
        return g_steal_pointer(&picked);
    }
}

static int report(const GPtrArray *runs, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Page page = {text};
    int code = EXIT_PASSED;
    for (size_t i = 0; i < runs->len; i++) {
        g_autoptr(Digest) digest = known_run_digest(runs->pdata[i], error);
        if (digest == NULL)
            return EXIT_USAGE;
        page_add(&page, STYLE_PLAIN, "Run ");
        digest_print_outcome(digest, &page);
        code = code != EXIT_PASSED ? code : (int)digest->exit_code;
    }
    print_data(text, error);
    return code;
}

int command_wait(char **arguments, GError **error)
{
    static const char *const flags[] = {"timeout", NULL};
    g_auto(Options) options;
    if (!options_parse_alone(&options, arguments, flags, error))
        return EXIT_USAGE;
    int64_t limit = options.config->settings.timeout_usec;
    int64_t deadline = limit > 0 ? g_get_monotonic_time() + limit : 0;
    g_autofree char *root = workspace_root();
    g_autoptr(GPtrArray) runs = NULL;
    g_autoptr(GPtrArray) awaited = find_awaited(root, options.targets, &runs, error);
    if (awaited == NULL)
        return EXIT_USAGE;
    if (!known_runs_await(awaited, deadline)) {
        g_autofree char *waited = text_duration(limit);
        return fail(error, EXIT_SETUP,
                    "the run is still going after %s; wait again, or see `lanes status`", waited);
    }
    g_ptr_array_unref(known_runs(root));
    return report(awaited, error);
}
