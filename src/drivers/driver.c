#include "drivers/driver.h"

#include "base/hash.h"
#include "base/secrets.h"

#include <signal.h>

enum {
    TERM_TIMEOUT_MS = 700
};

void host_set_state(Host *host, HostState state)
{
    host->state = state;
    host->site->changed(host->site->data);
}

void host_give_up(Host *host, const char *fault)
{
    if (host->fault == NULL && !host->terminated)
        host->fault = g_strdup(fault);
    if (host->state == HOST_EXITED)
        return;
    host->terminated = true;
    g_clear_handle_id(&host->stop_timer, g_source_remove);
    bool runs = host->child != NULL && (host->collector == NULL || !child_has_exited(host->child));
    if (runs)
        child_end(host->child, SIGTERM, TERM_TIMEOUT_MS);
    host_set_state(host, runs ? HOST_STOPPING : HOST_EXITED);
}

void host_drain(Host *host)
{
    for (size_t i = 0; i < host->connections->len; i++)
        connection_drain(host->connections->pdata[i]);
}

void host_report_leftovers(Host *host, const char *who)
{
    const char *const *leftovers = child_leftovers(host->child);
    if (leftovers != NULL && leftovers[0] != NULL && !host->terminated)
        host->site->left_behind(who, leftovers, host->site->data);
}

void host_report_line(const char *line, void *host)
{
    const HostSite *site = ((Host *)host)->site;
    site->printed(line, site->data);
}

void host_send(Host *host, const GString *body)
{
    connection_send(host->connections->pdata[host->connections->len - 1], body);
}

bool host_repeats(Host *host, const char *body, size_t length)
{
    return !g_hash_table_add(host->frame_hashes, GSIZE_TO_POINTER(hash_bytes(body, length, 0)));
}

void host_answered(Host *host)
{
    host->answered = true;
    g_clear_pointer(&host->test_process, test_process_free);
    if (host->state == HOST_BUSY)
        host_set_state(host, HOST_IDLE);
}

void host_report_started(Host *host, const Test *test, const char *display_name)
{
    if (host->test_process != NULL)
        test_process_settle(host->test_process);
    if (host->listener != NULL && host->listener->started != NULL)
        host->listener->started(test, display_name, host->data);
}

void host_report_result(Host *host, const HostResult *result)
{
    if (host->listener != NULL && host->listener->finished != NULL)
        host->listener->finished(result, host->data);
}

void host_report_log(Host *host, LogLevel level, const char *text)
{
    const Framework *framework = host->catalog->framework;
    if (host->test_process != NULL && strstr(text, framework->test_process_greeting) != NULL)
        test_process_settle(host->test_process);
    if (framework->read_log != NULL)
        level = framework->read_log(level, text, host->last_level);
    host->last_level = level;
    if (level == LOG_REPEATED)
        return;
    if (host->driver->framing != NULL)
        child_log_line(host->child, text);
    if (host->listener == NULL || level == LOG_INFO)
        return;
    /* An adapter quotes a setting that it cannot read. */
    g_autofree char *shown = secrets_scrub(text);
    host->listener->logged(shown, level == LOG_ERROR, host->data);
}
