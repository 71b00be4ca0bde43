#include "cli/known_runs.h"

#include "base/collections.h"
#include "base/text.h"
#include "run/previous_runs.h"

#include <stdio.h>

#define POLL_USEC 20000

GPtrArray *known_runs(const char *root)
{
    g_auto(GStrv) notices = NULL;
    GPtrArray *runs = previous_runs(root, &notices);
    for (char **sentence = notices; *sentence != NULL; sentence++) {
        g_autofree char *text = text_printable(*sentence, TEXT_LINE);
        fprintf(stderr, "lanes: %s\n", text);
    }
    return runs;
}

GPtrArray *known_runs_pick(const GPtrArray *runs, char **words, GError **error)
{
    g_autoptr(GPtrArray) picked = g_ptr_array_new();
    for (EACH(KnownRun, run, runs))
        if (words[0] == NULL ? known_run_is_live(run, NULL) : g_str_equal(run->id, words[0]))
            g_ptr_array_add(picked, run);
    if (words[0] != NULL && words[1] != NULL)
        return fail_null(error, EXIT_USAGE, "expected one run, or none for all that are going");
    if (words[0] != NULL && picked->len == 0)
        return fail_null(error, EXIT_USAGE,
                         "no run here has the id \"%s\"; `lanes status` shows the ids", words[0]);
    return g_steal_pointer(&picked);
}

bool known_runs_await(const GPtrArray *runs, int64_t deadline)
{
    for (EACH(const KnownRun, run, runs)) {
        while (known_run_is_live(run, NULL)) {
            if (deadline != 0 && g_get_monotonic_time() >= deadline)
                return false;
            g_usleep(POLL_USEC);
        }
    }
    return true;
}
