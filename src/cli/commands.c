#include "cli/commands.h"

#include "base/files.h"
#include "base/secrets.h"
#include "base/text.h"
#include "config/entries.h"
#include "report/ci_log.h"

#include <errno.h>
#include <unistd.h>

#define NO_FLAGS ((const char *const[]){NULL})

const Command commands[] = {
    {"run", "[TARGET...] [FLAGS] [-- SETTINGS]", "build and run the tests", command_run, NULL,
     "lanes run Shop.slnx -j 4 --filter 'FullyQualifiedName~Checkout'", .prints_commands = true},
    {"watch", "[TARGET...] [FLAGS]", "on each save, build and run what is affected", command_watch,
     NULL, "lanes watch Shop.Tests", .prints_commands = true},
    {"list", "[TARGET...] [FLAGS]", "print the tests that run would select", command_list, NULL,
     "lanes list --no-build --shard 1/2"},
    {"why", "TEST [TARGET...] [FLAGS]", "find the cause of a failure", command_why, NULL,
     "lanes why StockTests.FallsWithEachSale --try alone", .prints_commands = true},
    {"replay", "[RUN] --lane N [FLAGS]", "repeat one lane's hosts and order", command_replay, NULL,
     "lanes replay --lane 1", .prints_commands = true},
    {"history", "[RESULTS...] [FLAGS]", "show wall time and the share of flaky runs",
     command_history, KEYS("json"), "lanes history --runs 20", true},
    {"durations", "[REPORT...] [FLAGS]", "show what takes the time, or write it down",
     command_durations, KEYS("json"), "lanes durations TestResults -o durations.json", true},
    {"plan", "[TARGET...] [FLAGS]", "predict what 1 to N shards would take", command_plan, NULL,
     "lanes plan --no-build --fixed-cost 2m"},
    {"merge", "REPORT... [FLAGS]", "make one set of reports, and prove it whole", command_merge,
     KEYS("results-directory", "run-key", "flaky", "minimum-expected-tests", "verbose", "config",
          "logger", "verbosity", "coverage-output", "report-trx-filename"),
     "lanes merge shards/ --results-directory merged"},
    {"exec", "[FLAGS] -- COMMAND", "run a command in a lane, with the services", command_exec,
     KEYS("environment", "isolation", "network", "config"), "lanes exec -- printenv LANES_LANE"},
    {"lock", "[FLAGS] -- COMMAND", "run a command under the build lock", command_lock,
     KEYS("lock", "lock-timeout", "no-lock", "config"), "lanes lock -- dotnet build"},
    {"status", "[--json]", "show the lock's queue and the runs", command_status, KEYS("json"),
     "lanes status --json", true},
    {"wait", "[RUN] [FLAGS]", "wait for a run, and exit with its code", command_wait, KEYS("json"),
     "lanes wait --timeout 5m", true},
    {"cancel", "[RUN]", "end a run, with its reports", command_cancel, NO_FLAGS, "lanes cancel",
     true},
    {"init", "[--steps FOLDER]", "write a lanes.ini for the projects here", command_init, NO_FLAGS,
     "lanes init", true},
    {"doctor", "[--json]", "say what works here, and how to fix the rest", command_doctor,
     KEYS("json", "config"), "lanes doctor"},
    {NULL},
};

const Command *command_named(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(commands)] = {NULL};
    for (size_t i = 0; commands[i].name != NULL; i++) {
        names[i] = commands[i].name;
        if (strcmp(name, names[i]) == 0)
            return &commands[i];
    }
    if (text_matches("^-*v(ersion)?$", name))
        return fail_null(error, EXIT_USAGE,
                         "unknown command \"%s\"; did you mean `lanes --version`?", name);
    size_t distance;
    const char *nearest = text_nearest(name, names, &distance);
    g_autofree char *shown = secrets_mask(name);
    bool is_near = distance <= 2 && strcmp(name, "test") != 0;
    return fail_null(error, EXIT_USAGE, "unknown command \"%s\"; did you mean `lanes %s`?", shown,
                     is_near ? nearest : "run");
}

bool print_data(const GString *text, GError **error)
{
    g_autoptr(GString) safe = g_string_new_len(text->str, (gssize)text->len);
    ci_log_disarm(safe);
    return fd_write_all(STDOUT_FILENO, safe->str, safe->len) || errno == EPIPE ||
           fail_errno(error, EXIT_SETUP, "cannot write the output");
}

ExitCode print_answer(bool is_json, const json_t *document, const GString *text, GError **error)
{
    g_autofree char *dumped =
        is_json ? json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) : NULL;
    g_autoptr(GString) json = g_string_append_c(g_string_new(dumped), '\n');
    return print_data(is_json ? json : text, error) ? EXIT_PASSED : EXIT_SETUP;
}
