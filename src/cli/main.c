/* Picks the command, and prints its error. */
#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "lane/lane.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name, *usage, *help;
    int (*run)(char **arguments, GError **error);
} commands[] = {
    {"run", "[TARGET...] [FLAGS] [-- SETTINGS]", "build and run the tests", command_run},
    {"list", "[TARGET...] [FLAGS]", "print the tests that run would select", command_list},
    {"why", "TEST [TARGET...] [FLAGS]", "find the cause of a failure", command_why},
    {"replay", "[RUN] --lane N [FLAGS]", "repeat one lane's hosts and order", command_replay},
    {"history", "[RESULTS...] [FLAGS]", "show wall time and the share of flaky runs",
     command_history},
    {"durations", "[REPORT...] [FLAGS]", "show what takes the time, or write it down",
     command_durations},
    {"plan", "[TARGET...] [FLAGS]", "predict what 1 to N shards would take", command_plan},
    {"merge", "REPORT... [FLAGS]", "make one set of reports, and prove it whole", command_merge},
    {"exec", "[FLAGS] -- COMMAND", "run a command in a lane, with the services", command_exec},
    {"lock", "[FLAGS] -- COMMAND", "run a command under the build lock", command_lock},
    {"status", "[--json]", "show the lock's queue and the runs", command_status},
    {"wait", "[RUN] [--timeout TIME]", "wait for a run, and exit with its code", command_wait},
    {"cancel", "[RUN]", "end a run, with its reports", command_cancel},
    {"doctor", "[--json]", "say what works on this machine, and how to fix the rest",
     command_doctor},
};

bool print_data(const GString *text, GError **error)
{
    return fd_write_all(STDOUT_FILENO, text->str, text->len) || errno == EPIPE ||
           fail_errno(error, EXIT_SETUP, "cannot write the output");
}

bool print_json(const json_t *document, GError **error)
{
    g_autofree char *dumped = json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    g_autoptr(GString) text = g_string_new(dumped);
    return print_data(g_string_append_c(text, '\n'), error);
}

static int print_help(GError **error)
{
    g_autoptr(GString) text = g_string_new(
        "lanes runs a .NET test suite in parallel, each worker in a private lane.\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *usage = g_strconcat(commands[i].name, " ", commands[i].usage, NULL);
        g_string_append_printf(text, "  lanes %-39s%s\n", usage, commands[i].help);
    }
    g_string_append(text,
                    "\nA TARGET is a solution, project, folder, dll or suite of lanes.ini. "
                    "The default is\nlanes.ini's suites, or else what is in this folder.\n\n");
    flags_describe(text, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        flags_describe(text, commands[i].name);
    return print_data(text, error) ? EXIT_PASSED : EXIT_SETUP;
}

static bool asks_for_help(char **arguments)
{
    for (; *arguments != NULL && strcmp(*arguments, "--") != 0; arguments++)
        if (strcmp(*arguments, "--help") == 0 || strcmp(*arguments, "-h") == 0)
            return true;
    return false;
}

static int run_command(char **arguments, GError **error)
{
    const char *name = arguments[0];
    if (name == NULL)
        return fail(error, EXIT_USAGE, "expected a command, such as `lanes run`; see lanes --help");
    if (strcmp(name, "help") == 0 || asks_for_help(arguments))
        return print_help(error);
    if (strcmp(name, "--version") == 0)
        return puts("lanes " LANES_VERSION) < 0;
    const char *names[G_N_ELEMENTS(commands) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        names[i] = commands[i].name;
        if (strcmp(name, names[i]) == 0)
            return commands[i].run(arguments + 1, error);
    }
    size_t distance;
    const char *nearest = text_nearest(name, names, &distance);
    return fail(error, EXIT_USAGE, "unknown command \"%s\"; did you mean `lanes %s`?", name,
                distance <= 2 ? nearest : "run");
}

/* Else the first file opened would take the place of a closed stdout, and get its text. */
static void fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], LANE_KEEPER_ARGUMENT) == 0)
        return lane_keeper_main();
    fill_standard_descriptors();
    g_autoptr(GError) error = NULL;
    int code = run_command(argv + (argc > 0), &error);
    if (error == NULL)
        return code;
    g_autofree char *text = text_printable(error->message, TEXT_BLOCK);
    fprintf(stderr, "lanes: %s\n", text);
    return error_exit_code(error);
}
