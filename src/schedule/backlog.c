#include "schedule/backlog.h"

#include "base/collections.h"
#include "schedule/admission.h"

#include <stdlib.h>

enum {
    GUESSED_TEST_USEC = 100000,
    GUESSED_HOST_USEC = 400000,
};

Backlog *backlog_new(const Unit *unit, SuiteCosts costs)
{
    return NEW(Backlog, .suite = unit->suite, .needs = unit->needs,
               .computes = demand_computes(unit->demand), .costs = costs,
               .alone = g_ptr_array_new(), .keyed = g_ptr_array_new(), .known = g_ptr_array_new(),
               .guessed = g_ptr_array_new(), .ordered = g_ptr_array_new());
}

void backlog_free(void *data)
{
    Backlog *backlog = data;
    g_ptr_array_unref(backlog->alone);
    g_ptr_array_unref(backlog->keyed);
    g_ptr_array_unref(backlog->known);
    g_ptr_array_unref(backlog->guessed);
    g_ptr_array_unref(backlog->ordered);
    g_free(backlog);
}

int64_t backlog_test_usec(const Backlog *backlog)
{
    return backlog->seen_tests == 0 ? GUESSED_TEST_USEC
                                    : MAX(backlog->seen_usec / backlog->seen_tests, 1);
}

void backlog_add_sample(Backlog *backlog, int64_t tests, int64_t usec, int64_t wait_usec)
{
    backlog->seen_usec += MAX(usec - wait_usec, 0);
    backlog->seen_tests += tests;
    if (wait_usec == 0)
        return;
    backlog->seen_waits += (double)tests;
    backlog->kept_waits += (double)tests * MIN((double)usec / (double)wait_usec, 1);
}

/* A wait may stand behind a condition that never holds. */
static int64_t likely_wait(const Backlog *backlog, int64_t usec)
{
    return backlog->seen_waits == 0
               ? usec
               : (int64_t)((double)usec * backlog->kept_waits / backlog->seen_waits);
}

int64_t backlog_unit_usec(const Backlog *backlog, const Unit *unit)
{
    return unit->expected_usec != UNKNOWN_USEC ? unit->expected_usec
                                               : likely_wait(backlog, unit->wait_usec) +
                                                     unit->tests->len * backlog_test_usec(backlog);
}

int64_t backlog_usec(const Backlog *backlog)
{
    return backlog->known_usec + likely_wait(backlog, backlog->wait_usec) +
           backlog->guessed_tests * backlog_test_usec(backlog);
}

size_t backlog_units(const Backlog *backlog)
{
    return backlog->alone->len + backlog->keyed->len + backlog->known->len + backlog->guessed->len +
           backlog->ordered->len;
}

bool backlog_is_guess(const Backlog *backlog)
{
    return backlog->guessed_tests * backlog_test_usec(backlog) >
           likely_wait(backlog, backlog->wait_usec);
}

bool backlog_is_blind(const Backlog *backlog)
{
    return backlog->seen_tests == 0 && backlog_is_guess(backlog);
}

int64_t backlog_host_usec(const Backlog *backlog)
{
    if (backlog->suite->protocol == PROTOCOL_COMMAND)
        return 0;
    return backlog->costs.host_start_usec > 0 ? backlog->costs.host_start_usec : GUESSED_HOST_USEC;
}

void backlog_count(Backlog *backlog, const Unit *unit, int64_t sign)
{
    if (unit->expected_usec == UNKNOWN_USEC) {
        backlog->guessed_tests += sign * unit->tests->len;
        backlog->wait_usec += sign * unit->wait_usec;
        return;
    }
    backlog->known_usec += sign * unit->expected_usec;
    backlog->cpu_usec += sign * (unit->expected_usec * unit->demand.cpu_percent / 100);
    backlog->sampled_usec += unit->demand.cpu_percent > 0 ? sign * unit->expected_usec : 0;
    backlog->failed_last += unit->failed_last ? (int)sign : 0;
}

/* A polluter costs a new host unless it goes last, so it does if it is shorter than that. */
static int64_t urgency(const Backlog *backlog, const Unit *unit)
{
    int64_t usec = backlog_unit_usec(backlog, unit);
    return unit->pollutes && usec <= backlog_host_usec(backlog) ? -1 : usec;
}

static int shortest_first(const void *left, const void *right, void *backlog)
{
    int64_t difference = urgency(backlog, *(Unit **)left) - urgency(backlog, *(Unit **)right);
    return (difference > 0) - (difference < 0);
}

void backlog_file(Backlog *backlog, Unit *unit)
{
    if (unit->alone || unit->keys->len > 0)
        g_ptr_array_add(unit->alone ? backlog->alone : backlog->keyed, unit);
    else if (unit->position > 0)
        g_ptr_array_add(backlog->ordered, unit);
    else
        g_ptr_array_add(unit->expected_usec != UNKNOWN_USEC ? backlog->known : backlog->guessed,
                        unit);
}

GPtrArray *backlog_longest(const Backlog *backlog)
{
    GPtrArray *known = backlog->known, *guessed = backlog->guessed;
    if (known->len == 0 || guessed->len == 0)
        return known->len > 0 ? known : guessed->len > 0 ? guessed : NULL;
    bool known_wins = urgency(backlog, known->pdata[known->len - 1]) >
                      urgency(backlog, guessed->pdata[guessed->len - 1]);
    return known_wins ? known : guessed;
}

int64_t backlog_longest_usec(const Backlog *backlog)
{
    GPtrArray *units = backlog_longest(backlog);
    int64_t longest = units == NULL ? 0 : backlog_unit_usec(backlog, units->pdata[units->len - 1]);
    for (size_t i = 0; i < backlog->ordered->len; i++)
        longest = MAX(longest, backlog_unit_usec(backlog, backlog->ordered->pdata[i]));
    return longest;
}

void backlog_sort(Backlog *backlog)
{
    g_ptr_array_sort_with_data(backlog->keyed, shortest_first, backlog);
    g_ptr_array_sort_with_data(backlog->known, shortest_first, backlog);
    g_ptr_array_sort_with_data(backlog->guessed, shortest_first, backlog);
    g_ptr_array_sort(backlog->ordered, unit_compare_positions);
}

bool backlog_find(const Backlog *backlog, int64_t position, size_t *out_index)
{
    const GPtrArray *units = backlog->ordered;
    const Unit *wanted = &(Unit){.position = position};
    void **found = units->len == 0 ? NULL
                                   : bsearch(&wanted, units->pdata, units->len, sizeof(void *),
                                             unit_compare_positions);
    *out_index = found != NULL ? found - units->pdata : 0;
    return found != NULL;
}

bool backlog_takes(const Backlog *backlog, const Unit *unit)
{
    return backlog_is_like(backlog, unit->suite, unit->needs) &&
           (unit->position > 0 || backlog->computes == demand_computes(unit->demand));
}

bool backlog_is_like(const Backlog *backlog, const Suite *suite, Needs needs)
{
    return backlog->suite == suite && backlog->needs.services == needs.services &&
           backlog->needs.resources == needs.resources && backlog->needs.network == needs.network &&
           backlog->needs.is_outside == needs.is_outside;
}
