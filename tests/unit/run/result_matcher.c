#include "run/core/result_matcher.h"

#include "drivers/request.h"
#include "drivers/test_names.h"

#include "../formats/sample_tests.h"

static Test *row(const char *id, const char *method, const char *display_name)
{
    Test *test = test_new(sample_suite(FRAMEWORK_OTHER));
    test->id = g_strdup(id);
    names_assign(test, "N.C", method, NULL, display_name);
    return test;
}

typedef struct {
    Catalog *catalog;
    GPtrArray *requests;
    ResultMatcher *matcher;
} Fixture;

/* The request holds all of these but the last. */
static void open_fixture(Fixture *fixture, const void *unused)
{
    static const char *const rows[][3] = {
        {"1", "Plain", "Plain"},     {"2", "Same", "Same"},       {"2", "Same", "Same"},
        {"3", "Clock", "Clock(10)"}, {"4", "Clock", "Clock(20)"}, {"5", "Other", "Other"},
    };
    fixture->catalog = catalog_new(sample_suite(FRAMEWORK_OTHER), xml_new("RunSettings"), 1, NULL);
    g_autoptr(GPtrArray) held = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Test *test = row(rows[i][0], rows[i][1], rows[i][2]);
        catalog_add(fixture->catalog, HOST_MODE_ROWS, test);
        if (i + 1 < G_N_ELEMENTS(rows))
            g_ptr_array_add(held, test);
    }
    fixture->requests = requests_for(fixture->catalog, held);
    fixture->matcher = matcher_new(fixture->catalog->by_id, fixture->requests->pdata[0]);
}

static void close_fixture(Fixture *fixture, const void *unused)
{
    matcher_free(fixture->matcher);
    g_ptr_array_unref(fixture->requests);
    catalog_free(fixture->catalog);
}

/* Returns whether the result answered a requested test. */
static bool book(Fixture *fixture, const char *id, const char *method, const char *display_name)
{
    g_autoptr(Test) test = row(id, method, display_name);
    return matcher_match(fixture->matcher, test, display_name) != test;
}

static void assert_missing(Fixture *fixture, const char *expected)
{
    g_autoptr(GPtrArray) missing = matcher_missing(fixture->matcher);
    g_autoptr(GString) ids = g_string_new(NULL);
    for (size_t i = 0; i < missing->len; i++)
        g_string_append(ids, ((Test *)missing->pdata[i])->id);
    g_assert_cmpstr(ids->str, ==, expected);
}

static void test_shared_id(Fixture *fixture, const void *unused)
{
    g_assert_true(book(fixture, "2", "Same", "Same"));
    assert_missing(fixture, "1234");
    g_assert_true(book(fixture, "2", "Same", "Same"));
    g_assert_false(book(fixture, "2", "Same", "Same(at run time)"));
    assert_missing(fixture, "134");
}

static void test_new_ids(Fixture *fixture, const void *unused)
{
    g_assert_true(book(fixture, "new", "Plain", "Plain"));
    g_assert_false(book(fixture, "newer", "Clock", "Clock(30)"));
    assert_missing(fixture, "224");
    g_autoptr(GPtrArray) renamed = matcher_renamed(fixture->matcher);
    g_assert_true(renamed->len == 1 && g_str_equal(((Test *)renamed->pdata[0])->id, "3"));
}

static void test_new_rows_hide_no_other_method(Fixture *fixture, const void *unused)
{
    for (char id[] = "a"; id[0] < 'j'; id[0]++)
        book(fixture, id, "Clock", id);
    assert_missing(fixture, "122");
}

static void test_dependencys(Fixture *fixture, const void *unused)
{
    g_autoptr(Test) held = row("1", "Plain", "Plain");
    g_autoptr(Test) other = row("5", "Other", "Other");
    g_autoptr(Test) unknown = row("6", "Other", "Other(1)");
    g_assert_false(matcher_is_dependency(fixture->matcher, held));
    g_assert_true(matcher_is_dependency(fixture->matcher, other));
    g_assert_false(matcher_is_dependency(fixture->matcher, unknown));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/matcher/shared-id", Fixture, NULL, open_fixture, test_shared_id, close_fixture);
    g_test_add("/matcher/new-ids", Fixture, NULL, open_fixture, test_new_ids, close_fixture);
    g_test_add("/matcher/new-rows-hide-no-other-method", Fixture, NULL, open_fixture,
               test_new_rows_hide_no_other_method, close_fixture);
    g_test_add("/matcher/dependencys", Fixture, NULL, open_fixture, test_dependencys,
               close_fixture);
    return g_test_run();
}
