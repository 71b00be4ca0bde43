#include "run/guard.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/secrets.h"
#include "base/text.h"
#include "project/paths.h"

#define MIN_PATROL_USEC (100 * G_TIME_SPAN_MILLISECOND)
#define MAX_PATROL_USEC (5 * G_TIME_SPAN_SECOND)

enum {
    REST_PER_WORK = 100,
    MAX_LISTED = 100,
};

void guard_start(Run *run)
{
    g_autofree char *here = path_resolve(".");
    for (size_t i = 0; run->results != NULL && i < run->subjects->len; i++) {
        Subject *subject = run->subjects->pdata[i];
        const char *folder = subject->suite->folder;
        /* Where the user works, files change for many reasons; this run's own log may be one. */
        bool with_data = run->has_private_copies && !run->request->is_inquiry &&
                         path_inside(here, folder) == NULL;
        if (subject->suite->protocol != PROTOCOL_COMMAND)
            subject->fingerprint =
                fingerprint_take(folder, with_data, report_folder_path(run->results));
    }
}

void guard_check(Run *run, const Subject *subject)
{
    if (subject->fingerprint == NULL)
        return;
    fingerprint_compare(subject->fingerprint, run->changed_files);
    if (run->changed_files->len == 0)
        return;
    g_autofree char *name = g_path_get_basename(run->changed_files->pdata[0]);
    run_stop(run, STOP_VOID, "%s changed during the run", name);
}

static void check_all(Run *run)
{
    for (size_t i = 0; i < run->subjects->len; i++)
        guard_check(run, run->subjects->pdata[i]);
}

void guard_patrol(Run *run)
{
    int64_t started = run_now(run);
    if (started < run->next_patrol)
        return;
    check_all(run);
    int64_t rest = (run_now(run) - started) * REST_PER_WORK;
    run->next_patrol = run_now(run) + CLAMP(rest, MIN_PATROL_USEC, MAX_PATROL_USEC);
}

void guard_finish(Run *run)
{
    check_all(run);
    GPtrArray *files = run->changed_files;
    if (files->len == 0)
        return;
    g_ptr_array_sort(files, compare_strings);
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(files->len, MAX_LISTED); i++) {
        g_autofree char *shown = path_for_display(files->pdata[i]);
        text_append_printable(g_string_append(list, "\n  "), shown, TEXT_LINE);
    }
    if (files->len > MAX_LISTED)
        g_string_append_printf(list, "\n  and %u more", files->len - MAX_LISTED);
    run_notice(run, NOTICE_WARNING, "files-changed",
               "%u file%s changed while the tests ran:%s\nRun the tests again. A build under "
               "`lanes lock -- COMMAND` waits for them.",
               files->len, text_plural(files->len), list->str);
}

static uint64_t hash_if_file(const Suite *suite, const char *name)
{
    g_autofree char *path = g_build_filename(suite->folder, name, NULL);
    uint64_t hash = 0;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        hash_file(path, &hash);
    return hash;
}

/* The binaries of commands are the scripts that the command and the tests' names point to. */
static uint64_t hash_commands(const Subject *subject)
{
    const Suite *suite = subject->suite;
    uint64_t hash = 0;
    for (size_t i = 0; suite->command_argv[i] != NULL; i++) {
        g_autofree char *word = secrets_mask(suite->command_argv[i]);
        hash = hash_text(word, hash) + (i < 2 ? hash_if_file(suite, suite->command_argv[i]) : 0);
    }
    for (size_t i = 0; i < subject->catalog->tests->len; i++)
        hash += hash_if_file(suite, ((Test *)subject->catalog->tests->pdata[i])->id);
    return hash;
}

uint64_t guard_hash_binaries(const Subject *subject)
{
    return subject->fingerprint != NULL ? fingerprint_of_code(subject->fingerprint)
                                        : hash_commands(subject);
}
