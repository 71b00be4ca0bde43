#include "base/process.h"

#include "base/files.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static ProcessRequest shell(const char *const *argv)
{
    return (ProcessRequest){.argv = argv, .cancel_fd = -1};
}
#define SHELL(script) shell((const char *[]){"/bin/sh", "-c", script, NULL})

static void collect_line(const char *line, void *data)
{
    g_string_append_printf(data, "[%s]", line);
}

static void test_output(void)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GString) output = g_string_new(NULL);
    ProcessRequest request = SHELL("sleep 1000 & pwd; cat; printf 'a\\nb' >&2; exit 7");
    request.folder = "/";
    request.on_line = collect_line;
    request.data = lines;
    int code;
    g_assert_true(process_run(&request, output, &code, NULL));
    g_assert_cmpint(code, ==, 7);
    g_assert_cmpstr(output->str, ==, "/\na\nb");
    g_assert_cmpstr(lines->str, ==, "[/][a][b]");
}

static void test_inherits_nothing(void)
{
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_BLOCK, &term, NULL);
    signal(SIGPIPE, SIG_IGN);
    autofd int inheritable = dup2(STDERR_FILENO, 50);
    int code;
    ProcessRequest piped = SHELL("test -e /proc/$$/fd/50 || kill -PIPE $$");
    g_assert_true(process_run(&piped, NULL, &code, NULL));
    g_assert_cmpint(code, ==, 128 + SIGPIPE);
    ProcessRequest ended = SHELL("kill -TERM $$");
    g_assert_true(process_run(&ended, NULL, &code, NULL));
    g_assert_cmpint(code, ==, 128 + SIGTERM);
    sigprocmask(SIG_UNBLOCK, &term, NULL);
}

static void test_missing_program(void)
{
    ProcessRequest request = shell((const char *[]){"/no/such/program", NULL});
    g_autoptr(GError) error = NULL;
    int code;
    g_assert_false(process_run(&request, NULL, &code, &error));
    g_assert_error(error, LANES_ERROR, EXIT_SETUP);
}

static void pass_on_pid(const char *line, void *fd)
{
    pid_t pid = strtol(line, NULL, 10);
    g_assert_true(fd_write_all(*(int *)fd, &pid, sizeof pid));
}

static void test_cancel(void)
{
    int ends[2];
    g_assert_cmpint(pipe2(ends, O_CLOEXEC), ==, 0);
    autofd int reading = ends[0];
    autofd int writing = ends[1];
    ProcessRequest request = SHELL("trap '' TERM; echo $$; exec sleep 1000");
    request.cancel_fd = reading;
    request.on_line = pass_on_pid;
    request.data = &writing;
    g_autoptr(GError) error = NULL;
    int code;
    g_assert_false(process_run(&request, NULL, &code, &error));
    g_assert_error(error, LANES_ERROR, EXIT_CANCELLED);
    pid_t child;
    g_assert_cmpint(read(reading, &child, sizeof child), ==, sizeof child);
    g_assert_cmpint(kill(child, 0), ==, -1);
}

static void test_caller_killed(void)
{
    g_assert_cmpint(prctl(PR_SET_CHILD_SUBREAPER, 1), ==, 0);
    int ends[2];
    g_assert_cmpint(pipe2(ends, O_CLOEXEC), ==, 0);
    autofd int reading = ends[0];
    autofd int writing = ends[1];
    pid_t caller = fork();
    g_assert_cmpint(caller, >=, 0);
    if (caller == 0) {
        ProcessRequest request = SHELL("sleep 1000 & echo $!; exec sleep 1000");
        request.on_line = pass_on_pid;
        request.data = &writing;
        int code;
        _exit(process_run(&request, NULL, &code, NULL));
    }
    pid_t grandchild;
    g_assert_cmpint(read(reading, &grandchild, sizeof grandchild), ==, sizeof grandchild);
    kill(caller, SIGKILL);
    int ended = 0;
    while (wait(NULL) > 0)
        ended++;
    g_assert_cmpint(ended, ==, 4);
    g_assert_cmpint(kill(grandchild, 0), ==, -1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/process/output", test_output);
    g_test_add_func("/process/inherits-nothing", test_inherits_nothing);
    g_test_add_func("/process/missing-program", test_missing_program);
    g_test_add_func("/process/cancel", test_cancel);
    g_test_add_func("/process/caller-killed", test_caller_killed);
    return g_test_run();
}
