/* A request to a host, and the replies that come back. */
#include "drivers/driver.h"

#include "base/hash.h"
#include "base/secrets.h"

#include <string.h>

static void begin_request(Host *host, const HostListener *listener, void *data, bool discovering)
{
    host->listener = listener;
    host->data = data;
    host->discovering = discovering;
    host->answered = false;
    host->state = HOST_BUSY;
    if (host->child != NULL)
        lane_give_to(host->site->lane, child_id(host->child));
}

void host_discover(Host *host, const HostListener *listener, void *data)
{
    begin_request(host, listener, data, true);
    host->driver->discover(host);
}

static void on_test_process_lost(const char *death, void *data)
{
    host_give_up(data, death);
}

void host_run(Host *host, const Request *request, const HostListener *listener, void *data)
{
    begin_request(host, listener, data, false);
    host->has_run_tests = true;
    const Suite *suite = host->catalog->suite;
    if (suite->protocol == PROTOCOL_VSTEST &&
        host->catalog->framework->test_process_greeting != NULL)
        host->test_process = test_process_watch(host->mark, host->catalog->placed->testhost,
                                                on_test_process_lost, host);
    host->driver->run(host, request);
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

bool host_has_answered(const Host *host)
{
    return host->answered;
}

void host_detach(Host *host)
{
    host_drain(host);
    host->listener = NULL;
    host->request = NULL;
}

int64_t host_message_delay_usec(const Host *host)
{
    return host->driver->message_delay_usec;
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
