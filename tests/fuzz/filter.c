/* Feeds one text to each filter language, and checks what is said about it. */
#include "formats/filter/filter.h"

#include "../unit/formats/sample_tests.h"
#include "base/text.h"
#include "schedule/selection.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void assert_printable(const char *message)
{
    g_autofree char *printable = text_printable(message, TEXT_BLOCK);
    g_assert_cmpstr(message, ==, printable);
}

static void try_request(SelectionRequest request, const GPtrArray *tests)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Selector) selector = selector_new(&request, &error);
    if (selector == NULL) {
        g_assert_error(error, LANES_ERROR, EXIT_USAGE);
        assert_printable(error->message);
        return;
    }
    selector_survey(selector, tests);
    for (size_t i = 0; i < tests->len; i++) {
        const Test *test = tests->pdata[i];
        g_assert_true(selector_pick(selector, test) != PICK_EXPLICIT_UNNAMED || test->is_explicit);
    }
    g_autofree char *message = selector_unmatched(selector, tests);
    if (message != NULL)
        assert_printable(message);
}

static void try_as_name(const char *text)
{
    g_autoptr(GPtrArray) tests = sample_list();
    g_autofree char *name = g_utf8_make_valid(text, -1);
    const Test *test = sample_add(tests, FRAMEWORK_NUNIT, name, name);
    g_autofree char *rerun = filter_for_test(test);
    assert_printable(rerun);
    g_autoptr(Filter) filter = filter_parse(rerun, NULL);
    g_assert_true(filter != NULL && filter_matches(filter, test));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree char *text = g_strndup(length == 0 ? "" : (const char *)bytes, length);
    g_autoptr(GPtrArray) tests = sample_list();
    test_add_trait(sample_add(tests, FRAMEWORK_NUNIT, "A.B(1)", "C(\"é\")"), "Category", "D");
    sample_add(tests, FRAMEWORK_NUNIT, "A.B", "E")->is_explicit = true;
    sample_add(tests, FRAMEWORK_MSTEST, "F", "G\x1B");
    try_request((SelectionRequest){.filter = text}, tests);
    try_request((SelectionRequest){.tree_filter = text}, tests);
    try_request((SelectionRequest){.nunit_where = text}, tests);
    try_as_name(text);
    return 0;
}
