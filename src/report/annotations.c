#include "report/annotations.h"

#include "base/collections.h"
#include "base/excerpt.h"
#include "report/ci_log.h"
#include "report/ci_summary.h"
#include "report/failure_place.h"

enum {
    MOST_OF_A_KIND = 10, /* GitHub shows no more for a step */
    MESSAGE_BYTES = 3000,
    TITLE_BYTES = 200,
};

struct Annotations {
    char *checkout;
    GString *commands;
    int errors, warnings;
    CiSummary summary;
};

Annotations *annotations_new(void)
{
    return NEW(Annotations, ci_checkout(), g_string_new(NULL),
               .summary = {g_ptr_array_new_with_free_func(g_free)});
}

void annotations_free(Annotations *annotations)
{
    g_free(annotations->checkout);
    g_string_free(annotations->commands, true);
    g_ptr_array_unref(annotations->summary.failures);
    g_free(annotations);
}

static void annotate(Annotations *annotations, const TestFinished *result, bool is_error)
{
    g_auto(FailurePlace) place = failure_place(result->stack, annotations->checkout);
    g_autofree char *problem = result_problem(result);
    g_autofree char *message = g_strchomp(excerpt_of(problem, MESSAGE_BYTES));
    g_autofree char *name = g_utf8_make_valid(result->name, strnlen(result->name, TITLE_BYTES));
    g_autofree char *title = g_strconcat(result->quarantined ? "Quarantined: "
                                         : result->flaky     ? "Flaky: "
                                                             : "",
                                         name, NULL);
    ci_log_annotate(annotations->commands,
                    &(Annotation){is_error, title, message,
                                  place.is_in_checkout ? place.file : NULL, place.line});
}

void annotations_add(Annotations *annotations, const TestFinished *result)
{
    if (!result_has_failed(result))
        return;
    bool is_error = result->outcome == OUTCOME_FAILED;
    if ((is_error ? annotations->errors++ : annotations->warnings++) < MOST_OF_A_KIND)
        annotate(annotations, result, is_error);
    ci_summary_add(&annotations->summary, result);
}

void annotations_finish(const Annotations *annotations, const Totals *totals, GString *out)
{
    g_string_append(out, annotations->commands->str);
    bool has_own_cause = totals->verdict != VERDICT_FAILED || annotations->errors == 0;
    if (totals->verdict != VERDICT_PASSED && has_own_cause &&
        annotations->errors < MOST_OF_A_KIND) {
        g_autofree char *verdict = totals_verdict(totals);
        g_autofree char *message = excerpt_of(verdict, MESSAGE_BYTES);
        ci_log_annotate(out, &(Annotation){true, "lanes", message});
    }
    g_autofree char *markdown =
        ci_summary_text(&annotations->summary, totals, ci_log_summary_room());
    g_autoptr(GError) error = NULL;
    if (!ci_log_summarise(out, markdown, &error))
        ci_log_annotate(out, &(Annotation){false, "lanes", error->message});
}
