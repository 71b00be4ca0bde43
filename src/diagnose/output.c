#include "diagnose/output.h"

#include "base/collections.h"
#include "base/text.h"
#include "report/console/text.h"

#define LABEL_WIDTH 11

static const struct {
    const char *meaning, *fix;
} causes[] = {
    [CAUSE_BROKEN] = {"it fails alone every time, and no earlier test helps",
                      "Fix the test or the code; this is no flake."},
    [CAUSE_POLLUTED] = {"it passes alone, and fails after another test",
                        "Have the culprit restore the static, variable or file that it changes, or "
                        "have this test set it."},
    [CAUSE_DEPENDENT] = {"it fails alone, and passes after another test",
                         "Move what it needs into its own set-up or a fixture. Until then, put "
                         "both in one collection."},
    [CAUSE_CONFLICT] = {"it fails only beside another test",
                        "Give each its own: a [service] for a server. Or keep them apart: a "
                        "[resource] for lanes, a \"not in parallel\" marker for threads."},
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
    [CAUSE_UNKNOWN] = {"the search ended before a cause was confirmed",
                       "Run it again with a longer --budget."},
};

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
        bool is_any =
            bisection->found.others->len == 0 && diagnosis->finding->cause <= CAUSE_CONFLICT;
        g_autofree char *setup =
            is_any ? g_strdup("with company") : setup_describe(&bisection->found);
        add_count(out, "Evidence", bisection->with, setup);
        add_count(out, "", bisection->without, "alone");
        return;
    }
    add_count(out, "Evidence", log->alone, "alone");
    for (EACH(const Tried, tried, log->tried))
        if (!g_str_equal(tried->setup, "alone"))
            add_count(out, "", tried->count, tried->setup);
    Interval rate = statistics_interval(log->alone);
    g_autofree char *text =
        log->alone.failed == 0
            ? g_strdup_printf("alone, it fails less than %.3g%% of the time (95%% confidence)",
                              100 * rate.high)
            : g_strdup_printf("%.3g%%, and between %.3g%% and %.3g%% with 95%% confidence",
                              100.0 * log->alone.failed / count_runs(log->alone), 100 * rate.low,
                              100 * rate.high);
    if (log->alone.passed > 0)
        add_row(out, "Rate", text);
}

void output_diagnosis_text(GString *text, const Diagnosis *diagnosis)
{
    ConsoleText out = {text};
    Cause cause = diagnosis->finding->cause;
    console_text_add_line(&out, STYLE_PLAIN, "%s", diagnosis->target->name);
    g_autofree char *verdict = g_strconcat(cause != CAUSE_UNKNOWN ? cause_names[cause] : "none",
                                           ": ", causes[cause].meaning, NULL);
    add_row(&out, "Verdict", verdict);
    const char *role = cause == CAUSE_DEPENDENT ? "Needs" : "Culprit";
    for (EACH_AT(const Culprit, culprit, diagnosis->culprits))
        console_text_add_line(&out, STYLE_PLAIN, "%-*s%s", LABEL_WIDTH,
                              culprit->suite == NULL ? "Where" : role, culprit->name);
    if (cause == CAUSE_UNKNOWN && diagnosis->finding->bisection.lead != NULL)
        add_row(&out, "Best lead", diagnosis->finding->bisection.lead);
    add_counts(&out, diagnosis);
    if (!text_is_blank(diagnosis->message))
        add_row(&out, "Failure", diagnosis->message);
    for (size_t i = 0; i < diagnosis->notes->len; i++)
        add_row(&out, "Note", diagnosis->notes->pdata[i]);
    add_row(&out, "Reproduce", diagnosis->command);
    add_row(&out, "Fix", causes[cause].fix);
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

json_t *output_diagnosis_json(const Diagnosis *diagnosis)
{
    const TrialLog *log = diagnosis->log;
    const Finding *finding = diagnosis->finding;
    json_t *culprits = json_array(), *tried = json_array(), *notes = json_array();
    for (EACH_AT(const Culprit, culprit, diagnosis->culprits))
        json_array_append_new(culprits, json_pack("{s:s, s:o, s:o}", "kind", culprit->kind, "name",
                                                  printable(culprit->name, TEXT_LINE), "suite",
                                                  json_text(culprit->suite)));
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
        "{s:i, s:o, s:o, s:s?, s:o, s:o, s:o, s:{s:f, s:f, s:f}, s:o, s:o, s:o, s:o, s:o, s:s, "
        "s:o, s:i, s:f}",
        "version", 1, "test", printable(diagnosis->target->name, TEXT_LINE), "suite",
        json_text(((Test *)diagnosis->target->tests->pdata[0])->suite->label), "verdict",
        cause_names[finding->cause], "culprits", culprits, "with",
        is_found ? count_json(finding->bisection.with) : json_null(), "alone",
        count_json(is_found ? finding->bisection.without : log->alone), "rate", "estimate",
        (double)log->alone.failed / MAX(count_runs(log->alone), 1), "low", rate.low, "high",
        rate.high, "tried", tried, "lead",
        printable(finding->cause == CAUSE_UNKNOWN ? finding->bisection.lead : NULL, TEXT_LINE),
        "message", printable(diagnosis->message, TEXT_BLOCK), "notes", notes, "command",
        json_text(diagnosis->command), "fix", causes[finding->cause].fix, "from_run",
        json_text(diagnosis->from_run), "experiments", log->experiments, "seconds",
        (double)diagnosis->usec / G_USEC_PER_SEC);
}
