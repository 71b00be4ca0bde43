#include "model/verdict.h"

#include "base/text.h"

#include <inttypes.h>

static RunFinished incomplete(const char *reason)
{
    return (RunFinished){VERDICT_INCOMPLETE, EXIT_INCOMPLETE, reason};
}

/* Unaffected tests count toward a minimum, since they exist and have passed. */
static char *mention_unaffected(int64_t count)
{
    return count == 0 ? g_strdup("")
                      : g_strdup_printf(" and %" PRId64 " %s unaffected", count,
                                        count == 1 ? "was" : "were");
}

/* Every selected test has passed, was skipped or is unaffected. */
static RunFinished decide_by_count(const VerdictInput *input, char **out_reason)
{
    if (input->gate.code == EXIT_INCOMPLETE)
        return incomplete(input->gate.reason);
    if (input->gate.code != EXIT_PASSED)
        return (RunFinished){VERDICT_ERROR, input->gate.code, input->gate.reason};
    if (tally_total(&input->results) == 0 && !input->may_be_empty)
        return (RunFinished){VERDICT_ERROR, EXIT_NO_TESTS, "no test has a result"};
    int64_t passed = input->results.passed, unaffected = input->results.unaffected;
    if (passed + unaffected >= input->minimum)
        return (RunFinished){VERDICT_PASSED, EXIT_PASSED};
    g_autofree char *others = mention_unaffected(unaffected);
    return incomplete(*out_reason = g_strdup_printf(
                          "%" PRId64 " test%s ran%s, but --minimum-expected-tests is %" PRId64,
                          passed, text_plural(passed), others, input->minimum));
}

static RunFinished decide(const VerdictInput *input, char **out_reason)
{
    const Tally *results = &input->results;
    if (input->stop == STOP_CANCELLED)
        return (RunFinished){VERDICT_CANCELLED, EXIT_CANCELLED, input->stop_reason};
    if (input->stop == STOP_VOID)
        return (RunFinished){VERDICT_VOID, EXIT_VOID, input->stop_reason};
    if (input->stop == STOP_ERROR)
        return (RunFinished){VERDICT_ERROR, input->error_code, input->stop_reason};
    if (input->missing != NULL)
        return incomplete(input->missing);

    const char *reason = input->elsewhere != NULL ? input->elsewhere : input->stop_reason;
    if (input->unaccounted > 0 && reason == NULL)
        reason = *out_reason = g_strdup_printf("%" PRId64 " selected test%s got no result",
                                               input->unaccounted, text_plural(input->unaccounted));
    bool is_short = results->not_run > 0 || input->unaccounted > 0;
    /* A limit that was reached with nothing left to run has cut nothing short. */
    if (results->failed > 0)
        return (RunFinished){VERDICT_FAILED, EXIT_FAILED, is_short ? reason : input->elsewhere};
    if (is_short || input->stop != STOP_NONE)
        return incomplete(reason);
    return decide_by_count(input, out_reason);
}

RunFinished verdict_decide(const VerdictInput *input, char **out_reason)
{
    g_autofree char *made = NULL;
    RunFinished finished = decide(input, &made);
    finished.reason = *out_reason = g_strdup(finished.reason);
    finished.unaccounted = input->unaccounted;
    return finished;
}

void gate_check_minimum(UnmetGate *gate, const char *suite, const Tally *results, int64_t minimum,
                        const char *source)
{
    int64_t ran = results->passed + results->failed + results->quarantined;
    if (gate->code != EXIT_PASSED || ran + results->unaffected >= minimum)
        return;
    g_autofree char *others = mention_unaffected(results->unaffected);
    *gate = (UnmetGate){minimum == 1 ? EXIT_NO_TESTS : EXIT_INCOMPLETE,
                        g_strdup_printf("%s ran %" PRId64
                                        " test%s%s, but %s asks for at least %" PRId64,
                                        suite, ran, text_plural(ran), others, source, minimum)};
}

void unmet_gate_clear(UnmetGate *gate)
{
    g_free(gate->reason);
}
