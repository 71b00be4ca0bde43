#include "run/flaky/trials.h"

#include "base/collections.h"
#include "base/loop.h"
#include "base/text.h"
#include "model/flaky.h"
#include "run/flaky/claim_reader.h"
#include "run/plan/needs.h"
#include "run/slot/lanes.h"
#include "run/slot/pool.h"
#include "run/slot/throttle.h"
#include "run/work/custom_units.h"

#define MAX_THREADS 32
#define STARVED_PER_LANE 2
/* In a TRIAL_LANE the others run again until this long after they first ended. */
#define OVERLAP_USEC (700 * G_TIME_SPAN_MILLISECOND)

/* A trial's work in one lane. */
typedef struct {
    Slot *slot;
    GPtrArray *units;
    size_t next;
    int passes;
    int64_t first_ended_at;
    uint64_t resources;
    Footprint *footprint;    /* the trial's */
    SuiteProgress *progress; /* of its latest request */
} TrialLane;

typedef struct {
    Trial *trial;
    TrialLane own, beside; /* the second has no units but in a TRIAL_LANE */
    Throttle *throttle;
    bool has_result;
    bool has_lost_service; /* in either lane, so that it is not the experiment that was asked for */
    bool is_decided;       /* its lanes start no more requests */
} Experiment;

struct Trials {
    Sink sink; /* passes nothing on */
    Dispatcher *dispatcher;
    const Plan *plan;
    const Target *target;
    int first, width;
    ClaimReader reader;
    GPtrArray *experiments; /* that are running */
    Experiment *next;       /* waits for lanes or resources */
    const GPtrArray *list;
    size_t started;
    int64_t deadline;
    bool is_done;
};

static TrialLane trial_lane_make(Footprint *footprint, GPtrArray *units)
{
    TrialLane lane = {.units = units, .footprint = footprint};
    for (EACH(Unit, unit, units))
        lane.resources |= unit->needs.resources;
    return lane;
}

static void trial_lane_clear(Dispatcher *dispatcher, TrialLane *lane)
{
    /* Without its slot, it hears nothing of the tests that are cut off. */
    Slot *slot = g_steal_pointer(&lane->slot);
    if (slot != NULL) {
        dispatcher_cancel(dispatcher, slot);
        slot_close_lane(slot);
    }
    g_clear_pointer(&lane->progress, progress_free);
    g_ptr_array_unref(lane->units);
}

static void experiment_free(const Trials *trials, Experiment *experiment)
{
    g_clear_pointer(&experiment->throttle, throttle_free);
    trial_lane_clear(trials->dispatcher, &experiment->own);
    trial_lane_clear(trials->dispatcher, &experiment->beside);
    g_free(experiment);
}

static void remove_experiment(const Trials *trials, size_t index)
{
    experiment_free(trials, g_ptr_array_remove_index(trials->experiments, index));
}

static Experiment *experiment_new(const Trials *trials, Trial *trial)
{
    return NEW(
        Experiment, trial,
        trial_lane_make(trial->own, custom_units_of_target(trials->plan, trial, trials->target)),
        trial_lane_make(trial->beside,
                        trial->kind == TRIAL_LANE
                            ? custom_units_of_others(trials->plan, trial, trials->target)
                            : g_ptr_array_new()));
}

void trials_free(Trials *trials)
{
    g_ptr_array_unref(trials->experiments);
    claim_reader_clear(&trials->reader);
    g_free(trials);
}

static uint64_t resources_of(const Plan *plan, const Test *test)
{
    const Unit *unit = plan_unit_of(plan, test);
    return unit != NULL ? unit->needs.resources : 0;
}

bool trials_may_overlap(const Trials *trials, const Test *test)
{
    uint64_t its = resources_of(trials->plan, test),
             own = resources_of(trials->plan, trials->target->tests->pdata[0]), shared = its & own;
    for (unsigned i = 0; shared >> i != 0; i++)
        if ((shared & needs_bit(i)) != 0 && needs_limit(trials->plan->info, i) < 2)
            return false;
    return !needs_are_exclusive(trials->plan->info->config, its | own);
}

static int users_in(const Experiment *experiment, unsigned resource)
{
    return ((experiment->own.resources & needs_bit(resource)) != 0) +
           ((experiment->beside.resources & needs_bit(resource)) != 0);
}

static bool needs_quiet(const Trials *trials, const Experiment *experiment)
{
    const Trial *trial = experiment->trial;
    return trial->is_sole || trial->kind == TRIAL_LANE || trial->kind == TRIAL_OUTSIDE ||
           needs_are_exclusive(trials->plan->info->config, experiment->own.resources);
}

static bool has_room(const Trials *trials, const Experiment *experiment)
{
    const GPtrArray *running = trials->experiments;
    if (running->len == 0)
        return true;
    /* A starved host leaves most of its core to others. */
    int width =
        trials->width *
        (experiment->trial->kind == TRIAL_STARVED && trials->width > 1 ? STARVED_PER_LANE : 1);
    if ((int)running->len >= width || needs_quiet(trials, experiment) ||
        needs_quiet(trials, running->pdata[0]))
        return false;
    for (unsigned resource = 0; experiment->own.resources >> resource != 0; resource++) {
        int users = users_in(experiment, resource);
        for (size_t i = 0; users > 0 && i < running->len; i++)
            users += users_in(running->pdata[i], resource);
        if (users > needs_limit(trials->plan->info, resource))
            return false;
    }
    return true;
}

static TrialLane *lane_numbered(const Trials *trials, int64_t number, Experiment **out_experiment)
{
    for (size_t i = 0; i < trials->experiments->len; i++) {
        Experiment *experiment = *out_experiment = trials->experiments->pdata[i];
        TrialLane *lanes[] = {&experiment->own, &experiment->beside};
        for (size_t k = 0; k < G_N_ELEMENTS(lanes); k++)
            if (lanes[k]->slot != NULL && lanes[k]->slot->number == number)
                return lanes[k];
    }
    return NULL;
}

static void take_slot(const Trials *trials, TrialLane *lane)
{
    int number = trials->first;
    for (Experiment *unused; lane_numbered(trials, number, &unused) != NULL;)
        number++;
    lane->slot = pool_slot(trials->dispatcher->pool, number - 1);
}

static void start_experiments(Trials *trials)
{
    while (trials->next != NULL || trials->started < trials->list->len) {
        if (trials->next == NULL)
            trials->next = experiment_new(trials, trials->list->pdata[trials->started++]);
        if (!has_room(trials, trials->next))
            return;
        Experiment *experiment = g_steal_pointer(&trials->next);
        g_ptr_array_add(trials->experiments, experiment);
        take_slot(trials, &experiment->own);
        if (experiment->beside.units->len > 0)
            take_slot(trials, &experiment->beside);
        if (experiment->trial->kind == TRIAL_STARVED)
            experiment->throttle = throttle_new(experiment->own.slot);
        loop_wake();
    }
}

static void start_next_request(const Trials *trials, const Trial *trial, TrialLane *lane)
{
    if (lane->slot == NULL || lane->slot->is_busy)
        return;
    /* What earlier requests cost is no reason to give up on this one. */
    g_clear_pointer(&lane->progress, progress_free);
    lane->progress = progress_new();
    int threads =
        trial->kind == TRIAL_THREADS ? (int)CLAMP(trial->others->len + 1, 2, MAX_THREADS) : 1;
    SlotOptions options = {threads, trial->kind == TRIAL_AFTER, trial->kind == TRIAL_OUTSIDE, true};
    Assignment work = {g_ptr_array_new(), options, .progress = lane->progress};
    g_ptr_array_add(work.units, lane->units->pdata[lane->next++]);
    dispatcher_start(trials->dispatcher, lane->slot, work);
}

static bool has_answer(const Trials *trials, const Experiment *experiment)
{
    const GPtrArray *tests = trials->target->tests;
    return experiment->trial->failed ||
           (experiment->has_result && experiment->trial->kind != TRIAL_LANE && tests->len == 1 &&
            !((Test *)tests->pdata[0])->has_live_data);
}

/* After each pass of the target. */
static bool has_run_enough(const RunInfo *info, const Experiment *experiment)
{
    const Trial *trial = experiment->trial;
    const TrialLane *beside = &experiment->beside;
    if (trial->kind != TRIAL_LANE || !trial->passed || trial->runs > 0)
        return !trial->passed || experiment->own.passes >= trial->runs;
    return beside->slot == NULL || (beside->passes > 0 && experiment->own.passes > 1 &&
                                    run_now(info) - beside->first_ended_at > OVERLAP_USEC);
}

/* Tests that are cut off would leave their traces outside for the next trial. */
static bool must_finish(const TrialLane *lane)
{
    return lane->slot != NULL && lane->slot->is_busy &&
           (lane->slot->work.options.is_outside ||
            footprint_changes_outside(lane->footprint, false));
}

static void conclude(Experiment *experiment)
{
    Trial *trial = experiment->trial;
    const Slot *slot = experiment->own.slot;
    trial->passed &= !trial->failed && !experiment->has_lost_service;
    trial->failed &= !experiment->has_lost_service;
    trial->runs_done = experiment->own.passes + slot->is_busy;
    if (slot->lane != NULL && slot->pool->isolation.kind == LANE_NAMESPACES &&
        !slot->work.options.is_outside) {
        ConnectFailures connect_failures = lane_connect_failures(slot->lane);
        trial->had_connect_failure = connect_failures.no_route + connect_failures.refused > 0;
    }
}

static bool is_out_of_time(const Trials *trials)
{
    return trials->deadline > 0 && run_now(trials->plan->info) >= trials->deadline;
}

static void offer(void *self)
{
    Trials *trials = self;
    if (is_out_of_time(trials))
        return;
    for (size_t i = trials->experiments->len; i-- > 0;) {
        Experiment *experiment = trials->experiments->pdata[i];
        experiment->is_decided |= has_answer(trials, experiment);
        if (!experiment->is_decided) {
            start_next_request(trials, experiment->trial, &experiment->beside);
            start_next_request(trials, experiment->trial, &experiment->own);
        } else if (!must_finish(&experiment->own) && !must_finish(&experiment->beside)) {
            conclude(experiment);
            remove_experiment(trials, i);
        }
    }
    start_experiments(trials);
    trials->is_done = trials->experiments->len == 0;
}

static void finish(void *self, const Slot *slot, const BatchOutcome *outcome)
{
    Experiment *experiment;
    TrialLane *lane = lane_numbered(self, slot->number, &experiment);
    if (lane->next < lane->units->len)
        return;
    lane->next = 0;
    lane->first_ended_at = lane->passes++ == 0 ? run_now(slot->info) : lane->first_ended_at;
    if (lane == &experiment->own)
        experiment->is_decided |= has_run_enough(slot->info, experiment);
}

/* No host is started ahead, and none is asked to go: each ends with its lane. */
static bool has_more(const void *self, const Suite *suite)
{
    return suite == NULL;
}

static bool is_over(void *self, bool is_at_rest)
{
    Trials *trials = self;
    if (!trials->is_done && trials->plan->recorder->stop->cause == STOP_NONE &&
        !is_out_of_time(trials))
        return false;
    for (size_t i = trials->experiments->len; i-- > 0;) {
        Trial *trial = ((Experiment *)trials->experiments->pdata[i])->trial;
        trial->passed = trial->failed = false;
        remove_experiment(trials, i);
    }
    if (trials->next != NULL)
        experiment_free(trials, g_steal_pointer(&trials->next));
    return true;
}

static void on_claim(const Slot *slot, const Claim *claim, void *data)
{
    const Trials *trials = data;
    Experiment *experiment;
    const TrialLane *lane = lane_numbered(trials, slot->number, &experiment);
    if (lane != NULL)
        claim_reader_add(&trials->reader, slot, claim, lane->footprint);
}

bool trials_run(Trials *trials, const GPtrArray *list, int64_t deadline)
{
    static const WorkSource source = {NULL, offer, finish, NULL, NULL, has_more, is_over};
    trials->list = list;
    trials->started = 0;
    trials->deadline = deadline;
    trials->is_done = false;
    recorder_push_sink(trials->plan->recorder, &trials->sink);
    monitors_observe_claims(trials->dispatcher->monitors, (ClaimObserver){on_claim, trials});
    dispatcher_run(trials->dispatcher, &source, trials);
    monitors_observe_claims(trials->dispatcher->monitors, (ClaimObserver){0});
    recorder_pop_sink(trials->plan->recorder);
    return trials->is_done;
}

static bool is_target(const Trials *trials, const TrialLane *lane, const Test *test,
                      const char *name)
{
    return lane->next == lane->units->len && g_ptr_array_find(trials->target->tests, test, NULL) &&
           target_takes(trials->target, name);
}

static void observe(Trials *trials, Experiment *experiment, const TestFinished *result)
{
    Trial *trial = experiment->trial;
    const Test *test = planned_find(experiment->own.slot->work.planned, result->class_name,
                                    result->method, result->name);
    if (test == NULL || !is_target(trials, &experiment->own, test, result->name)) {
        GPtrArray *before = trial->before;
        if (test != NULL && !experiment->has_result && result->outcome != OUTCOME_NOT_RUN &&
            (before->len == 0 || before->pdata[before->len - 1] != test))
            g_ptr_array_add(before, (Test *)test);
        return;
    }
    experiment->has_result = true;
    if (trial->failed)
        return;
    /* Pauses would take any test past the limit of --timeout. */
    bool is_own_doing = result->failure == FAILURE_TIMEOUT && trial->kind == TRIAL_STARVED;
    trial->failed = result->outcome == OUTCOME_FAILED && !is_own_doing;
    trial->passed |= result->outcome == OUTCOME_PASSED;
    trial->duration_usec = result->duration_usec;
    text_set(&trial->message, result->message);
    text_set(&trial->stack, result->stack);
    loop_wake();
}

static void take(Sink *sink, const Delivery *delivery)
{
    Trials *trials = (Trials *)sink;
    const Event *event = delivery->event;
    Experiment *experiment;
    const TrialLane *lane = lane_numbered(trials, event->lane, &experiment);
    if (lane != NULL && event->kind == EVENT_TEST_FINISHED &&
        result_is_service_fault(&event->test_finished)) {
        experiment->has_lost_service = experiment->is_decided = true;
        text_set(&experiment->trial->message, event->test_finished.message);
        loop_wake();
    }
    if (lane == NULL || lane != &experiment->own || experiment->has_lost_service)
        return;
    if (event->kind == EVENT_TEST_FINISHED)
        observe(trials, experiment, &event->test_finished);
    else if (event->kind == EVENT_TEST_STARTED && experiment->throttle != NULL)
        throttle_lengthen(experiment->throttle, experiment->trial->pause_usec);
}

Trials *trials_new(Dispatcher *dispatcher, const Target *target, int first, int width)
{
    /* Lanes that share the machine's ports would disturb each other. */
    width = dispatcher->pool->isolation.shares_network ? 1 : width;
    pool_extend(dispatcher->pool, first - 1 + width * STARVED_PER_LANE);
    pool_renew(dispatcher->pool);
    return NEW(Trials, {take}, dispatcher, dispatcher->plan, target, first, width,
               claim_reader_make(&dispatcher->monitors->claims), g_ptr_array_new());
}
