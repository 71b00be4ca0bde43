#include "report/timings.h"

#include "events.h"

static char *console_text_of(const Span *spans, size_t count)
{
    Timings *timings = timings_new();
    g_autoptr(Totals) totals = totals_new("run-1");
    for (size_t i = 0; i < count; i++)
        timings_add(timings, &(Event){EVENT_SPAN, .lane = 2, .span = spans[i]});
    GString *text = g_string_new(NULL);
    timings_append(text, timings, totals);
    timings_free(timings);
    return g_string_free(text, false);
}

static void test_rows(void)
{
    const Span spans[] = {
        {SPAN_STEP, "Shop", "a|b", "[x](y)<i>\n\033", 0, 2000000, 5000000},
        {SPAN_STEP, "Shop", "c", "open", 0, 2000000, 1000000, .unfinished = true},
        {SPAN_PREPARE, "", "", "db", 0, 3000000, -1},
    };
    g_autofree char *out = console_text_of(spans, G_N_ELEMENTS(spans));
    assert_holds(out, "\n| a\\|b | \\[x\\](y)\\<i\\>");
    assert_holds(out, " | 2 | 2.0 s | -3.0 s |\n| c | open | 2 | 2.0 s | not finished |\n");
    assert_holds(out, "\n| db | 3.0 s | new |\n");
    assert_lacks(out, "\033");
    assert_lacks(out, "Units");
}

static void test_longest_units(void)
{
    Span spans[250];
    for (size_t i = 0; i < G_N_ELEMENTS(spans); i++)
        spans[i] = (Span){SPAN_UNIT, "Shop", "", "other", 0, g_test_rand_int_range(2, 1000), -1};
    spans[7] = (Span){SPAN_UNIT, "Shop", "", "shortest", 0, 1, -1};
    spans[240] = (Span){SPAN_UNIT, "Shop", "", "longest", 0, 1000, -1};
    g_autofree char *out = console_text_of(spans, G_N_ELEMENTS(spans));
    assert_holds(out, "--:|\n| Shop | longest |");
    assert_lacks(out, "shortest");
    assert_holds(out, "And 50 more");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/timings/rows", test_rows);
    g_test_add_func("/timings/longest-units", test_longest_units);
    return g_test_run();
}
