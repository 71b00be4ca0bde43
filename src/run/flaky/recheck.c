#include "run/flaky/recheck.h"

#include "base/collections.h"
#include "base/hash.h"
#include "model/flaky.h"
#include "run/flaky/trials.h"
#include "run/result/held_results.h"

/* A name, over all rounds. */
typedef struct {
    int passed_rounds, failed_rounds;
    int passed_in, red_in, failed_in; /* the last such round; a service's fault is only red */
    bool is_judged, is_flaky, fails_alone;
} Outcomes;

struct Recheck {
    Sink sink;
    Dispatcher *dispatcher;
    Recorder *recorder;
    int round;
    GString *held;       /* lines of the log */
    GHashTable *by_name; /* by a hash of the suite and the name */
    ServiceDeaths *deaths;
};

static Outcomes *outcomes_of(Recheck *recheck, const TestFinished *result)
{
    void *key = GSIZE_TO_POINTER(hash_text(result->name, hash_text(result->suite, 0)));
    Outcomes *seen = g_hash_table_lookup(recheck->by_name, key);
    if (seen == NULL)
        g_hash_table_insert(recheck->by_name, key, seen = g_new0(Outcomes, 1));
    return seen;
}

/* Returns whether it is to be held. */
static bool count_result(Recheck *recheck, const TestFinished *result)
{
    int round = recheck->round;
    bool failed = result->outcome == OUTCOME_FAILED;
    if (failed ? result->failure == FAILURE_ERROR
               : result->outcome != OUTCOME_PASSED || !run_has_rounds(recheck->recorder->info))
        return false;
    /* Rows may share a name, which has passed in a round only if none of them failed. */
    Outcomes *seen = outcomes_of(recheck, result);
    if (!failed) {
        seen->passed_rounds += seen->passed_in != round && seen->red_in != round;
        seen->passed_in = round;
        return false;
    }
    seen->passed_rounds -= seen->passed_in == round && seen->red_in != round;
    seen->red_in = round;
    if (result_is_service_fault(result))
        return false;
    seen->failed_rounds += seen->failed_in != round;
    seen->failed_in = round;
    return true;
}

static void take(Sink *sink, const Delivery *delivery)
{
    Recheck *recheck = (Recheck *)sink;
    const Event *event = delivery->event;
    service_deaths_on_event(event, recheck->deaths);
    if (event->kind == EVENT_ROUND_STARTED)
        recheck->round = (int)event->round_started.round;
    if (event->kind != EVENT_TEST_FINISHED || !count_result(recheck, &event->test_finished)) {
        sink_pass_on(sink, delivery);
        return;
    }
    event_json_append(recheck->held, event);
    Event held = *event;
    held.kind = EVENT_FAILURE_HELD;
    sink_pass_on(sink, &(Delivery){&held, TO_STORED});
    sink_pass_on(sink, &(Delivery){event, TO_LIVE});
}

Recheck *recheck_new(Dispatcher *dispatcher)
{
    Recheck *recheck = NEW(Recheck, {take}, dispatcher, dispatcher->recorder, 1, g_string_new(NULL),
                           g_hash_table_new_full(NULL, NULL, NULL, g_free), service_deaths_new());
    recorder_push_sink(recheck->recorder, &recheck->sink);
    return recheck;
}

static void run_alone(const Recheck *recheck, const TestFinished *result, Outcomes *seen)
{
    const Plan *plan = recheck->dispatcher->plan;
    if (recheck->recorder->stop->cause != STOP_NONE) {
        recorder_inform(recheck->recorder, "not-rechecked",
                        "%s: not rechecked, since the run was stopped", result->name);
        return;
    }
    PlannedSuite *planned = plan_suite_labelled(plan, result->suite);
    const Test *test = planned_find(planned, result->class_name, result->method, result->name);
    if (test == NULL)
        return;
    g_auto(Target) target = {g_ptr_array_new(), g_strdup(result->name), true};
    g_ptr_array_extend(target.tests, (GPtrArray *)catalog_namesakes(planned->catalog, test->name),
                       NULL, NULL);
    g_autoptr(Trial) trial = trial_new(TRIAL_ALONE, NULL);
    g_autoptr(Trials) trials = trials_new(recheck->dispatcher, &target, plan->width + 1, 1);
    if (!trials_run(trials, &(GPtrArray){(void **)&trial, 1}, 0))
        return;
    seen->is_flaky = trial->passed;
    seen->fails_alone = trial->failed;
    recorder_inform(recheck->recorder, "recheck", "%s: %s", result->name,
                    trial->passed   ? "flaky; it passed alone"
                    : trial->failed ? "fails alone too"
                                    : "gave no result alone");
}

static void judge(const Event *event, void *data)
{
    Recheck *recheck = data;
    const TestFinished *result = &event->test_finished;
    Event judged = *event;
    judged.test_finished.was_held = true;
    if (service_deaths_explain(recheck->deaths, event)) {
        recorder_inform(recheck->recorder, "service-suspected",
                        "%s: not judged, since a service of its lane died as it failed",
                        result->name);
        sink_pass_on(&recheck->sink, &(Delivery){&judged, TO_STORED});
        return;
    }
    Outcomes *seen = outcomes_of(recheck, result);
    g_autofree char *rounds =
        seen->passed_rounds == 0
            ? NULL
            : g_strdup_printf("it failed in %d of %d rounds", seen->failed_rounds,
                              seen->failed_rounds + seen->passed_rounds);
    if (!seen->is_judged && rounds != NULL)
        recorder_inform(recheck->recorder, "flaky", "%s: flaky; %s", result->name, rounds);
    else if (!seen->is_judged && recheck->recorder->info->settings->recheck)
        run_alone(recheck, result, seen);
    seen->is_judged = true;

    g_autofree char *message = NULL;
    if (rounds != NULL || seen->is_flaky)
        judged.test_finished =
            flaky_result(&judged.test_finished,
                         rounds != NULL ? rounds : "it failed in the run, and then passed alone",
                         recheck->recorder->info->settings->flaky == FLAKY_PASS, &message);
    judged.test_finished.fails_alone = seen->fails_alone;
    sink_pass_on(&recheck->sink, &(Delivery){&judged, TO_STORED});
}

void recheck_finish(Recheck *recheck)
{
    held_results_visit(recheck->held->str, judge, recheck);
    recorder_pop_sink(recheck->recorder);
    recorder_recount(recheck->recorder);
    g_string_free(recheck->held, true);
    g_hash_table_unref(recheck->by_name);
    g_array_unref(recheck->deaths);
    g_free(recheck);
}
