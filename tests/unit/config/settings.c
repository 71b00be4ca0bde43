#include "config/settings.h"

#include "../formats/sample_tests.h"
#include "model/unit.h"

static void apply(Settings *settings, const char *name, const char *value)
{
    g_autoptr(GError) error = NULL;
    bool applied = setting_apply(setting_named(name), settings, value, "/repo", &error);
    g_assert_no_error(error);
    g_assert_true(applied);
}

static void test_table(void)
{
    g_assert_null(setting_named("job"));
    for (const Setting *setting = settings_table; setting->name != NULL; setting++) {
        g_assert_true(setting_named(setting->name) == setting);
        g_assert_cmpint(setting->value == NULL, ==, setting->kind == SETTING_SWITCH);
        for (const Setting *other = settings_table; other < setting; other++) {
            g_assert_cmpuint(other->offset, !=, setting->offset);
            g_assert_true(setting->letter == 0 || setting->letter != other->letter);
        }
    }
}

static void test_values(void)
{
    Settings settings;
    settings_init(&settings);
    g_assert_cmpint(settings_timeout(&settings, 0), ==, 600000000);
    g_assert_cmpint(settings_timeout(&settings, 7), ==, 7);
    /* A limit that the user gives wins over the suite's, also when it equals the default. */
    g_assert_cmpint(settings_timeout(&(Settings){.timeout_usec = 600000000}, 7), ==, 600000000);
    apply(&settings, "jobs", "1024");
    g_assert_cmpint(settings.jobs, ==, MAX_JOBS);
    apply(&settings, "jobs", "Auto");
    g_assert_cmpint(settings.jobs, ==, JOBS_AUTO);
    apply(&settings, "no-build", "YES");
    g_assert_true(settings.no_build);
    apply(&settings, "no-build", "0");
    g_assert_false(settings.no_build);
    apply(&settings, "settings", "a/../b.runsettings");
    g_assert_cmpstr(settings.runsettings, ==, "/repo/b.runsettings");
    apply(&settings, "settings", "/b");
    g_assert_cmpstr(settings.runsettings, ==, "/b");
    apply(&settings, "filter", "A");
    apply(&settings, "filter", "");
    g_assert_null(settings.filter);
    settings_clear(&settings);
}

static void test_choices_follow_their_enums(void)
{
    static const struct {
        const char *name, *value;
        int expected;
    } cases[] = {
        {"split", "collection", SPLIT_COLLECTION},
        {"split", "Class", SPLIT_CLASS},
        {"split", "test", SPLIT_TEST},
        {"split", "assembly", SPLIT_ASSEMBLY},
        {"serial", "run", SERIAL_RUN},
        {"hosts", "reuse", HOSTS_REUSE},
        {"hosts", "fresh", HOSTS_FRESH},
        {"isolation", "require", ISOLATION_REQUIRE},
        {"isolation", "off", ISOLATION_OFF},
    };
    Settings settings;
    settings_init(&settings);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        apply(&settings, cases[i].name, cases[i].value);
        const void *place = (char *)&settings + setting_named(cases[i].name)->offset;
        g_assert_cmpint(*(const int *)place, ==, cases[i].expected);
    }
    settings_clear(&settings);
}

static void test_errors(void)
{
    static const char *const cases[][3] = {
        {"jobs", "0", "from 1 to 1024 or auto, got \"0\""},
        {"jobs", "1025", "from 1 to 1024"},
        {"jobs", "N", "a whole number"},
        {"jobs", "", "a whole number"},
        {"jobs", "2.5", "a whole number"},
        {"max-fail", "4294967297", "or none"},
        {"minimum-expected-tests", "-1", "from 0 to 2147483647, got"},
        {"split", "class|test", "one of collection|class|test|assembly"},
        {"verbose", "maybe", "true or false"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Settings settings;
        settings_init(&settings);
        g_autoptr(GError) error = NULL;
        g_assert_false(
            setting_apply(setting_named(cases[i][0]), &settings, cases[i][1], "/repo", &error));
        g_assert_error(error, LANES_ERROR, EXIT_USAGE);
        assert_holds(error->message, cases[i][2]);
        settings_clear(&settings);
    }
}

static void test_variables(void)
{
    Settings settings;
    settings_init(&settings);
    apply(&settings, "jobs", "3");
    char *good[] = {"LANES_JOBS=",      "LANES_RESULTS_DIRECTORY=out",
                    "LANES_FILTER=A=B", "LANES_LANE=2",
                    "LANES_RUN=x",      NULL};
    g_assert_true(settings_apply_variables(&settings, good, "/here", NULL));
    g_assert_cmpint(settings.jobs, ==, 3);
    g_assert_cmpstr(settings.results_folder, ==, "/here/out");
    g_assert_cmpstr(settings.filter, ==, "A=B");

    g_autoptr(GError) error = NULL;
    char *bad[] = {"LANES_RUN_TIMEOUT=soon", NULL};
    g_assert_false(settings_apply_variables(&settings, bad, "/here", &error));
    assert_holds(error->message, "LANES_RUN_TIMEOUT: expected a time");
    settings_clear(&settings);
}

static void check_duration(const char *text, int64_t expected)
{
    int64_t usec = -1;
    g_assert_cmpint(duration_parse(text, &usec, NULL), ==, expected >= 0);
    g_assert_cmpint(usec, ==, expected);
}

static void test_durations(void)
{
    check_duration("None", 0);
    check_duration("0", 0);
    check_duration("1.5m", 90000000);
    check_duration(".5 SEC", 500000);
    check_duration("2min", 120000000);
    static const char *const refused[] = {"",     "90", "s",    "-1s",   "1h30", "1..2s", "1e3s",
                                          "1,5s", "1d", "infs", "9000h", "0x1s", "1:30",  " "};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        check_duration(refused[i], -1);
    for (int round = 0; round < 1000; round++) {
        int ms = g_test_rand_int_range(0, INT32_MAX);
        g_autofree char *text = g_strdup_printf("%dh%dm %ds%dms", ms / 3600000, ms / 60000 % 60,
                                                ms / 1000 % 60, ms % 1000);
        check_duration(text, ms * INT64_C(1000));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/settings/table", test_table);
    g_test_add_func("/settings/values", test_values);
    g_test_add_func("/settings/choices-follow-their-enums", test_choices_follow_their_enums);
    g_test_add_func("/settings/errors", test_errors);
    g_test_add_func("/settings/variables", test_variables);
    g_test_add_func("/settings/durations", test_durations);
    return g_test_run();
}
