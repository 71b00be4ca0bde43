#include "affected/environment.h"

static void check_stable(const char *given, const char *ignored, const char *expected)
{
    g_auto(GStrv) environment = g_strsplit(given, " ", -1),
                  stable = environment_stable(environment, ignored);
    g_autofree char *joined = g_strjoinv(" ", stable);
    g_assert_cmpstr(joined, ==, expected);
}

static void test_terminals(void)
{
    check_stable("TZ=UTC SHLVL=2 _=lanes A= SSH_TTY=x LANES_JOBS=2", NULL, "A= TZ=UTC");
    check_stable("TZ=UTC STAMP=1 RUN_A=1 RUNS=1", "STAMP, RUN_*", "RUNS=1 TZ=UTC");
}

static void test_services_have_their_own(void)
{
    check_stable("BUILD_MODE=a GITHUB_SHA=b", NULL, "BUILD_MODE=a GITHUB_SHA=b");
    check_stable("BUILD_MODE=a GITHUB_SHA=b GITHUB_ACTIONS=true", NULL,
                 "BUILD_MODE=a GITHUB_ACTIONS=true");
    check_stable("BUILD_BUILDID=1 TF_BUILD=True", NULL, "TF_BUILD=True");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/environment/terminals", test_terminals);
    g_test_add_func("/environment/services-have-their-own", test_services_have_their_own);
    return g_test_run();
}
