#include "formats/crash_report.h"

#include <string.h>

#define FRAME "   at "
#define KEPT_FRAMES 3

static bool is_own(const char *method)
{
    static const char *const plumbing[] = {"System.",
                                           "Interop",
                                           "ILStubClass.",
                                           "DynamicClass.",
                                           "Microsoft.VisualStudio.Test",
                                           "Microsoft.TestPlatform.",
                                           "Microsoft.Testing.",
                                           "NUnit.",
                                           "Xunit.",
                                           "TUnit."};
    for (size_t i = 0; i < G_N_ELEMENTS(plumbing); i++)
        if (g_str_has_prefix(method, plumbing[i]))
            return false;
    /* A generated entry point waits for the whole run. */
    return strstr(method, ".<Main>") == NULL && strstr(method, ".Main(") == NULL;
}

static bool append_thread(GString *out, const json_t *thread, bool only_own)
{
    size_t start = out->len, end = start;
    const char *id = json_get_string(thread, "native_thread_id");
    g_string_append_printf(out, "Thread %s\n", id != NULL ? id : "");
    for (EACH_ITEM(frame, json_object_get(thread, "stack_frames"))) {
        const char *method = json_get_string(frame, "method_name");
        if (method == NULL)
            continue;
        g_string_append_printf(out, FRAME "%s\n", method);
        end = !only_own || is_own(method) ? out->len : end;
    }
    g_string_truncate(out, end);
    return end > start;
}

void crash_report_append_stacks(GString *out, const json_t *report)
{
    const json_t *threads = json_object_get(json_object_get(report, "payload"), "threads");
    bool has_own = false;
    for (size_t i = 0; i < json_array_size(threads); i++)
        has_own |= append_thread(out, json_array_get(threads, i), true);
    if (has_own || json_array_size(threads) == 0)
        return;
    g_string_append(out, "No thread is in the tests' own code; a pending await looks like this.\n");
    for (size_t i = 0; i < json_array_size(threads); i++)
        append_thread(out, json_array_get(threads, i), false);
}

static bool is_plumbing_line(const char *line)
{
    return g_str_has_prefix(line, FRAME) && !is_own(line + strlen(FRAME));
}

char *crash_text_fold(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *out = g_string_new(NULL);
    for (size_t i = 0, in_run = 0; lines[i] != NULL; i++) {
        bool is_last = lines[i + 1] == NULL;
        in_run = is_plumbing_line(lines[i]) ? in_run + 1 : 0;
        bool run_goes_on = !is_last && is_plumbing_line(lines[i + 1]);
        if ((in_run > KEPT_FRAMES && run_goes_on) || g_str_has_prefix(lines[i], "[createdump] "))
            continue;
        if (in_run > KEPT_FRAMES + 1)
            g_string_append_printf(out,
                                   "   [%zu more frames of the runtime and the test framework]",
                                   in_run - KEPT_FRAMES);
        else
            g_string_append(out, lines[i]);
        g_string_append(out, is_last ? "" : "\n");
    }
    return g_string_free(out, false);
}
