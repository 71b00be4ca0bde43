/* One request that a host is working on: passes its results on, and times what is running. */
#pragma once
#include "run/core/batch_spec.h"
#include "run/core/result_matcher.h"

/* A test that has started and has no result yet. */
typedef struct {
    Test *test; /* a copy of its names, as the host gave them */
    int64_t since;
    int64_t limit_usec; /* 0 for none */
    bool called_slow;
    /* It makes its rows as it runs, and has given one. No host says whether more will follow. */
    bool between_rows;
} Running;

typedef struct {
    const BatchSpec *spec;
    const Request *request;
    ResultMatcher *matcher;
    GHashTable *running; /* id -> Running */
    GString *errors;     /* that the host logged */
    char *last_warning;
    char *last_finished; /* a name */
    int64_t last_message_at;
    int64_t paused_usec;        /* since then */
    int64_t message_delay_usec; /* how long after an event the host is sure to have told of it */
    int64_t quiet_limit_usec;   /* for the times when no test is running; 0 for none */
    bool gathers;               /* the last test seen running may be far from the last that ran */
} RequestState;

RequestState *request_state_new(const BatchSpec *spec, const Request *request,
                                int64_t message_delay_usec, bool gathers, int64_t now);

/* Also waives the tests that have come under new names. */
void request_state_free(RequestState *state);

/* What the host says. The second returns whether that was a requested test's first result. */
void request_on_started(RequestState *state, const Test *test, const char *display_name,
                        int64_t now);
bool request_on_result(RequestState *state, const HostResult *result, int64_t now);
void request_on_log(RequestState *state, const char *text, bool is_error);

/* Puts off every limit by this long. */
void request_pause(RequestState *state, int64_t usec);

/* Whether a test, or the quiet between tests, is past its limit. Gives a slow test its notice. */
bool request_is_overdue(RequestState *state, int64_t now);

/* Whether that test is past its limit. */
bool request_has_timed_out(const RequestState *state, const Running *running, int64_t now);

/* Reports the errors that the host has logged. */
void request_report_errors(RequestState *state);

/* Reports a result that lanes decided on, and matches it. */
void request_settle(RequestState *state, const HostResult *result);

/* After a complete answer: reports each test that the host left without a result. */
void request_report_missing(const RequestState *state);
char *request_why_missing(const RequestState *state);

/* For a request that is cut short: reports the rows that a theory may still have owed. */
void request_report_cut_rows(const RequestState *state, const char *reason);
