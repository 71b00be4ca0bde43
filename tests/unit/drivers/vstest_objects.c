#include "drivers/vstest_objects.h"

#include "../formats/sample_tests.h"

/* JSON with ' for ". */
static json_t *parse(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    g_autoptr(GError) error = NULL;
    json_t *value = json_parse(quoted, strlen(quoted), &error);
    g_assert_no_error(error);
    return value;
}

static Test *case_of(FrameworkId framework, const char *text)
{
    g_autoptr(json_t) object = parse(text);
    return vstest_read_case(sample_suite(framework), object);
}

static void check_traits(const Test *test, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < test->traits->len; i++) {
        const Trait *trait = &g_array_index(test->traits, Trait, i);
        g_string_append_printf(text, "%s=%s;", trait->name, trait->value);
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_xunit_case(void)
{
    g_autoptr(Test) test = case_of(
        FRAMEWORK_XUNIT3,
        "{'Id':'7','FullyQualifiedName':'N.C.a.b','DisplayName':'N.C.a.b(x: 1)','Properties':["
        "{'Key':{'Id':'TestCase.ManagedType'},'Value':'N.C'},"
        "{'Key':{'Id':'XunitTestCaseExplicit'},'Value':true},"
        "{'Key':{'Id':'TestObject.Traits'},'Value':[{'Key':'A','Value':'1'},"
        "{'Key':'A','Value':'2'},{'Key':'B','Value':null},{'Value':'lost'}]}]}");
    g_assert_cmpstr(test->id, ==, "7");
    g_assert_cmpstr(test->class_name, ==, "N.C");
    g_assert_cmpstr(test->name, ==, "N.C.a.b(x: 1)");
    g_assert_true(test->is_explicit);
    check_traits(test, "A=1;A=2;B=;");
}

static void test_nunit_case(void)
{
    g_autoptr(Test) test = case_of(
        FRAMEWORK_NUNIT,
        "{'Id':'7','FullyQualifiedName':'N.C(2).Row(1.5)','DisplayName':'Row(1.5)','Properties':["
        "{'Key':{'Id':'TestCase.ManagedType'},'Value':'N.C'},"
        "{'Key':{'Id':'NUnit.TestCategory'},'Value':['Db','Slow']},"
        "{'Key':{'Id':'TestObject.Traits'},'Value':[{'Key':'Category','Value':'Db'}]}]}");
    g_assert_cmpstr(test->class_name, ==, "N.C");
    g_assert_cmpstr(test->method, ==, "Row");
    g_assert_cmpstr(test->name, ==, "N.C(2).Row(1.5)");
    g_assert_false(test->is_explicit);
    check_traits(test, "Category=Db;Category=Slow;");
}

static void test_mstest_case(void)
{
    g_autoptr(Test) test =
        case_of(FRAMEWORK_MSTEST,
                "{'Id':'7','FullyQualifiedName':'N.C.Add','DisplayName':'Add (1)','Properties':["
                "{'Key':{'Id':'MSTestDiscoverer.TestClassName'},'Value':'N.C'},"
                "{'Key':{'Id':'MSTestDiscoverer.TestCategory'},'Value':['Db']},"
                "{'Key':{'Id':'MSTestDiscoverer.Priority'},'Value':0}]}");
    g_assert_cmpstr(test->name, ==, "N.C.Add (1)");
    g_assert_cmpstr(test->method, ==, "Add");
    check_traits(test, "Category=Db;Priority=0;");
}

static void test_malformed_case(void)
{
    g_autoptr(Test) test = case_of(
        FRAMEWORK_OTHER, "{'Id':'7','DisplayName':3,'FullyQualifiedName':null,'Properties':[null,"
                         "{'Key':1},{'Key':{'Id':'TestObject.Traits'},'Value':[1,[]]},"
                         "{'Key':{'Id':'NUnit.TestCategory'},'Value':[null]}]}");
    g_assert_cmpstr(test->name, ==, "7");
    check_traits(test, "");
    g_autoptr(Test) none = vstest_read_case(sample_suite(FRAMEWORK_OTHER), NULL);
    g_assert_cmpstr(none->id, ==, "");
}

static void test_result(void)
{
    g_autoptr(Test) test = case_of(FRAMEWORK_OTHER, "{'DisplayName':'Row'}");
    g_autoptr(json_t) object = parse(
        "{'Outcome':2,'DisplayName':'Row(1)','Duration':'00:00:00.0094555','ErrorMessage':'no',"
        "'ErrorStackTrace':'at X','Messages':[{'Category':'StdOutMsgs','Text':'a'},"
        "{'Category':'StdErrMsgs','Text':'e'},{'Category':'DbgTrcMsgs','Text':'b\\n'},"
        "{'Category':'StdOutMsgs','Text':null},{'Category':'AdtnlInfo','Text':'c'}],"
        "'Attachments':[{'Attachments':[{'Uri':'/a'},{}]},{'Attachments':[{'Uri':'/b'}]}]}");
    g_auto(VstestResult) read;
    vstest_read_result(&read, test, object);
    g_assert_true(read.result.test == test);
    g_assert_cmpstr(read.result.display_name, ==, "Row(1)");
    g_assert_cmpint(read.result.duration_usec, ==, 9456);
    g_assert_cmpstr(read.result.message, ==, "no");
    g_assert_cmpstr(read.result.stack, ==, "at X");
    g_assert_cmpstr(read.result.output, ==, "a\nb\nc");
    g_assert_cmpstr(read.result.error_output, ==, "e");
    g_autofree char *attachments = g_strjoinv(" ", (char **)read.result.attachments);
    g_assert_cmpstr(attachments, ==, "/a /b");
}

static void test_outcomes(void)
{
    static const int outcomes[] = {OUTCOME_SKIPPED, OUTCOME_PASSED,  OUTCOME_FAILED,
                                   OUTCOME_SKIPPED, OUTCOME_NOT_RUN, OUTCOME_FAILED};
    g_autoptr(Test) test = case_of(FRAMEWORK_OTHER, "{'DisplayName':'Row'}");
    for (size_t wire = 0; wire < G_N_ELEMENTS(outcomes); wire++) {
        g_autoptr(json_t) object = json_pack("{si}", "Outcome", (int)wire);
        g_auto(VstestResult) read;
        vstest_read_result(&read, test, object);
        g_assert_cmpint(read.result.outcome, ==, outcomes[wire]);
        g_assert_cmpint(read.result.message != NULL, ==, outcomes[wire] == OUTCOME_NOT_RUN);
        g_assert_cmpstr(read.result.display_name, ==, "Row");
        g_assert_null(read.result.output);
    }
}

static void test_timespans(void)
{
    static const char *const refused[] = {NULL,    "",        "1:2",       "1:2:3:4",
                                          "a:b:c", "0:0:nan", "0:0:1e400", "10675199.02:48:05"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        g_assert_cmpint(vstest_timespan_usec(refused[i]), ==, 0);
    for (int round = 0; round < 2000; round++) {
        int seconds = g_test_rand_int_range(0, 3 * 86400);
        int usec = g_test_rand_bit() * g_test_rand_int_range(0, 1000000);
        g_autoptr(GString) text = g_string_new(NULL);
        if (seconds >= 86400)
            g_string_append_printf(text, "%d.", seconds / 86400);
        g_string_append_printf(text, "%02d:%02d:%02d", seconds / 3600 % 24, seconds / 60 % 60,
                               seconds % 60);
        if (usec > 0)
            g_string_append_printf(text, ".%06d0", usec);
        g_assert_cmpint(vstest_timespan_usec(text->str), ==, seconds * INT64_C(1000000) + usec);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/vstest-objects/xunit-case", test_xunit_case);
    g_test_add_func("/vstest-objects/nunit-case", test_nunit_case);
    g_test_add_func("/vstest-objects/mstest-case", test_mstest_case);
    g_test_add_func("/vstest-objects/malformed-case", test_malformed_case);
    g_test_add_func("/vstest-objects/result", test_result);
    g_test_add_func("/vstest-objects/outcomes", test_outcomes);
    g_test_add_func("/vstest-objects/timespans", test_timespans);
    return g_test_run();
}
