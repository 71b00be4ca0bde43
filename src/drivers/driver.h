/* What a protocol has to supply, and what the shared part of a host offers it. */
#pragma once
#include "base/connection.h"
#include "base/json.h"
#include "drivers/coverage/collector.h"
#include "drivers/host_site.h"
#include "drivers/request.h"
#include "drivers/setup.h"
#include "drivers/test_process.h"

typedef struct {
    const Framing *framing; /* NULL for a driver that has no connection */
    int64_t message_delay_usec;
    unsigned stop_timeout_ms;
    bool exit_code_counts; /* a failure after being asked to exit is the tests' fault */
    /* Adds to the arguments, which start with `dotnet`. The host is to connect to `port`. */
    void (*command_line)(Host *host, int port, GStrvBuilder *argv);
    void (*connected)(Host *host);
    /* NULL for what is not JSON. Without this function, json_parse reads a frame. */
    json_t *(*parse)(Host *host, const char *body, size_t length);
    void (*received)(Host *host, const json_t *message);
    void (*discover)(Host *host);
    void (*run)(Host *host, const Request *request);
    void (*stop)(Host *host);
} Driver;

extern const Driver vstest_driver, mtp_driver, command_driver;

struct Host {
    const Driver *driver;
    const HostSite *site;
    Catalog *catalog;
    const Suite
        *placed; /* the paths that it is given: the catalog's, or those in its lane's copy */
    HostMode mode;
    HostState state;
    HostSetup setup;
    char *mark;
    char *trace_path; /* for --diag, or NULL */
    char **variables;

    Child *child;
    TestProcess *test_process; /* during a request, where the framework has one */
    int64_t died_at;           /* on the monotonic clock */
    int listening_fd;
    unsigned accept_source, stop_timer, stop_timeout_ms;
    bool awaited;           /* lane_connected is still owed */
    GPtrArray *connections; /* the last is the one that takes requests */

    GHashTable *frame_hashes; /* of the messages that have told of tests */

    const HostListener *listener;
    void *data;
    LogLevel last_level;
    bool discovering, answered, has_refused, has_run_tests, gathers;
    bool skips_profiling;
    bool asked_to_stop, terminated;
    char *fault; /* why lanes had to end it */

    char *coverage_folder; /* where its report goes; NULL when it collects none */
    Collector *collector;  /* VSTest */

    int request_id;         /* MTP */
    const Request *request; /* commands: what is being run, and how far it has got */
    size_t position;
    int64_t started_at;
};

void host_send(Host *host, const GString *body);
void host_set_state(Host *host, HostState state);

/* Ends it, for a fault that host_describe_death then gives: "closed its connection". NULL is for no
 * fault. */
void host_give_up(Host *host, const char *fault);

/* Takes all that it has sent so far. */
void host_drain(Host *host);

/* Whether it has sent these very bytes before. */
bool host_repeats(Host *host, const char *body, size_t length);

/* The request has been answered to its end. */
void host_answered(Host *host);

void host_report_started(Host *host, const Test *test, const char *display_name);
void host_report_result(Host *host, const HostResult *result);
void host_report_log(Host *host, LogLevel level, const char *text);
void host_report_line(const char *line, void *host); /* that it has printed */
void host_report_leftovers(Host *host, const char *who);
