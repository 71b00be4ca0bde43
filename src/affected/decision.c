#include "affected/decision.h"

#include "base/collections.h"

/* Clocks differ from machine to machine, but not by this much. */
#define MOST_SKEW_USEC G_TIME_SPAN_HOUR

static bool is_recent(int64_t time, DecisionTerms terms)
{
    return time != 0 && (terms.expiry_usec == 0 || terms.now - time < terms.expiry_usec);
}

static const char *first_change(Current *current, const Record *record)
{
    for (EACH(const Trace, trace, record->traces))
        if (current_change(current, trace) != NULL)
            return current_change(current, trace);
    return record->traces->len == 0 ? "nothing is known of what it uses" : NULL;
}

const char *decide_by_record(Current *current, const Record *record, DecisionTerms terms)
{
    if (record == NULL)
        return "it has no record";
    const char *change = first_change(current, record);
    if (record->has_failed)
        return "it failed when it last ran";
    if (change != NULL)
        return change;
    /* The history knows only of binaries, and takes a failure that other inputs explain for a
     * flake. */
    if (is_recent(record->flaky_at, terms) ||
        (is_recent(terms.flaked_at, terms) && terms.flaked_at > record->mended_at))
        return "it is flaky";
    return is_recent(record->at, terms) && record->at < terms.now + MOST_SKEW_USEC
               ? NULL
               : "its record has expired";
}

static bool is_complete(const Record *record)
{
    for (EACH(const Trace, trace, record->traces))
        if (trace->fault != NULL)
            return false;
    return record->traces->len > 0;
}

void decision_replace_record(Current *current, const char *test_name, Record *record)
{
    void *key = records_key(test_name);
    Record *earlier = g_hash_table_lookup(current->records->by_test, key);
    if (earlier != NULL && earlier != record) {
        record->flaky_at = MAX(record->flaky_at, earlier->flaky_at);
        record->mended_at = MAX(record->mended_at, earlier->mended_at);
        if (earlier->has_failed && !record->has_failed && is_complete(earlier))
            *(first_change(current, earlier) == NULL ? &record->flaky_at : &record->mended_at) =
                record->at;
    }
    g_hash_table_insert(current->records->by_test, key, record);
}
