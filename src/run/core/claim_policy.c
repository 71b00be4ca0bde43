#include "run/core/claim_policy.h"

#include <glib.h>

/* For a second host to get its batch, and on top of twice the first's time to make its call. */
#define SECOND_HOST_USEC (3 * G_TIME_SPAN_SECOND)

enum {
    UNITS_PER_SAMPLE = 8,
    LEAST_SAMPLES = 2,
    MOST_SAMPLES = 12,
};

bool may_await_results(const HostProgress *host, int64_t held_usec)
{
    return host->has_request && host->open_tests > 1 && held_usec < host->message_delay_usec;
}

ClaimRuling rule_on_conflict(const HostProgress *host, int64_t held_usec, Conflict conflict)
{
    bool may_withdraw = !conflict.owner_is_ending && !conflict.has_changed_outside &&
                        !host->would_lose_counts && host->open_units > 0;
    if (!may_withdraw && !conflict.is_deadlock)
        return CLAIM_WAITS;
    return may_await_results(host, held_usec) ? CLAIM_WAITS : CLAIM_WITHDRAWS_HOST;
}

ClaimRuling rule_on_set_up(const HostProgress *host, int64_t held_usec, OtherHosts others)
{
    if (host->is_past_set_up || others.is_past_set_up || !(others.is_starting || others.may_come))
        return CLAIM_GOES_ON;
    if (others.has_same_claim)
        return held_usec < host->message_delay_usec ? CLAIM_WAITS : CLAIM_RESTARTS_SUITE;
    if (others.has_other_claim)
        return CLAIM_GOES_ON;
    /* With no second host to compare with, only one request is safe. */
    if (!others.is_starting)
        return held_usec < SECOND_HOST_USEC ? CLAIM_WAITS : CLAIM_RESTARTS_SUITE;
    int64_t own_usec = MAX(host->request_usec - held_usec, 0);
    return others.request_usec < 2 * own_usec + SECOND_HOST_USEC ? CLAIM_WAITS : CLAIM_GOES_ON;
}

ClaimRuling rule_on_rewrite(const HostProgress *host, int64_t held_usec, bool deletes)
{
    if (!host->has_request)
        return CLAIM_GOES_ON;
    if (host->open_tests <= (host->tears_down_in_test ? 1 : 0))
        return CLAIM_RESTARTS_SUITE;
    if (held_usec < host->message_delay_usec)
        return CLAIM_WAITS;
    /* A set-up that empties a folder would do so for each batch. */
    return deletes && !host->is_past_set_up ? CLAIM_RESTARTS_SUITE : CLAIM_GOES_ON;
}

bool presumes_all_share(size_t units, size_t found, size_t clean)
{
    return found >= CLAMP(units / UNITS_PER_SAMPLE, LEAST_SAMPLES, MOST_SAMPLES) &&
           found > 2 * clean;
}
