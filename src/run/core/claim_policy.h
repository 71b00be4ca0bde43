/* What becomes of a host whose call is held. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    CLAIM_WAITS,
    CLAIM_GOES_ON, /* as far as this question is concerned */
    CLAIM_WITHDRAWS_HOST,
    CLAIM_RESTARTS_SUITE, /* in one request */
} ClaimRuling;

/* How far a host has got with its batch. */
typedef struct {
    bool has_request;
    int64_t request_usec; /* since that was sent */
    int64_t message_delay_usec;
    size_t open_tests; /* of the request, which have no result */
    size_t open_units; /* of the batch */
    bool has_result, is_past_set_up;
    bool tears_down_in_test; /* the last test's result comes after the assembly's teardown */
    bool would_lose_counts;  /* it holds coverage of tests that no withdrawal runs again */
} HostProgress;

/* It wants what another host owns. */
typedef struct {
    bool owner_is_ending;
    bool is_deadlock; /* the owner waits for it in turn */
    bool has_changed_outside;
} Conflict;

/* Whether results may still be on their way. They tell which unit it is at, and one may be a
 * failure. `held_usec` is how long its call has been held, as in what follows. */
bool may_await_results(const HostProgress *host, int64_t held_usec);

ClaimRuling rule_on_conflict(const HostProgress *host, int64_t held_usec, Conflict conflict);

/* The other hosts of a suite that has an assembly set-up, while one reaches outside before any. */
typedef struct {
    bool has_same_claim, has_other_claim; /* one of them is held too */
    bool is_past_set_up;
    bool is_starting;     /* one has a batch */
    int64_t request_usec; /* the longest that one has had its request */
    bool may_come;        /* units wait for a lane */
} OtherHosts;

ClaimRuling rule_on_set_up(const HostProgress *host, int64_t held_usec, OtherHosts others);

/* It writes or deletes a file that another host wrote, in a suite that has an assembly fixture. */
ClaimRuling rule_on_rewrite(const HostProgress *host, int64_t held_usec, bool deletes);

/* Whether to take all of a suite's `units` to share, rather than try each in a host of its own.
 * `found` have met an owner, and `clean` have run without. */
bool presumes_all_share(size_t units, size_t found, size_t clean);
