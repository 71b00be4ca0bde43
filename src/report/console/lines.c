#include "report/console/lines.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"

#include <inttypes.h>

#define LABEL "%-9s"
#define LABEL_WIDTH 9
#define MAX_NAMED_NOT_RUN 5
#define MAX_NAMED_FAILURES 20
#define MAX_REASONS 10

typedef struct {
    char *text;
    int64_t tests;
} Reason;

struct ConsoleLines {
    const Totals *totals;
    ConsoleFailures *failures;
    Verbosity verbosity;
    Reason reasons[MAX_REASONS]; /* why tests did not run */
    size_t reason_count;
    GPtrArray *advice; /* of text */
};

ConsoleLines *console_lines_new(const Totals *totals, ConsoleFailures *failures,
                                Verbosity verbosity)
{
    return NEW(ConsoleLines, totals, failures, verbosity,
               .advice = g_ptr_array_new_with_free_func(g_free));
}

void console_lines_set_verbosity(ConsoleLines *lines, Verbosity verbosity)
{
    lines->verbosity = verbosity;
}

void console_lines_free(ConsoleLines *lines)
{
    for (size_t i = 0; i < lines->reason_count; i++)
        g_free(lines->reasons[i].text);
    g_ptr_array_unref(lines->advice);
    g_free(lines);
}

static void print_start(ConsoleText *out, const Totals *totals)
{
    const TestsSelected *selection = &totals->selection;
    if (totals->shards > 0)
        console_text_add(out, STYLE_PLAIN, "Shard %" PRId64 "/%" PRId64 " of %" PRId64 " test%s%s",
                         totals->shard, totals->shards, totals->shared_tests,
                         text_plural(totals->shared_tests),
                         selection->selected == 0 ? " is empty" : ". ");
    if (totals->shards > 0 && selection->selected == 0)
        console_text_end_line(out);
    if (totals->is_merge)
        console_text_add_line(out, STYLE_BOLD, "Merging %" PRId64 " report%s", totals->sources,
                              text_plural(totals->sources));
    if (selection->selected == 0 || totals->is_merge)
        return;
    if (selection->units == 0) {
        console_text_add(out, STYLE_BOLD, "Selected %" PRId64 " test%s", selection->selected,
                         text_plural(selection->selected));
        console_text_add_line(out, STYLE_PLAIN, ", and none needs to run");
        return;
    }
    console_text_add(out, STYLE_BOLD, "%s ", totals->is_worker ? "Sharing" : "Running");
    if (selection->left_out > 0)
        console_text_add(out, STYLE_BOLD, "%" PRId64 " of ",
                         selection->selected - selection->left_out);
    console_text_add(out, STYLE_BOLD, "%" PRId64 " test%s", selection->selected,
                     text_plural(selection->selected));
    console_text_add(out, STYLE_PLAIN, " in %" PRId64 " unit%s on %s%" PRId64 " lane%s",
                     selection->units, text_plural(selection->units),
                     selection->is_auto && selection->lanes > 1 ? "up to " : "", selection->lanes,
                     text_plural(selection->lanes));
    g_autofree char *memory = text_size(selection->memory_bytes);
    if (selection->is_auto || selection->threads > selection->lanes)
        console_text_add(out, STYLE_PLAIN, " and %" PRId64 " thread%s in all", selection->threads,
                         text_plural(selection->threads));
    if (selection->memory_bytes > 0)
        console_text_add(out, STYLE_PLAIN, ", within %s", memory);
    console_text_add(out, STYLE_PLAIN, "%s",
                     selection->isolated || selection->ports_mapped ? "" : ", without isolation");
    if (selection->expected_usec >= G_USEC_PER_SEC) {
        console_text_add(out, STYLE_DIM, ", about ");
        console_text_add_duration(out, STYLE_DIM, selection->expected_usec);
    }
    console_text_end_line(out);
}

static void count_reason(ConsoleLines *lines, const char *text)
{
    text = text_is_empty(text) ? "no reason was given" : text;
    size_t i = 0;
    while (i < lines->reason_count && !g_str_equal(lines->reasons[i].text, text))
        i++;
    if (i == MAX_REASONS)
        return;
    if (i == lines->reason_count)
        lines->reasons[lines->reason_count++].text = g_strdup(text);
    lines->reasons[i].tests++;
}

static void print_brief(ConsoleText *out, const TestFinished *result)
{
    static const Style styles[] = {[OUTCOME_PASSED] = STYLE_GOOD,
                                   [OUTCOME_SKIPPED] = STYLE_WARNING,
                                   [OUTCOME_NOT_RUN] = STYLE_BAD};
    static const char *const words[] = {
        [OUTCOME_PASSED] = "passed", [OUTCOME_SKIPPED] = "skipped", [OUTCOME_NOT_RUN] = "NOT RUN"};
    console_text_add(out, styles[result->outcome], "%-8s", words[result->outcome]);
    console_text_add(out, STYLE_PLAIN, "%s", result->name);
    if (result->outcome == OUTCOME_PASSED) {
        console_text_add(out, STYLE_PLAIN, "  ");
        console_text_add_duration(out, STYLE_DIM, result->duration_usec);
    }
    console_text_end_line(out);
    if (result->outcome == OUTCOME_SKIPPED && !text_is_empty(result->message))
        console_text_add_block(out, STYLE_DIM, 2 * CONSOLE_INDENT, result->message);
}

static void print_result(ConsoleLines *lines, ConsoleText *out, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    bool not_run = result->outcome == OUTCOME_NOT_RUN;
    if (not_run)
        count_reason(lines, result->message);
    if (lines->verbosity == VERBOSITY_QUIET || result->outcome == OUTCOME_UNAFFECTED)
        return;
    if (result_has_failed(result) || result->interrupted) {
        console_failures_print(lines->failures, out, event, lines->totals->results_folder,
                               lines->verbosity == VERBOSITY_DETAILED);
        return;
    }
    if (not_run ? lines->totals->tally.not_run <= MAX_NAMED_NOT_RUN
                : lines->verbosity >= VERBOSITY_NORMAL)
        print_brief(out, result);
    if (lines->verbosity == VERBOSITY_DETAILED) {
        console_text_add_section(out, "  Output", result->output);
        console_text_add_section(out, "  Error output", result->error_output);
    }
}

static void print_notice(ConsoleLines *lines, ConsoleText *out, const Notice *notice)
{
    if (notice->level == NOTICE_ADVICE) {
        g_ptr_array_add(lines->advice, g_strdup(notice->text));
        return;
    }
    if (notice->level == NOTICE_INFO && lines->verbosity == VERBOSITY_QUIET)
        return;
    if (notice->level == NOTICE_WARNING)
        console_text_add(out, STYLE_WARNING, "warning: ");
    else
        console_text_add(out, STYLE_DIM, "note: ");
    console_text_add_hanging(out, STYLE_PLAIN, CONSOLE_INDENT, notice->text);
}

static void print_names(const Totals *totals, ConsoleText *out, const char *title,
                        const GPtrArray *failures, int64_t count)
{
    int64_t named = MIN(failures->len, MAX_NAMED_FAILURES);
    if (named == 0)
        return;
    console_text_add_line(out, failures == totals->failures ? STYLE_BAD : STYLE_WARNING, "%s",
                          title);
    for (int64_t i = 0; i < named; i++) {
        const FailureSummary *failure = failures->pdata[i];
        console_text_add(out, STYLE_PLAIN, "%*s%s", CONSOLE_INDENT, "", failure->name);
        if (totals->suites->len > 1)
            console_text_add(out, STYLE_DIM, "  in %s", failure->suite->label);
        if (failure->kind != FAILURE_TEST)
            console_text_add(out, STYLE_DIM, "  (%s)", failure_names[failure->kind]);
        if (failure_label(failure) != NULL)
            console_text_add(out, STYLE_DIM, "  (%s)", failure_label(failure));
        console_text_end_line(out);
    }
    if (count > named)
        console_text_add_line(out, STYLE_DIM, "%*sand %" PRId64 " more", CONSOLE_INDENT, "",
                              count - named);
    console_text_end_line(out);
}

static void print_round(ConsoleText *out, const RoundStarted *round)
{
    console_text_add(out, STYLE_BOLD, "Round %" PRId64, round->round);
    if (round->rounds > 0)
        console_text_add(out, STYLE_PLAIN, " of %" PRId64, round->rounds);
    if (round->seed != 0)
        console_text_add(out, STYLE_PLAIN, ", in the order of --shuffle=%" PRId64 " -j %" PRId64,
                         round->seed, round->lanes);
    console_text_end_line(out);
}

static void print_reasons(const ConsoleLines *lines, ConsoleText *out)
{
    int64_t others = lines->totals->tally.not_run;
    if (others == 0)
        return;
    console_text_add_line(out, STYLE_BAD, "Not run");
    for (const Reason *reason = lines->reasons; reason < lines->reasons + lines->reason_count;
         reason++) {
        console_text_add(out, STYLE_PLAIN, "%*s%" PRId64 " test%s: ", CONSOLE_INDENT, "",
                         reason->tests, text_plural(reason->tests));
        console_text_add_hanging(out, STYLE_PLAIN, 2 * CONSOLE_INDENT, reason->text);
        others -= reason->tests;
    }
    if (lines->totals->unaccounted > 0) {
        console_text_add_line(out, STYLE_PLAIN, "%*s%" PRId64 " test%s: in no report",
                              CONSOLE_INDENT, "", lines->totals->unaccounted,
                              text_plural(lines->totals->unaccounted));
        others -= lines->totals->unaccounted;
    }
    if (others > 0)
        console_text_add_line(out, STYLE_DIM, "%*sand %" PRId64 " for other reasons",
                              CONSOLE_INDENT, "", others);
    console_text_end_line(out);
}

static void print_counts(const Totals *totals, ConsoleText *out)
{
    console_text_add(out, STYLE_DIM, LABEL, "Tests");
    console_text_add_tally(out, &totals->tally);
    console_text_add_line(out, STYLE_PLAIN, ", %" PRId64 " in all", tally_total(&totals->tally));
    int64_t discovered = totals->selection.discovered;
    int64_t selected = MAX(totals->selection.selected, totals->shared_tests);
    if (selected < discovered)
        console_text_add_line(out, STYLE_WARNING,
                              LABEL "the selection left out %" PRId64 " of %" PRId64 " test%s", "",
                              discovered - selected, discovered, text_plural(discovered));
}

static void print_times(const Totals *totals, ConsoleText *out)
{
    console_text_add(out, STYLE_DIM, LABEL, "Time");
    console_text_add_duration(out, STYLE_PLAIN, totals->usec);
    console_text_add(out, STYLE_PLAIN, " for ");
    console_text_add_duration(out, STYLE_PLAIN, totals->tally.test_usec);
    console_text_add(out, STYLE_PLAIN, " of test time");
    double ratio = (double)totals->tally.test_usec / (double)MAX(totals->usec, 1);
    /* A test that fails may take any time. */
    if (ratio >= 1.05 && totals->verdict == VERDICT_PASSED && totals->excused->len == 0)
        console_text_add(out, STYLE_PLAIN, " (%.1fx)", ratio);
    console_text_end_line(out);
    if (totals->crowded)
        console_text_add_line(out, STYLE_WARNING,
                              LABEL "not comparable: other programs kept %.1f CPUs busy", "",
                              (double)totals->outside_cpu_percent / 100);
}

static void print_summary(const ConsoleLines *lines, ConsoleText *out)
{
    const Totals *totals = lines->totals;
    console_text_end_line(out);
    print_names(totals, out, "Failed, without failing the run", totals->excused,
                totals->excused->len);
    print_names(totals, out, "Failed tests", totals->failures, totals->tally.failed);
    console_failures_print_causes(lines->failures, out);
    print_reasons(lines, out);
    print_counts(totals, out);
    print_times(totals, out);
    g_autofree char *coverage = totals_coverage(totals);
    if (coverage != NULL) {
        console_text_add(out, STYLE_DIM, LABEL, "Coverage");
        console_text_add_line(out, STYLE_PLAIN, "%s", coverage);
    }
    for (EACH(const char, advice, lines->advice)) {
        console_text_add(out, STYLE_DIM, LABEL, "Advice");
        console_text_add_hanging(out, STYLE_PLAIN, LABEL_WIDTH, advice);
    }
    g_autofree char *folder = path_for_display(totals->results_folder);
    console_text_add(out, STYLE_DIM, LABEL, "Results");
    console_text_add_line(out, STYLE_PLAIN, "%s", folder);

    g_autofree char *verdict = totals_verdict(totals);
    console_text_add(out, STYLE_DIM, LABEL, "Verdict");
    console_text_add_hanging(out, totals->verdict == VERDICT_PASSED ? STYLE_GOOD : STYLE_BAD,
                             LABEL_WIDTH, verdict);
}

void console_lines_print(ConsoleLines *lines, ConsoleText *out, const Event *event)
{
    if (event->kind == EVENT_ROUND_STARTED)
        print_round(out, &event->round_started);
    else if (event->kind == EVENT_TESTS_SELECTED && lines->totals->round <= 1)
        print_start(out, lines->totals);

    else if (event->kind == EVENT_TEST_FINISHED)
        print_result(lines, out, event);
    else if (event->kind == EVENT_NOTICE)
        print_notice(lines, out, &event->notice);
    else if (event->kind == EVENT_RUN_FINISHED && lines->totals->has_selection)
        print_summary(lines, out);
}
