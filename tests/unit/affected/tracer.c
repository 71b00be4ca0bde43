#include "affected/tracer.h"

#include "base/collections.h"
#include "model/input_log.h"

#include <string.h>

#define FILE_MODE (S_IFREG | 0644)

static void put(GByteArray *log, InputLogKind kind, unsigned uses, unsigned mode, const char *text)
{
    size_t size = strlen(text) + 1;
    InputLogEntry entry = {sizeof entry + 2 * size, kind, uses, mode};
    g_byte_array_append(log, (const uint8_t *)&entry, sizeof entry);
    for (int i = 0; i < 2; i++)
        g_byte_array_append(log, (const uint8_t *)text, size);
}

static GByteArray *log_new(void)
{
    GByteArray *log = g_byte_array_new();
    put(log, LOG_BEGUN, 0, 0, "");
    return log;
}

static char *same_path(const char *path, const void *unused)
{
    return g_strdup(path);
}

/* The fault of its trace, or else the names of the files in that. Nothing is at any of them. */
static char *outcome_of(const GByteArray *log)
{
    g_autoptr(FileCache) files = file_cache_new("/nowhere");
    g_autoptr(Records) records = records_new();
    g_auto(Current) current = current_make((Places){"/nowhere"}, files, records, 1);
    g_autoptr(Tracer) tracer =
        tracer_new((TracerSetup){&current, NULL, g_get_real_time(), same_path});
    g_autoptr(GBytes) bytes = g_bytes_new(log->data, log->len);
    tracer_read(tracer, bytes, SIZE_MAX);
    const Trace *trace = tracer_trace(tracer, false);
    GString *text = g_string_new(trace->fault);
    for (EACH(const Input, input, trace->fault == NULL ? trace->inputs : NULL))
        g_string_append(text, input->name);
    return g_string_free(text, false);
}

static void check(GByteArray *log, const char *expected)
{
    g_autofree char *outcome = outcome_of(log);
    g_assert_cmpstr(outcome, ==, expected);
    g_byte_array_unref(log);
}

static void test_own_files(void)
{
    GByteArray *log = log_new();
    put(log, LOG_PATH, USE_WRITES | USE_CREATES, 0, "/nowhere/written");
    put(log, LOG_PATH, USE_WRITES | USE_REPLACES, FILE_MODE, "/nowhere/written");
    put(log, LOG_PATH, USE_READS, FILE_MODE, "/nowhere/written");
    put(log, LOG_PATH, USE_CREATES, 0, "/tmp/run-4f9a01bc");
    put(log, LOG_PATH, USE_READS, FILE_MODE, "/tmp/run-4f9a01bc/inner");
    check(log, "/tmp");

    /* An earlier file would have been added to, and read. */
    put(log = log_new(), LOG_PATH, USE_WRITES | USE_CREATES, 0, "/nowhere/appended");
    put(log, LOG_PATH, USE_READS, FILE_MODE, "/nowhere/appended");
    check(log, "{tree}/appended");

    put(log = log_new(), LOG_PATH, USE_CREATES, 0, "/nowhere/output");
    check(log, "{tree}/output");
}

static void test_faults(void)
{
    GByteArray *log = log_new();
    put(log, LOG_PATH, USE_READS, FILE_MODE, "/nowhere/theirs");
    check(log, "it reads /nowhere/theirs, which changed during the run");
    put(log = log_new(), LOG_SERVER, 0, 0, "/var/run/nscd/socket");
    check(log, "");
    put(log = log_new(), LOG_DIALED, 0, 0, "10.0.0.5:5432");
    check(log, "it uses a server outside its lane, at 10.0.0.5:5432");
    put(log = g_byte_array_new(), LOG_PATH, 0, 0, "/nowhere/a");
    check(log, "the log of what it used was lost, or was too long");
    check(g_byte_array_new(), "the log of what it used was lost, or was too long");
}

static void test_logs_that_are_cut_or_damaged(void)
{
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GByteArray) log = log_new();
        for (int left = g_test_rand_int_range(0, 6); left > 0; left--)
            put(log, g_test_rand_int_range(LOG_PATH, LOG_TYPE + 1), g_test_rand_int_range(0, 256),
                g_test_rand_bit() ? FILE_MODE : 0,
                g_test_rand_bit() ? "/nowhere/a" : "/nowhere/a/b");
        bool is_cut = g_test_rand_bit();
        if (is_cut)
            g_byte_array_set_size(log, log->len - 1);
        else
            log->data[g_test_rand_int_range(0, (int)sizeof(uint32_t) + 1)] ^= 0x40;
        g_autofree char *outcome = outcome_of(log);
        g_assert_true(!is_cut || (outcome[0] != '\0' && strchr("{/", outcome[0]) == NULL));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tracer/own-files", test_own_files);
    g_test_add_func("/tracer/faults", test_faults);
    g_test_add_func("/tracer/logs-that-are-cut-or-damaged", test_logs_that_are_cut_or_damaged);
    return g_test_run();
}
