#include "cli/distribution.h"

#include "base/text.h"
#include "import/durations.h"

#include <stdio.h>

#define LEAST_WORKER_TIMEOUT_USEC G_TIME_SPAN_SECOND

static bool read_queue(Options *options, char **arguments, GError **error)
{
    if ((options->queue = queue_url_parse(options->config->settings.queue, error)) == NULL) {
        g_prefix_error(error, "--queue: ");
        return false;
    }
    for (; *arguments != NULL && strcmp(*arguments, "--") != 0; arguments++)
        if (g_str_has_suffix(*arguments, options->config->settings.queue))
            text_hide_logins(*arguments);
    g_auto(GStrv) removed = queue_url_clear_environment(options->queue);
    for (char **name = removed; *name != NULL; name++) {
        g_autofree char *shown = text_printable(*name, TEXT_LINE);
        if (strcmp(*name, "LANES_QUEUE") != 0)
            fprintf(stderr, "lanes: tests will not see %s, which holds the queue's password\n",
                    shown);
    }
    return true;
}

static bool check_worker(Options *options, GError **error)
{
    const Settings *settings = &options->config->settings;
    if (settings->shard != NULL)
        return fail(error, EXIT_USAGE,
                    "--shard and --queue are two ways to divide the tests; give one");
    if (settings->recheck || settings->repeat > 1 || settings->until_fail || settings->shuffle != 0)
        return fail(error, EXIT_USAGE,
                    "--recheck, --repeat, --until-fail and --shuffle are for one machine or a "
                    "shard; leave them out, or leave out --queue");
    if (settings->worker_timeout_usec < LEAST_WORKER_TIMEOUT_USEC)
        return fail(error, EXIT_USAGE, "--worker-timeout: expected 1s or more");
    return (options->queue_key = ci_queue_key(&options->ci, error)) != NULL;
}

bool distribution_read(Options *options, char **arguments, DistributionUse use, GError **error)
{
    const Settings *settings = &options->config->settings;
    if (settings->queue != NULL && !read_queue(options, arguments, error))
        return false;
    if (use != DISTRIBUTION_ALL)
        g_clear_pointer(&options->queue, queue_url_free);
    if (use == DISTRIBUTION_NONE)
        return true;
    options->ci = ci_place(environ, settings->run_key);
    if (options->queue != NULL && !check_worker(options, error))
        return false;
    if (settings->shard != NULL && !shard_parse(settings->shard, environ, &options->shard, error)) {
        g_prefix_error(error, "--shard: ");
        return false;
    }
    if (settings->failed && (settings->shard != NULL || options->queue != NULL))
        return fail(error, EXIT_USAGE,
                    "--failed rests on this machine's last run, which other jobs do not share; "
                    "leave it out, or leave out --%s",
                    settings->shard != NULL ? "shard" : "queue");
    if (settings->durations != NULL &&
        (options->durations = durations_from_path(settings->durations, error)) == NULL) {
        g_prefix_error(error, "--durations: ");
        return false;
    }
    return true;
}
