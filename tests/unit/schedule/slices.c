#include "schedule/slices.h"

#include <string.h>

/* A digit is a unit of that many seconds, and a blank a unit that is taken. A letter is one that a
 * host has, and will be done with in 0 (a), 1 (b) or more seconds. '!' marks the next as failed.
 * Returns the place in the text at which a new host begins, or -1. */
static int choose(const char *picture, SliceTerms terms, int lanes)
{
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(int64_t));
    for (int lane = 0; lane < lanes; lane++)
        g_array_append_val(starts, terms.host_usec);
    terms.starts = starts;
    terms.next_host_usec = terms.host_usec;
    g_autoptr(GArray) units = g_array_new(false, false, sizeof(SliceUnit));
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(int));
    for (int i = 0, position = 1; picture[i] != '\0'; position += picture[i++] != '!') {
        char before = picture[MAX(i, 1) - 1];
        SliceUnit unit = {position, picture[i] - '0', before == '!',
                          g_ascii_isalpha(before) ? before - 'a' : NO_HOST_AHEAD};
        if (g_ascii_isdigit(picture[i])) {
            g_array_append_val(units, unit);
            g_array_append_val(places, i);
        }
    }
    Slice slice;
    return slice_choose(units, terms, &slice) ? g_array_index(places, int, slice.first) : -1;
}

static void test_choices(void)
{
    static const struct {
        const char *picture;
        SliceTerms terms;
        int lanes, place;
    } cases[] = {
        {"1239", {16, 1}, 2, 0},            /* one lane has time for all */
        {"1239", {9, 1}, 2, 3},             /* the longest slice first */
        {"1239", {9, 1}, 1, 0},             /* but one lane needs only one host */
        {"1!239", {9, 1}, 2, 0},            /* or that of a failure */
        {"1239", {9, 1, true}, 2, 0},       /* a guess is no reason to leave the front */
        {"b2222222", {3, 1, true}, 2, 3},   /* guesses begin far apart */
        {"c2222", {6, 1}, 1, 3},            /* where the host ahead runs out of time */
        {"c22 1", {9, 1}, 1, 4},            /* what no host will come to */
        {"c22", {9, 1, false, true}, 1, 2}, /* the cut that ends soonest */
        {"b2", {9, 2, false, true}, 1, -1}, /* a new host would be too late */
        {"a2", {9, 0, false, false}, 1, 1}, /* unless the user has asked for it */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].picture);
        g_assert_cmpint(choose(cases[i].picture, cases[i].terms, cases[i].lanes), ==,
                        cases[i].place);
    }
}

/* The slices of a plan never overlap, have no gap inside, and leave only what a host will reach. */
static void test_plans_cover_the_units(void)
{
    for (int round = 0; round < 500; round++) {
        g_autoptr(GArray) units = g_array_new(false, false, sizeof(SliceUnit));
        g_autoptr(GArray) starts = g_array_new(false, false, sizeof(int64_t));
        for (int i = g_test_rand_int_range(1, 60), position = 1; i > 0; i--, position++) {
            bool jumps = g_test_rand_int_range(0, 8) == 0;
            position += jumps;
            SliceUnit unit = {position, g_test_rand_int_range(0, 1000), false,
                              jumps && g_test_rand_bit() ? g_test_rand_int_range(0, 2000)
                                                         : NO_HOST_AHEAD};
            g_array_append_val(units, unit);
        }
        for (int i = g_test_rand_int_range(1, 12); i > 0; i--)
            g_array_append_vals(starts, &(int64_t){g_test_rand_int_range(0, 2000)}, 1);
        g_autoptr(GArray) slices = partition_plan(units, starts, 100, 0);
        const Slice *slice = (const Slice *)slices->data;
        size_t used = 0;
        for (Slice range = {0}; range.end < units->len;) {
            range = partition_range_at(units, range.end);
            size_t at = range.first;
            if (g_array_index(units, SliceUnit, at).reached_usec != NO_HOST_AHEAD)
                at = used < slices->len ? MIN(slice[used].first, range.end) : range.end;
            for (; at < range.end; at = slice[used++].end)
                g_assert_true(used < slices->len && slice[used].first == at);
            g_assert_cmpuint(at, ==, range.end);
        }
        g_assert_cmpuint(used, ==, slices->len);
    }
}

/* Lanes that are ready at 0, 3 and 6 end together only if the slices take 9, 6 and 3. */
static void test_late_lanes_get_short_slices(void)
{
    g_autoptr(GArray) units = g_array_new(false, false, sizeof(SliceUnit));
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(int64_t));
    const int64_t usec[] = {2, 1, 8, 1, 3, 3}, wanted[] = {3, 9, 6};
    for (size_t i = 0; i < G_N_ELEMENTS(usec); i++)
        g_array_append_val(units, ((SliceUnit){(int64_t)i + 1, usec[i], false, NO_HOST_AHEAD}));
    g_array_append_vals(starts, (int64_t[]){0, 3, 6}, 3);
    g_autoptr(GArray) slices = partition_plan(units, starts, 1, 0);
    g_assert_cmpuint(slices->len, ==, G_N_ELEMENTS(wanted));
    for (size_t i = 0; i < slices->len; i++)
        g_assert_cmpint(g_array_index(slices, Slice, i).usec, ==, wanted[i]);
}

static void test_starts_halve_the_time(void)
{
    const int64_t usec[] = {1, 1, 1, 1, 12}, wanted[] = {17, 2, 4, 2, 16};
    int64_t ranks[G_N_ELEMENTS(usec)];
    slice_rank_starts(usec, G_N_ELEMENTS(usec), ranks);
    g_assert_cmpmem(ranks, sizeof ranks, wanted, sizeof wanted);
}

static void test_no_slice_begins_after_the_end(void)
{
    g_autoptr(GArray) units = g_array_new(false, false, sizeof(SliceUnit));
    g_array_append_val(units, ((SliceUnit){.position = 1, .usec = 0, .reached_usec = 5000}));
    Slice slice;
    g_assert_false(slice_choose(units,
                                (SliceTerms){.target_usec = 1000,
                                             .host_usec = 100,
                                             .is_guess = true,
                                             .must_gain = true},
                                &slice) &&
                   slice.first == units->len);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/slices/choices", test_choices);
    g_test_add_func("/slices/plans-cover-the-units", test_plans_cover_the_units);
    g_test_add_func("/slices/late-lanes-get-short-slices", test_late_lanes_get_short_slices);
    g_test_add_func("/slices/starts-halve-the-time", test_starts_halve_the_time);
    g_test_add_func("/slices/none-after-the-end", test_no_slice_begins_after_the_end);
    return g_test_run();
}
