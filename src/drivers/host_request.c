/* A request to a host. */
#include "drivers/driver.h"
#include "drivers/host.h"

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

void host_run(Host *host, const Request *request, bool gathers, const HostListener *listener,
              void *data)
{
    begin_request(host, listener, data, false);
    host->has_run_tests = true;
    host->gathers = gathers;
    const Suite *suite = host->catalog->suite;
    if (suite->protocol == PROTOCOL_VSTEST &&
        host->catalog->framework->test_process_greeting != NULL)
        host->test_process =
            test_process_watch(host->mark, host->placed->testhost, on_test_process_lost, host);
    host->driver->run(host, request);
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
