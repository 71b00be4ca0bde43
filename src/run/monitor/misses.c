#include "run/monitor/misses.h"

#include "base/collections.h"
#include "base/text.h"
#include "run/monitor/record_keeping.h"

#include <inttypes.h>

void misses_report(const Plan *plan, GHashTable *executions, const GPtrArray *missed)
{
    int64_t unaffected = 0, all = 0;
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        for (EACH(const Unit, unit, planned->units)) {
            const Execution *execution = g_hash_table_lookup(executions, unit);
            int64_t count = execution != NULL && execution->traces->len > 0 ? unit->tests->len : 0;
            all += count;
            unaffected += unit->is_unaffected ? count : 0;
        }
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "--affected would have left out %" PRId64 " of %" PRId64 " test%s",
                    unaffected, all, text_plural(all));
    if (missed->len > 0)
        g_string_append_printf(text, ", and so missed %u failure%s:", missed->len,
                               text_plural(missed->len));
    else if (unaffected > 0)
        g_string_append(text, ", and none of those failed");
    for (EACH(const char, name, missed))
        text_append_printable(g_string_append(text, "\n  "), name, TEXT_LINE);
    if (missed->len > 0)
        g_string_append(text,
                        "\nSuch a test is flaky, or depends on the clock, on chance or on another "
                        "test. `lanes why` finds out, and --always-run keeps it in every run.");
    if (all > 0)
        recorder_notice(plan->recorder, NOTICE_ADVICE,
                        missed->len > 0 ? "affected-missed" : "affected-verified", "%s", text->str);
}
