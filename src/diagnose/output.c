#include "diagnose/output.h"

#include "base/collections.h"
#include "base/text.h"
#include "report/console/text.h"

#define LABEL_WIDTH 11

static const struct {
    const char *meaning, *fix;
} causes[] = {
    [CAUSE_BROKEN] = {"it fails alone every time", "Fix the test or the code; this is no flake."},
    [CAUSE_POLLUTED] = {"it passes alone, and fails after another test",
                        "Have the culprit restore the static, variable or file that it changes, or "
                        "have this test set it."},
    [CAUSE_DEPENDENT] = {"it fails alone, and passes after another test",
                         "Move what it needs into its own set-up or a fixture. Until then, put "
                         "both in one collection."},
    [CAUSE_CONFLICT] = {"it fails only beside another test",
                        "Give each its own: a [service] for a server. Or keep them apart with a "
                        "[resource]."},
    [CAUSE_LOAD] = {"it fails when it is starved of CPU",
                    "Wait for the event instead of the clock, or lengthen the deadline. A "
                    "[resource] with `exclusive = true` runs it by itself."},
    [CAUSE_ISOLATION] = {"it fails in a lane, and passes outside one",
                         "Have the test or a [service] make what it needs, or give it the "
                         "machine's network and /tmp with `network = host`."},
    [CAUSE_RANDOM] =
        {"it fails alone at some rate",
         "Look for a race, the time of day, an unseeded random value or an unordered collection."},
    [CAUSE_UNREPRODUCED] = {"no experiment made it fail repeatably",
                            "Hunt with `lanes run --until-fail --shuffle`."},
    [CAUSE_UNKNOWN] = {"too few experiments gave a result",
                       "See whether it is skipped, or a service that it needs does not start."},
};

/* For a search that was cut off. */
static const struct {
    const char *when, *fix;
} endings[] = {
    [ENDING_BUDGET] = {"the budget ended", "Run it again with a longer --budget."},
    [ENDING_RUN_TIMEOUT] = {"--run-timeout passed", "Run it again with a longer --run-timeout."},
    [ENDING_CANCELLED] = {"it was cancelled", "Run it again, and let it finish."},
};

static bool has_tried_other_tests(const TrialLog *log)
{
    return trial_log_latest(log, TRIAL_AFTER, true) != NULL;
}

static char *verdict_of(const Diagnosis *diagnosis)
{
    Cause cause = diagnosis->finding->cause;
    const char *name = cause != CAUSE_UNKNOWN ? cause_names[cause] : "none";
    if (!diagnosis->finding->is_unfinished)
        return g_strconcat(name, ": ", causes[cause].meaning,
                           cause == CAUSE_BROKEN && has_tried_other_tests(diagnosis->log)
                               ? ", and no earlier test helps"
                               : "",
                           NULL);
    const char *when = endings[diagnosis->ending].when;
    return cause == CAUSE_UNKNOWN
               ? g_strconcat(name, ": ", when, " before a cause was confirmed", NULL)
               : g_strconcat(name, ": ", causes[cause].meaning, " before ", when, NULL);
}

static const char *conflict_fix(const Diagnosis *diagnosis)
{
    if (diagnosis->finding->bisection.found.kind == TRIAL_THREADS)
        return "They meet in one process. Give each its own state, or mark them \"not in "
               "parallel\".";
    const GArray *contended = diagnosis->finding->contended;
    const Thing *thing = contended->len > 0 ? g_array_index(contended, Contended, 0).thing : NULL;
    if (thing != NULL && thing->exemption == EXEMPT_DECLARED)
        return "Take it out of [shared] in lanes.ini, so that one host uses it at a time. Or give "
               "each its own: [private] for a file, a [service] for a server.";
    if (thing != NULL && thing->kind == THING_PATH)
        return "Give each its own file, or name this one under [private]. Or keep them apart with "
               "a [resource].";
    if (thing != NULL && thing->kind == THING_MUTEX)
        return "Give each a mutex of another name, or keep them apart with a [resource].";
    return causes[CAUSE_CONFLICT].fix;
}

static const char *fix_of(const Diagnosis *diagnosis)
{
    const Finding *finding = diagnosis->finding;
    if (finding->is_unfinished)
        return endings[diagnosis->ending].fix;
    if (finding->cause == CAUSE_POLLUTED && diagnosis->culprits->len == 0)
        return "Look for what any earlier test leaves in the process, such as a set-up that cannot "
               "run twice.";
    return finding->cause == CAUSE_CONFLICT ? conflict_fix(diagnosis) : causes[finding->cause].fix;
}

static void add_row(ConsoleText *out, const char *label, const char *text)
{
    console_text_add(out, STYLE_PLAIN, "%-*s", LABEL_WIDTH, label);
    console_text_add_hanging(out, STYLE_PLAIN, LABEL_WIDTH, text);
}

static void add_count(ConsoleText *out, const char *label, Count count, const char *setup)
{
    console_text_add_line(out, STYLE_PLAIN, "%-*sfailed %d of %d %s", LABEL_WIDTH, label,
                          count.failed, count_runs(count), setup);
}

static void add_counts(ConsoleText *out, const Diagnosis *diagnosis)
{
    const Bisection *bisection = &diagnosis->finding->bisection;
    const TrialLog *log = diagnosis->log;
    if (bisection->found.others != NULL) {
        const Trial *witness = bisection->witness;
        g_autofree char *setup = setup_describe(&(Setup){witness->kind, witness->others});
        add_count(out, "Evidence", bisection->with, setup);
        add_count(out, "", bisection->without,
                  witness->kind == TRIAL_LANE ? "with no test beside it" : "alone");
        return;
    }
    if (log->tried->len == 0)
        add_row(out, "Evidence", "none: no experiment came to a result");
    for (size_t i = 0; i < log->tried->len; i++) {
        const Tried *tried = log->tried->pdata[i];
        add_count(out, i == 0 ? "Evidence" : "", tried->count, tried->setup);
    }
    if (log->alone.passed == 0)
        return;
    Interval rate = statistics_interval(log->alone);
    g_autofree char *text =
        log->alone.failed == 0
            ? g_strdup_printf("alone, it fails less than %.3g%% of the time (95%% confidence)",
                              100 * rate.high)
            : g_strdup_printf("%.3g%%, and between %.3g%% and %.3g%% with 95%% confidence",
                              100.0 * log->alone.failed / count_runs(log->alone), 100 * rate.low,
                              100 * rate.high);
    add_row(out, "Rate", text);
}

/* `role` is that of the tests among them. */
static void add_culprits(ConsoleText *out, const GArray *culprits, const char *role)
{
    for (EACH_AT(const Culprit, culprit, culprits)) {
        const char *label = culprit->suite != NULL     ? role
                            : culprit->is_used_by_both ? "Both use"
                                                       : "Where";
        console_text_add_line(
            out, STYLE_PLAIN, "%-*s%s%s%s", LABEL_WIDTH, label,
            g_str_equal(culprit->kind, "mutex") ? "the mutex " : "", culprit->name,
            culprit->is_declared_shared ? ", which lanes.ini calls [shared]" : "");
    }
}

void output_diagnosis_text(GString *text, const Diagnosis *diagnosis)
{
    ConsoleText out = {text};
    Cause cause = diagnosis->finding->cause;
    console_text_add_line(&out, STYLE_PLAIN, "%s", diagnosis->target->name);
    g_autofree char *verdict = verdict_of(diagnosis);
    add_row(&out, "Verdict", verdict);
    add_culprits(&out, diagnosis->culprits, cause == CAUSE_DEPENDENT ? "Needs" : "Culprit");
    if (cause == CAUSE_UNKNOWN && diagnosis->finding->bisection.lead != NULL)
        add_row(&out, "Best lead", diagnosis->finding->bisection.lead);
    add_counts(&out, diagnosis);
    if (!text_is_blank(diagnosis->message))
        add_row(&out, "Failure", diagnosis->message);
    for (size_t i = 0; i < diagnosis->notes->len; i++)
        add_row(&out, "Note", diagnosis->notes->pdata[i]);
    add_row(&out, diagnosis->is_reproduced ? "Reproduce" : "Try", diagnosis->command);
    add_row(&out, "Fix", fix_of(diagnosis));
    g_autofree char *time = text_duration(diagnosis->usec);
    g_autofree char *effort = g_strdup_printf("%d experiment%s in %s", diagnosis->log->experiments,
                                              text_plural(diagnosis->log->experiments), time);
    add_row(&out, "Took", effort);
}

static json_t *printable(const char *text, TextShape shape)
{
    g_autofree char *safe = text != NULL ? text_printable(text, shape) : NULL;
    return json_text(safe);
}

static json_t *count_json(Count count)
{
    return json_pack("{s:i, s:i}", "failed", count.failed, "runs", count_runs(count));
}

static json_t *culprits_json(const GArray *culprits)
{
    json_t *list = json_array();
    for (EACH_AT(const Culprit, culprit, culprits))
        json_array_append_new(list, json_pack("{s:s, s:o, s:o, s:b}", "kind", culprit->kind, "name",
                                              printable(culprit->name, TEXT_LINE), "suite",
                                              json_text(culprit->suite), "declared_shared",
                                              culprit->is_declared_shared));
    return list;
}

json_t *output_diagnosis_json(const Diagnosis *diagnosis)
{
    const TrialLog *log = diagnosis->log;
    const Finding *finding = diagnosis->finding;
    json_t *culprits = culprits_json(diagnosis->culprits), *tried = json_array(),
           *notes = json_array();
    for (EACH(const Tried, one, log->tried)) {
        json_t *object = count_json(one->count);
        json_object_set_new(object, "setup", printable(one->setup, TEXT_LINE));
        json_array_append_new(tried, object);
    }
    for (size_t i = 0; i < diagnosis->notes->len; i++)
        json_array_append_new(notes, printable(diagnosis->notes->pdata[i], TEXT_BLOCK));
    Interval rate = statistics_interval(log->alone);
    bool is_found = finding->bisection.found.others != NULL;
    return json_pack(
        "{s:i, s:o, s:o, s:s?, s:o, s:o, s:o, s:{s:o, s:f, s:f}, s:o, s:o, s:o, s:o, s:o, s:s, "
        "s:o, s:i, s:f, s:b}",
        "version", 1, "test", printable(diagnosis->target->name, TEXT_LINE), "suite",
        json_text(((Test *)diagnosis->target->tests->pdata[0])->suite->label), "verdict",
        cause_names[finding->cause], "culprits", culprits, "with",
        is_found ? count_json(finding->bisection.with) : json_null(), "alone",
        count_json(is_found ? finding->bisection.without : log->alone), "rate", "estimate",
        count_runs(log->alone) > 0 ? json_real((double)log->alone.failed / count_runs(log->alone))
                                   : json_null(),
        "low", rate.low, "high", rate.high, "tried", tried, "lead",
        printable(finding->cause == CAUSE_UNKNOWN ? finding->bisection.lead : NULL, TEXT_LINE),
        "message", printable(diagnosis->message, TEXT_BLOCK), "notes", notes, "command",
        json_text(diagnosis->command), "fix", fix_of(diagnosis), "from_run",
        json_text(diagnosis->from_run), "experiments", log->experiments, "seconds",
        (double)diagnosis->usec / G_USEC_PER_SEC, "budget_spent",
        ending_is_spent_budget(diagnosis->ending));
}

json_t *output_trial(GString *text, const Target *target, const Trial *trial)
{
    bool is_spent = !trial->failed && !trial->passed;
    g_autofree char *how = setup_describe(&(Setup){trial->kind, trial->others});
    ConsoleText out = {text};
    console_text_add_line(&out, STYLE_PLAIN, "%s %s %s%s", target->name,
                          is_spent        ? "had no result"
                          : trial->failed ? "failed"
                                          : "passed",
                          how, is_spent ? " when the budget ended" : "");
    g_autoptr(GArray) culprits = culprits_new();
    if (trial->failed) {
        g_autofree char *detail =
            g_strjoin("\n", trial->message != NULL ? trial->message : "", trial->stack, NULL);
        console_text_add_block(&out, STYLE_PLAIN, 4, detail);
        g_autoptr(GArray) contended = contention_find(trial, trial->message, false);
        culprits_add_contended(culprits, contended);
        add_culprits(&out, culprits, "");
    }
    return json_pack("{s:i, s:o, s:o, s:o, s:o, s:b}", "version", 1, "test",
                     json_text(target->name), "failed",
                     is_spent ? json_null() : json_boolean(trial->failed), "message",
                     json_text(is_spent ? NULL : trial->message), "culprits",
                     culprits_json(culprits), "budget_spent", is_spent);
}
