/* Picks the command, and prints its error. */
#include "base/text.h"
#include "cli/help.h"
#include "lane/lane.h"
#include "report/ci_log.h"
#include "services/cleanup.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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
    if (strcmp(name, "--version") == 0)
        return puts("lanes " LANES_VERSION) < 0;
    bool is_help = g_strv_contains((const char *const[]){"help", "--help", "-h", NULL}, name);
    if (is_help && (arguments[1] == NULL || arguments[1][0] == '-'))
        return help_print(NULL, error) ? EXIT_PASSED : EXIT_SETUP;
    const Command *command = command_named(is_help ? arguments[1] : name, error);
    if (command == NULL)
        return EXIT_USAGE;
    if (is_help || asks_for_help(arguments))
        return help_print(command, error) ? EXIT_PASSED : EXIT_SETUP;
    return command->run(arguments + 1, error);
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
    if (argc == 2 && strcmp(argv[1], CLEANUP_ARGUMENT) == 0)
        return cleanup_main();
    fill_standard_descriptors();
    g_autoptr(GError) error = NULL;
    int code = run_command(argv + (argc > 0), &error);
    if (error == NULL)
        return code;
    g_autoptr(GString) text = g_string_new("lanes: ");
    text_append_printable(text, error->message, TEXT_BLOCK);
    ci_log_disarm(text);
    fprintf(stderr, "%s\n", text->str);
    return error_exit_code(error);
}
