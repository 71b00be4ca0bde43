/* What follows the loss of a host or a service: blame where it is certain, and new requests for the
 * rest. Each function is about the current request, and `state` is that of its host. */
#pragma once
#include "run/core/pending_requests.h"
#include "run/core/request_state.h"

void recover_from_crash(PendingRequests *pending, RequestState *state, const HostLoss *lost,
                        int64_t now);

/* `noticed_at` is when it was found overdue. */
void recover_from_hang(PendingRequests *pending, RequestState *state, const HostLoss *lost,
                       int64_t noticed_at);

/* The request's first unit fails, and the rest become a new request. */
void recover_from_failed_service(PendingRequests *pending, const SuiteError *fault);

/* Fails the tests that were running when a service died. Returns whether there were any. */
bool recovery_blame_service(RequestState *state, const SuiteError *fault, int64_t now);

/* Returns true when the request is dealt with and needs no host: its suspect takes the blame, or
 * its tests have cost too many hosts. Any that can still run become a new request. */
bool recovery_takes_over(PendingRequests *pending);
