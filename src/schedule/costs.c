#include "schedule/costs.h"

#include "base/collections.h"

/* Running and reporting a test costs about this, however quick its body is. */
#define LEAST_TEST_USEC 100
#define GUESSED_TEST_USEC 100000

struct Costs {
    const Durations *durations;
    int64_t mean_usec;
    GHashTable *tests; /* Test -> usec */
};

Costs *costs_new(const Durations *durations)
{
    int64_t usec = 0, tests = 0;
    for (size_t i = 0; durations != NULL && i < durations->classes->len; i++) {
        const ClassDuration *class = durations->classes->pdata[i];
        usec += class->usec;
        tests += class->tests;
    }
    return NEW(Costs, durations, tests > 0 ? MAX(usec / tests, LEAST_TEST_USEC) : GUESSED_TEST_USEC,
               g_hash_table_new(NULL, NULL));
}

void costs_free(Costs *costs)
{
    g_hash_table_unref(costs->tests);
    g_free(costs);
}

static size_t rows_of(GHashTable *rows, const Test *test)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(rows, test->method));
}

/* A report counts rows that discovery cannot see, so times are shared out, never multiplied. */
void costs_add_class(Costs *costs, const GPtrArray *members)
{
    const Test *first = members->pdata[0];
    const ClassDuration *class = costs->durations == NULL
                                     ? NULL
                                     : durations_find(costs->durations, first->suite->label,
                                                      first->suite->name, first->class_name);
    if (class == NULL)
        return;

    int64_t listed_usec = 0, listed_tests = 0, unlisted = 0;
    TABLE_FOREACH_VALUE(class->methods, value) {
        const MethodDuration *method = value;
        listed_usec += method->usec;
        listed_tests += method->tests;
    }
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    for (EACH(Test, test, members)) {
        g_hash_table_insert(rows, test->method, GSIZE_TO_POINTER(rows_of(rows, test) + 1));
        unlisted += !g_hash_table_contains(class->methods, test->method);
    }

    /* Tests that overlap sum to more than their class. */
    double scale = MIN((double)class->usec / (double)MAX(listed_usec, 1), 1);
    int64_t rest = MAX(class->usec - listed_usec, 0);
    bool are_new = listed_tests >= class->tests && unlisted < members->len;
    for (EACH(Test, test, members)) {
        const MethodDuration *method = g_hash_table_lookup(class->methods, test->method);
        int64_t usec =
            method != NULL ? (int64_t)((double)method->usec * scale) / (int64_t)rows_of(rows, test)
            : are_new      ? class->usec / MAX(class->tests, 1)
                           : (unlisted < members->len ? rest : class->usec) / MAX(unlisted, 1);
        usec += are_new || unlisted == 0 ? rest / members->len : 0;
        g_hash_table_insert(costs->tests, test, GSIZE_TO_POINTER(MAX(usec, LEAST_TEST_USEC)));
    }
}

int64_t costs_of_unit(const Costs *costs, const Unit *unit, int64_t *known)
{
    int64_t total = 0;
    for (EACH(const Test, test, unit->tests)) {
        int64_t usec = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(costs->tests, test));
        total += usec > 0 ? usec : costs->mean_usec;
        if (known != NULL)
            *known += usec > 0;
    }
    return total;
}
