#include "run/lab.h"

#include "run/dispatcher.h"
#include "run/lease.h"
#include "run/legs.h"
#include "run/needs.h"
#include "run/premises.h"
#include "run/provision.h"
#include "run/throttle.h"

#define MAX_THREADS 32
#define STARVED_PER_LANE 2
/* In a TRIAL_LANE the others run again until this long after they first ended. */
#define OVERLAP_USEC (700 * G_TIME_SPAN_MILLISECOND)

/* A trial's work in one lane. */
typedef struct {
    Station *station;
    GPtrArray *legs;
    size_t next;
    int passes;
    int64_t first_ended_at;
    uint64_t resources;
    GHashTable *servers;
} Track;

typedef struct {
    Trial *trial;
    Track own, beside; /* the second has no legs but in a TRIAL_LANE */
    Throttle *throttle;
    bool has_result;
    bool is_decided; /* its lanes start no more requests */
} Experiment;

struct Lab {
    Run *run;
    const Target *victim;
    int first, width;
    GPtrArray *experiments; /* that are running */
    Experiment *next;       /* waits for lanes or resources */
    const GPtrArray *trials;
    size_t started;
    int64_t deadline;
};

static Track track_of(GPtrArray *legs)
{
    Track track = {.legs = legs,
                   .servers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (size_t i = 0; i < legs->len; i++)
        track.resources |= ((Unit *)legs->pdata[i])->needs.resources;
    return track;
}

static void track_clear(Track *track)
{
    Station *station = track->station;
    if (station != NULL) {
        g_clear_pointer(&station->lease, lease_drop);
        premises_close(station);
        station->threads = 0;
        station->keeps_host = station->is_outside = false;
    }
    g_ptr_array_unref(track->legs);
    g_hash_table_unref(track->servers);
}

static void experiment_free(void *data)
{
    Experiment *experiment = data;
    g_clear_pointer(&experiment->throttle, throttle_free);
    track_clear(&experiment->own);
    track_clear(&experiment->beside);
    g_free(experiment);
}

static Experiment *experiment_new(const Lab *lab, Trial *trial)
{
    Experiment *experiment = g_new(Experiment, 1);
    *experiment = (Experiment){trial, track_of(legs_of_victim(lab->run, trial, lab->victim)),
                               track_of(trial->kind == TRIAL_LANE
                                            ? legs_of_others(lab->run, trial, lab->victim)
                                            : g_ptr_array_new())};
    return experiment;
}

Lab *lab_new(Run *run, const Target *victim, int first, int width)
{
    Lab *lab = g_new(Lab, 1);
    /* Lanes that share the machine's ports would disturb each other. */
    *lab = (Lab){run, victim, first, run_shares_network(run) ? 1 : width,
                 g_ptr_array_new_with_free_func(experiment_free)};
    stations_extend(run, first - 1 + lab->width * STARVED_PER_LANE);
    for (size_t i = 0; i < run->stations->len; i++)
        premises_close(run->stations->pdata[i]);
    return lab;
}

void lab_free(Lab *lab)
{
    g_ptr_array_unref(lab->experiments);
    g_free(lab);
}

static int limit_of(const Run *run, unsigned resource)
{
    const GPtrArray *resources = run->request->config->resources;
    return resource < resources->len ? ((Rule *)resources->pdata[resource])->limit : 1;
}

static uint64_t resources_of(const Run *run, const Test *test)
{
    const Unit *unit = g_hash_table_lookup(subject_of(run, test->suite)->unit_of, test);
    return unit != NULL ? unit->needs.resources : 0;
}

bool lab_may_overlap(const Lab *lab, const Test *test)
{
    uint64_t its = resources_of(lab->run, test),
             own = resources_of(lab->run, lab->victim->tests->pdata[0]), shared = its & own;
    for (unsigned i = 0; shared >> i != 0; i++)
        if ((shared & needs_bit(i)) != 0 && limit_of(lab->run, i) < 2)
            return false;
    return !needs_are_exclusive(lab->run, its | own);
}

static int users_in(const Experiment *experiment, unsigned resource)
{
    return ((experiment->own.resources & needs_bit(resource)) != 0) +
           ((experiment->beside.resources & needs_bit(resource)) != 0);
}

static bool needs_quiet(const Lab *lab, const Experiment *experiment)
{
    const Trial *trial = experiment->trial;
    return trial->is_sole || trial->kind == TRIAL_LANE || trial->kind == TRIAL_OUTSIDE ||
           needs_are_exclusive(lab->run, experiment->own.resources);
}

static bool has_room(const Lab *lab, const Experiment *experiment)
{
    const GPtrArray *running = lab->experiments;
    if (running->len == 0)
        return true;
    /* A starved host leaves most of its core to others. */
    int width = lab->width *
                (experiment->trial->kind == TRIAL_STARVED && lab->width > 1 ? STARVED_PER_LANE : 1);
    if ((int)running->len >= width || needs_quiet(lab, experiment) ||
        needs_quiet(lab, running->pdata[0]))
        return false;
    for (unsigned resource = 0; experiment->own.resources >> resource != 0; resource++) {
        int users = users_in(experiment, resource);
        for (size_t i = 0; users > 0 && i < running->len; i++)
            users += users_in(running->pdata[i], resource);
        if (users > limit_of(lab->run, resource))
            return false;
    }
    return true;
}

static Track *track_in(const Lab *lab, int64_t lane, Experiment **out_experiment)
{
    for (size_t i = 0; i < lab->experiments->len; i++) {
        Experiment *experiment = *out_experiment = lab->experiments->pdata[i];
        Track *tracks[] = {&experiment->own, &experiment->beside};
        for (size_t k = 0; k < G_N_ELEMENTS(tracks); k++)
            if (tracks[k]->station != NULL && tracks[k]->station->number == lane)
                return tracks[k];
    }
    return NULL;
}

static void take_station(Lab *lab, Track *track, const Trial *trial)
{
    int number = lab->first;
    for (Experiment *unused; track_in(lab, number, &unused) != NULL;)
        number++;
    Station *station = track->station = lab->run->stations->pdata[number - 1];
    station->threads =
        trial->kind == TRIAL_THREADS ? (int)CLAMP(trial->others->len + 1, 2, MAX_THREADS) : 1;

    station->keeps_host = trial->kind == TRIAL_AFTER;
    station->is_outside = trial->kind == TRIAL_OUTSIDE;
}

static void start_experiments(Lab *lab)
{
    while (lab->next != NULL || lab->started < lab->trials->len) {
        if (lab->next == NULL)
            lab->next = experiment_new(lab, lab->trials->pdata[lab->started++]);
        if (!has_room(lab, lab->next))
            return;
        Experiment *experiment = g_steal_pointer(&lab->next);
        g_ptr_array_add(lab->experiments, experiment);
        take_station(lab, &experiment->own, experiment->trial);
        if (experiment->beside.legs->len > 0)
            take_station(lab, &experiment->beside, experiment->trial);
        if (experiment->trial->kind == TRIAL_STARVED)
            experiment->throttle = throttle_new(experiment->own.station);
        lab->run->changed = true;
    }
}

/* Returns whether it has just come to the end of its legs. */
static bool advance_track(Run *run, Track *track, bool may_start)
{
    Station *station = track->station;
    if (station->lease != NULL) {
        if (!lease_advance(station->lease))
            return false;
        g_clear_pointer(&station->lease, lease_drop);
        run->changed = true;
        if (track->next == track->legs->len) {
            track->next = 0;
            track->first_ended_at = track->passes++ == 0 ? run_now(run) : track->first_ended_at;
            return true;
        }
    }
    if (!may_start)
        return false;
    Unit *leg = track->legs->pdata[track->next++];
    Subject *subject = subject_of(run, leg->suite);
    /* What earlier trials cost is no reason to give up on this one. */
    g_hash_table_remove_all(subject->strikes);
    subject->all_strikes = 0;
    GPtrArray *units = g_ptr_array_new();
    g_ptr_array_add(units, leg);
    station->lease = lease_new(station, units);
    run->changed = true;
    return false;
}

static bool has_answer(const Lab *lab, const Experiment *experiment)
{
    const GPtrArray *tests = lab->victim->tests;
    return experiment->trial->failed ||
           (experiment->has_result && experiment->trial->kind != TRIAL_LANE && tests->len == 1 &&
            !((Test *)tests->pdata[0])->has_live_data);
}

/* After each pass of the victim. */
static bool has_run_enough(const Run *run, const Experiment *experiment)
{
    const Trial *trial = experiment->trial;
    const Track *beside = &experiment->beside;
    if (trial->kind != TRIAL_LANE || !trial->passed || trial->runs > 0)
        return !trial->passed || experiment->own.passes >= trial->runs;
    return beside->station == NULL || (beside->passes > 0 && experiment->own.passes > 1 &&
                                       run_now(run) - beside->first_ended_at > OVERLAP_USEC);
}

/* Tests that are cut off would leave their traces outside for the next trial. */
static bool must_finish(const Track *track)
{
    return track->station != NULL && track->station->lease != NULL &&
           (g_hash_table_size(track->servers) > 0 || track->station->is_outside);
}

static bool is_over(const Lab *lab, Experiment *experiment)
{
    experiment->is_decided |= has_answer(lab, experiment);
    if (experiment->beside.station != NULL)
        advance_track(lab->run, &experiment->beside, !experiment->is_decided);
    if (advance_track(lab->run, &experiment->own, !experiment->is_decided))
        experiment->is_decided |= has_run_enough(lab->run, experiment);
    return experiment->is_decided && !must_finish(&experiment->own) &&
           !must_finish(&experiment->beside);
}

static void conclude(Experiment *experiment)
{
    Trial *trial = experiment->trial;
    const Station *station = experiment->own.station;
    trial->passed &= !trial->failed;
    trial->runs_done = experiment->own.passes + (station->lease != NULL);
    if (station->lane != NULL && station->run->isolated && !station->is_outside) {
        ConnectFailures rebuffs = lane_connect_failures(station->lane);
        trial->had_connect_failure = rebuffs.no_route + rebuffs.refused > 0;
    }
    GHashTableIter servers;
    g_hash_table_iter_init(&servers, experiment->own.servers);
    for (void *server; g_hash_table_iter_next(&servers, &server, NULL);)
        if (experiment->beside.station == NULL ||
            g_hash_table_contains(experiment->beside.servers, server))
            g_ptr_array_add(trial->servers, g_strdup(server));
}

static bool must_stop(Lab *lab)
{
    return run_must_stop(lab->run) || (lab->deadline > 0 && run_now(lab->run) >= lab->deadline);
}

static bool step(Run *run, void *data)
{
    Lab *lab = data;
    if (must_stop(lab))
        return true;
    for (size_t i = lab->experiments->len; i-- > 0;) {
        if (is_over(lab, lab->experiments->pdata[i])) {
            conclude(lab->experiments->pdata[i]);
            g_ptr_array_remove_index(lab->experiments, i);
        }
    }
    start_experiments(lab);
    return lab->experiments->len == 0;
}

bool lab_run(Lab *lab, const GPtrArray *trials, int64_t deadline)
{
    lab->trials = trials;
    lab->started = 0;
    lab->deadline = deadline;
    lab->run->lab = lab;
    dispatch(lab->run, step, lab);
    bool is_done = lab->experiments->len == 0 && lab->next == NULL && lab->started == trials->len;
    for (size_t i = 0; i < lab->experiments->len; i++) {
        Trial *trial = ((Experiment *)lab->experiments->pdata[i])->trial;
        trial->passed = trial->failed = false;
    }
    g_clear_pointer(&lab->next, experiment_free);
    g_ptr_array_set_size(lab->experiments, 0);
    lab->run->lab = NULL;
    return is_done;
}

static bool is_victim(const Lab *lab, const Track *track, const Test *test, const char *name)
{
    return track->next == track->legs->len && g_ptr_array_find(lab->victim->tests, test, NULL) &&
           (!lab->victim->is_row || g_str_equal(name, lab->victim->name));
}

static void keep_text(char **to, const char *text)
{
    g_free(*to);
    *to = g_strdup(text);
}

static void observe(Lab *lab, Experiment *experiment, const TestFinished *result)
{
    Trial *trial = experiment->trial;
    const Test *test = subject_find(experiment->own.station->subject, result->class_name,
                                    result->method, result->name);
    if (test == NULL || !is_victim(lab, &experiment->own, test, result->name)) {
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
    trial->failed =
        result->outcome == OUTCOME_FAILED && result->failure != FAILURE_SERVICE && !is_own_doing;
    trial->passed |= result->outcome == OUTCOME_PASSED;
    trial->duration_usec = result->duration_usec;
    keep_text(&trial->message, result->message);
    keep_text(&trial->stack, result->stack);
    lab->run->changed = true;
}

void lab_on_event(Lab *lab, const Event *event)
{
    Experiment *experiment;
    const Track *track = track_in(lab, event->lane, &experiment);
    if (track == NULL || track != &experiment->own)
        return;
    if (event->kind == EVENT_TEST_FINISHED)
        observe(lab, experiment, &event->test_finished);
    else if (event->kind == EVENT_TEST_STARTED && experiment->throttle != NULL)
        throttle_lengthen(experiment->throttle, experiment->trial->pause_usec);
}

void lab_on_dial(Lab *lab, const Station *station, const char *server)
{
    Experiment *experiment;
    const Track *track = track_in(lab, station->number, &experiment);
    if (track != NULL)
        g_hash_table_add(track->servers, g_strdup(server));
}
