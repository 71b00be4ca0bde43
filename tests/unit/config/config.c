#include "config/config.h"

#include "../formats/sample_tests.h"

static Config *config_of(const char *text)
{
    g_autoptr(GError) error = NULL;
    Config *config = config_new();
    bool read = config_read(config, text, strlen(text), "/repo/tests", &error);
    g_assert_no_error(error);
    g_assert_true(read);
    return config;
}

static void test_run(void)
{
    g_autoptr(Config) config =
        config_of("\uFEFF[Run]\r\nJobs\u00A0=\u00A03 \r\nfilter = \"A|B\"\r\n"
                  "configuration = 'a' or 'b'\r\nframework = \"\r\n"
                  "results-directory = '../my results'");
    g_assert_cmpstr(config->folder, ==, "/repo/tests");
    g_assert_cmpint(config->settings.jobs, ==, 3);
    g_assert_cmpstr(config->settings.filter, ==, "A|B");
    g_assert_cmpstr(config->settings.configuration, ==, "'a' or 'b'");
    g_assert_cmpstr(config->settings.framework, ==, "\"");
    g_assert_cmpstr(config->settings.results_folder, ==, "/repo/my results");
}

static void test_target(void)
{
    g_autoptr(Config) config = config_of("[suite My Shop]\ntarget = \"../My Shop.sln\"\n");
    g_assert_cmpuint(config->suites->len, ==, 1);
    const SuiteConfig *suite = config->suites->pdata[0];
    g_assert_cmpstr(suite->name, ==, "My Shop");
    g_assert_cmpstr(suite->target, ==, "/repo/My Shop.sln");
    g_assert_null(suite->command_argv);
}

static void test_commands(void)
{
    static const char *const cases[][2] = {
        {"find tests -name \"*.sh\"", "find,tests,-name,*.sh"},
        {"sh -c 'ls | sort' '|'", "sh,-c,ls | sort,|"},
        {"find . -exec echo {} \\;", "find,.,-exec,echo,{},;"},
        {"echo \"it's \\\" > 1\" '\\'", "echo,it's \" > 1,\\"},
        {"\"ls -1 tests/\"", "ls,-1,tests/"},
        {"'./my tests/list'", "./my tests/list"},
        {"ls C#/ # it's a | b", "ls,C#/"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strconcat("[suite s]\ncommand=sh -t={}\nlist=", cases[i][0], NULL);
        g_autoptr(Config) config = config_of(text);
        const SuiteConfig *suite = config->suites->pdata[0];
        g_autofree char *list = g_strjoinv(",", suite->list_argv);
        g_assert_cmpstr(list, ==, cases[i][1]);
        g_assert_cmpstr(suite->command_argv[1], ==, "-t={}");
        g_assert_null(suite->target);
    }
}

static void test_timeouts(void)
{
    g_autoptr(Config) config = config_of("[timeout a]\nfilter = Slow\nlimit = none\n"
                                         "[timeout b]\nfilter = 'Cart'\nlimit = '2s'\n"
                                         "[run]\ntimeout = 5ms\n");
    g_autoptr(GPtrArray) tests = sample_list();
    const Test *both = sample_add(tests, FRAMEWORK_XUNIT2, "Cart", "Slow");
    const Test *second = sample_add(tests, FRAMEWORK_XUNIT2, "Cart", "Add");
    const Test *neither = sample_add(tests, FRAMEWORK_XUNIT2, "Tax", "Add");
    g_assert_cmpint(config_timeout_of(config, both, 7), ==, 0);
    g_assert_cmpint(config_timeout_of(config, second, 7), ==, 2000000);
    g_assert_cmpint(config_timeout_of(config, neither, 7), ==, 5000);
}

static void test_errors(void)
{
    static const char *const cases[][2] = {
        {"[run]\nlogger = trx", "line 2: unknown key \"logger\" in [run]; it takes "},
        {"[run]\n\njbos = 2", "line 3: unknown key \"jbos\" in [run]; did you mean \"jobs\"?"},
        {"[run]\njobs = 4 # cores", "line 2: jobs: put a comment on a line of its own"},
        {"[run]\njobs", "line 2: expected [section]"},
        {"[rnu]", "line 1: unknown section [rnu]; did you mean [run]?"},
        {"[]", "line 1: unknown section []"},
        {"[run fast]", "line 1: write this section as [run]"},
        {"[suite]", "line 1: write this section as [suite NAME]"},
        {"[suite s]", "line 1: [suite s] needs either"},
        {"[suite s]\nlist = ls", "line 1: [suite s] needs either"},
        {"[suite s]\nlist = ls\ncommand = sh {}\ntarget = a", "line 1: [suite s] needs either"},
        {"[suite s]\ntarget =", "line 2: target: expected a solution"},
        {"[suite s]\nlist =\ncommand = sh {}", "line 2: list: expected a command"},
        {"[suite s]\nlist = ls\ncommand = sh '{}", "line 3: command: expected a command"},
        {"[suite s]\nlist = ls\ncommand = sh", "line 3: command: put {}"},
        {"[suite s]\nlist = ls\ncommand = sh # {}", "line 3: command: put {}"},
        {"[suite s]\nlist = ls|sort\ncommand = sh {}", "line 2: list: no shell"},
        {"[suite s]\nlist = cd a; ls\ncommand = sh {}", "so ; would be an argument"},
        {"[suite s]\nlist = ls\ncommand = make && sh {}", "so && would be an argument"},
        {"[suite s]\nlist = ls\ncommand = sh {} 2>/dev/null", "line 3: command: no shell"},
        {"[timeout t]\nlimit = 1s", "line 1: [timeout t] needs"},
        {"[timeout t]\nlimit = 1s\nfilter = A|", "line 3: filter: "},
        {"[timeout t]\nlimit = 90\nfilter = A", "line 2: limit: expected a time"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Config) config = config_new();
        g_test_message("%s", cases[i][1]);
        g_assert_false(config_read(config, cases[i][0], strlen(cases[i][0]), "/repo", &error));
        g_assert_error(error, LANES_ERROR, EXIT_USAGE);
        assert_holds(error->message, cases[i][1]);
    }
}

/* A command is refused for an operator exactly when one is unquoted. */
static void test_any_command(void)
{
    static const char *const pieces[] = {"|",   ">",   "a",    " ",         "'|'",   "\"&;\"",
                                         "\\>", "\\'", "'\\'", "\"\\\"<\"", "\"'\"", "\\\\"};
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new("[suite s]\nlist = ls\ncommand = sh {} ");
        bool has_operator = false;
        for (int left = g_test_rand_int_range(0, 6); left > 0; left--) {
            int piece = g_test_rand_int_range(0, G_N_ELEMENTS(pieces));
            g_string_append(text, pieces[piece]);
            has_operator |= piece < 2;
        }
        g_autoptr(GError) error = NULL;
        g_autoptr(Config) config = config_new();
        config_read(config, text->str, text->len, "/repo", &error);
        if (has_operator)
            assert_holds(error != NULL ? error->message : text->str, "no shell");
        else
            g_assert_cmpstr(error != NULL ? text->str : NULL, ==, NULL);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/config/run", test_run);
    g_test_add_func("/config/target", test_target);
    g_test_add_func("/config/commands", test_commands);
    g_test_add_func("/config/timeouts", test_timeouts);
    g_test_add_func("/config/errors", test_errors);
    g_test_add_func("/config/any-command", test_any_command);
    return g_test_run();
}
