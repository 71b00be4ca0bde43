#include "drivers/debugger.h"

#include "base/collections.h"

static const char *const names[] = {[PROTOCOL_VSTEST] = "VSTEST_HOST_DEBUG",
                                    [PROTOCOL_MTP] = "TESTINGPLATFORM_WAIT_ATTACH_DEBUGGER"};

const char *debugger_variable(char **environment)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_strcmp0(g_environ_getenv(environment, names[i]), "1") == 0)
            return names[i];
    return NULL;
}

void debugger_add_variables(GStrvBuilder *variables, const Catalog *catalog, bool waits)
{
    Protocol protocol = catalog->suite->protocol;
    for (size_t i = 0;
         debugger_variable(catalog->given->environment) != NULL && i < G_N_ELEMENTS(names); i++)
        strv_add_printf(variables, "%s=0", names[i]);
    if (!waits || protocol == PROTOCOL_COMMAND)
        return;
    bool has_test_process =
        protocol == PROTOCOL_VSTEST && catalog->framework->test_process_greeting != NULL;
    strv_add_printf(variables, "%s=1", has_test_process ? "LANES_STARTUP_DEBUG" : names[protocol]);
    /* A debugger looks for the runtime's pipes in the temporary folder that it has itself. */
    strv_add_printf(variables, "TMPDIR=%s", g_get_tmp_dir());
}
