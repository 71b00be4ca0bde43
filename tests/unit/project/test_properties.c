#include "project/test_properties.h"

#include "project/hook.h"
#include "tree.h"

static json_t *read_record(const char *lines)
{
    g_autofree char *text =
        g_strconcat("project=/s/A.csproj\nassembly=/s/bin/A.dll\n", lines, NULL);
    write_file("scratch/0.record", text);
    g_autoptr(json_t) records = hook_read_records("scratch", NULL);
    return json_incref(json_array_get(records, 0));
}

static Suite *apply(Protocol protocol, const char *lines, GError **error)
{
    g_autoptr(json_t) record = read_record(lines);
    g_autoptr(Suite) suite = suite_new("A", protocol);
    suite->project = g_strdup("/s/A.csproj");
    suite->folder = g_strdup("/s/bin");
    return test_properties_apply(&(ProjectRequest){0}, record, suite, error)
               ? g_steal_pointer(&suite)
               : NULL;
}

static void test_vstest(Tree *tree, const void *unused)
{
    g_autoptr(Suite) suite = apply(
        PROTOCOL_VSTEST,
        "RunSettingsFilePath=a.runsettings\nVSTestSetting=..\\b.runsettings\n"
        "VSTestBlameCrash=true\nVSTestBlameHangTimeout=1s\ninner=true\nframeworks=net8.0;net9.0\n"
        "BuildInParallel=true\nTestTfmsInParallel=False\n"
        "[VSTestCLIRunSettings]\n[VSTestLogger]\ntrx;LogFileName=a.trx\nhtml\n",
        NULL);
    g_assert_cmpstr(suite->settings_path, ==, "/b.runsettings");
    g_assert_cmpstrv(suite->loggers, ((const char *[]){"trx;LogFileName=a.trx", "html", NULL}));
    g_assert_null(suite->overrides);
    g_assert_null(suite->hang_timeout);
    g_assert_cmpstr(suite->crash_dump, ==, "full");
    g_assert_true(suite->excludes_other_frameworks);
    g_autofree char *plain = suite_unescape(suite, "a%2Cb%2 100% %00%252C");
    g_assert_cmpstr(plain, ==, "a,b%2 100% %00%2C");
}

static void test_mtp(Tree *tree, const void *unused)
{
    g_autoptr(Suite) suite = apply(PROTOCOL_MTP,
                                   "runner=mtp\nRunCommand=dotnet\nRunWorkingDirectory=/s/work\n"
                                   "RunArguments=exec \"/s/bin/A.dll\" --seed 1\nVSTestDiag=log\n"
                                   "RunSettingsFilePath=a.runsettings\nVSTestTestCaseFilter=A\n",
                                   NULL);
    g_assert_cmpstrv(suite->arguments, ((const char *[]){"--seed", "1", NULL}));
    g_assert_cmpstr(suite->working_folder, ==, "/s/work");
    g_assert_null(suite->settings_path);
    g_assert_null(suite->filter);
    g_autofree char *kept = suite_unescape(suite, "a%2Cb");
    g_assert_cmpstr(kept, ==, "a%2Cb");
}

static void test_refused(Tree *tree, const void *unused)
{
    static const struct {
        Protocol protocol;
        const char *lines, *name;
    } cases[] = {
        {PROTOCOL_VSTEST, "VSTestListTests=True", "VSTestListTests"},

        {PROTOCOL_VSTEST, "inner=true\nInnerVSTestTargets=secret", "InnerVSTestTargets"},

        {PROTOCOL_MTP, "runner=mtp\nRunCommand=secret", "RunCommand"},
        {PROTOCOL_MTP, "runner=bridge\nTestingPlatformExecutablePath=secret", "ExecutablePath"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(apply(cases[i].protocol, cases[i].lines, &error));
        assert_failure(error, EXIT_USAGE, cases[i].name);
        g_assert_null(strstr(error->message, "secret"));
    }
}

static void test_protocol(Tree *tree, const void *unused)
{
    write_program("one", "", "Microsoft.Testing.Platform/1.9.1");
    write_program("two", "", "Microsoft.Testing.Platform/2.0.0");
    static const struct {
        const char *runner, *sdk, *assembly;
        bool prefers_mtp, uses_target;
    } cases[] = {
        {"vstest", "10.0.100", "one", false, true}, {"vstest", "9.0.100", "two", false, true},
        {"vstest", "10.0.100", "two", true, false}, {"bridge", "10.0.100", "one", true, true},
        {"mtp", "10.0.100", "one", true, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *lines =
            g_strdup_printf("application=true\nrunner=%s\nsdk=%s\nassembly=%s/%s.dll",
                            cases[i].runner, cases[i].sdk, tree->root, cases[i].assembly);
        g_autoptr(json_t) record = read_record(lines);
        g_assert_cmpint(test_properties_prefer_mtp(record), ==, cases[i].prefers_mtp);
        g_assert_cmpint(test_properties_use_vstest_target(record), ==, cases[i].uses_target);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    tree_add_test("/test-properties/vstest", test_vstest);
    tree_add_test("/test-properties/mtp", test_mtp);
    tree_add_test("/test-properties/refused", test_refused);
    tree_add_test("/test-properties/protocol", test_protocol);
    return g_test_run();
}
