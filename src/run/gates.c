#include "run/gates.h"

#include "base/text.h"
#include "run/crew.h"
#include "run/publish.h"

typedef struct {
    int failures;
    int64_t busy_usec;
    char *stop_reason;
} Progress;

struct Gates {
    Run *run;
    Progress *suites; /* as run->subjects */
    int64_t advanced_at;
};

Gates *gates_new(Run *run)
{
    Gates gates = {run, g_new0(Progress, run->subjects->len), run_now(run)};
    return g_memdup2(&gates, sizeof gates);
}

void gates_free(Gates *gates)
{
    for (size_t i = 0; i < gates->run->subjects->len; i++)
        g_free(gates->suites[i].stop_reason);
    g_free(gates->suites);
    g_free(gates);
}

static Progress *progress_of(const Gates *gates, const Subject *subject)
{
    unsigned index = 0;
    g_ptr_array_find(gates->run->subjects, subject, &index);
    return &gates->suites[index];
}

void gates_stop(Gates *gates, const Subject *subject, const char *reason)
{
    Progress *progress = progress_of(gates, subject);
    if (progress->stop_reason == NULL)
        progress->stop_reason = g_strdup(reason);
    gates->run->changed = true;
}

void gates_count_failure(Gates *gates, const Subject *subject)
{
    const SuiteGates *own = &subject->catalog->rules->gates;
    if (own->failures_source == NULL || ++progress_of(gates, subject)->failures < own->max_failures)
        return;
    g_autofree char *reason =
        g_strdup_printf("its suite stopped after %d failure%s (%s)", own->max_failures,
                        text_plural(own->max_failures), own->failures_source);
    gates_stop(gates, subject, reason);
}

static bool is_worked_on(const Run *run, const Subject *subject)
{
    for (size_t i = 0; i < run->stations->len; i++) {
        const Station *station = run->stations->pdata[i];
        if (station->lease != NULL && station->subject == subject &&
            station->current.subject == subject)
            return true;
    }
    return false;
}

void gates_advance(Gates *gates)
{
    Run *run = gates->run;
    int64_t usec = run_now(run) - gates->advanced_at;
    gates->advanced_at += usec;
    for (size_t i = 0; i < run->subjects->len; i++) {
        const Subject *subject = run->subjects->pdata[i];
        const SuiteGates *own = &subject->catalog->rules->gates;
        Progress *progress = &gates->suites[i];
        if (own->time_source == NULL || progress->stop_reason != NULL ||
            !is_worked_on(run, subject))
            continue;
        progress->busy_usec += usec;
        if (progress->busy_usec <= own->time_limit_usec)
            continue;
        g_autofree char *limit = text_duration(own->time_limit_usec);
        progress->stop_reason =
            g_strdup_printf("its suite reached its limit of %s (%s)", limit, own->time_source);
        /* Every test may have its result by now, with a teardown still to end. */
        g_autofree char *message = g_strdup_printf(
            "It was still running after its limit of %s (%s).", limit, own->time_source);
        publish_error(run, subject, 0, &(Trouble){"time limit", message});
    }
}

const char *gates_stop_reason(const Gates *gates, const Subject *subject)
{
    return progress_of(gates, subject)->stop_reason;
}

int64_t gates_test_limit(const Run *run, const Subject *subject, const Test *test)
{
    int64_t own = subject->catalog->rules->gates.hang_limit_usec;
    return test != NULL ? config_timeout_of(run->request->config, test, own)
                        : settings_timeout(run->settings, own);
}

bool gates_allow_no_tests(const Run *run)
{
    for (size_t i = 0; i < run->subjects->len; i++)
        if (!((Subject *)run->subjects->pdata[i])->catalog->rules->gates.may_be_empty)
            return false;
    return true;
}

/* Such a run leaves out tests that `dotnet test` would have counted. */
static bool repeats_some(const Run *run)
{
    return run->rerun != NULL || run->request->replay != NULL;
}

int gates_minimum(const Run *run, const Subject *subject)
{
    const SuiteGates *own = &subject->catalog->rules->gates;
    return repeats_some(run) ? 0 : MAX(own->minimum_tests, own->unrun_source != NULL);
}

static bool is_empty(const Subject *subject)
{
    return g_hash_table_size(subject->unit_of) + g_hash_table_size(subject->elsewhere) +
               subject->passed_over->len ==
           0;
}

/* In one round. Returns false where only a merge can tell. */
static bool count_all_run(const Run *run, const Subject *subject, int64_t *out_count)
{
    const char *label = subject->suite->label;
    const Tally *own = &totals_suite(report_folder_totals(run->results), label)->tally;
    *out_count = run->crew != NULL ? crew_passed_in(run->crew, label)
                                   : (own->passed + own->failed + own->quarantined) / run->round;
    return run->crew != NULL ? crew_tally(run->crew) != NULL : run->request->shard.count <= 1;
}

UnmetGate gates_unmet(const Run *run)
{
    UnmetGate gate = {0};
    for (size_t i = 0; run->round > 0 && !repeats_some(run) && i < run->subjects->len; i++) {
        const Subject *subject = run->subjects->pdata[i];
        const SuiteGates *own = &subject->catalog->rules->gates;
        const char *label = subject->suite->label;
        const char *source = own->minimum_tests > 0 ? own->minimum_source : own->unrun_source;
        if (own->empty_source != NULL && is_empty(subject))
            gate_check_minimum(&gate, label, &(Tally){0}, 1, own->empty_source);
        Tally ran = {0};
        if (is_empty(subject) || count_all_run(run, subject, &ran.passed))
            gate_check_minimum(&gate, label, &ran, gates_minimum(run, subject), source);
    }
    return gate;
}
