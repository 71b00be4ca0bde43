/* Discovered tests to try filters on. */
#pragma once
#include "model/test.h"

#include <string.h>

static inline const Suite *sample_suite(FrameworkId framework)
{
    static Suite *suites[FRAMEWORK_TUNIT + 1];
    if (suites[framework] == NULL) {
        suites[framework] = suite_new("Shop.Tests", PROTOCOL_VSTEST);
        suites[framework]->framework = framework;
        suites[framework]->path = g_strdup("Shop.Tests.dll");
    }
    return suites[framework];
}

static inline GPtrArray *sample_list(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)test_free);
}

/* Adds a test that is named as its framework names it. `fixture` is the class with any arguments,
 * and `row` the method with any arguments. */
static inline Test *sample_add(GPtrArray *tests, FrameworkId framework, const char *fixture,
                               const char *row)
{
    Test *test = test_new(sample_suite(framework));
    test->id = g_strdup_printf("id-%u", tests->len);
    test->class_name = g_strndup(fixture, strcspn(fixture, "("));
    test->method = g_strndup(row, strcspn(row, "("));
    test->name = g_strconcat(fixture, ".", row, NULL);
    test->display_name = g_strdup(framework == FRAMEWORK_XUNIT2 ? test->name : row);
    test->qualified_name = framework == FRAMEWORK_NUNIT
                               ? g_strdup(test->name)
                               : g_strconcat(test->class_name, ".", test->method, NULL);
    g_ptr_array_add(tests, test);
    return test;
}

/* Compares with a character for each test: x where it matches, and . where it does not. */
#define assert_selects(matches, filter, tests, text, expected)                                     \
    do {                                                                                           \
        g_autoptr(GString) marks = g_string_new(NULL);                                             \
        for (size_t at = 0; at < (tests)->len; at++)                                               \
            g_string_append_c(marks, matches(filter, (tests)->pdata[at]) ? 'x' : '.');             \
        g_test_message("%s", text);                                                                \
        g_assert_cmpstr(marks->str, ==, expected);                                                 \
    } while (false)

static inline void assert_holds(const char *text, const char *part)
{
    if (text == NULL || strstr(text, part) == NULL)
        g_assert_cmpstr(text, ==, part);
}
