#include "run/plan.h"

#include "base/text.h"
#include "drivers/coverage/output_copy.h"
#include "drivers/frameworks/framework.h"
#include "run/expectations.h"
#include "run/gates.h"
#include "run/governor.h"
#include "run/needs.h"
#include "run/outside.h"
#include "run/premises.h"
#include "run/publish.h"
#include "run/quarantine.h"
#include "run/share.h"
#include "schedule/units.h"

#include <string.h>

void plan_width(Run *run)
{
    const Settings *settings = run->settings;
    /* A queue divides as every machine does, so a worker that has to be cautious has one lane. */
    bool is_worker = run->request->queue != NULL;
    run->split = run_is_cautious(run) && !is_worker ? SPLIT_ASSEMBLY : (Split)settings->split;
    run->width = run_is_cautious(run) && is_worker ? 1 : run->width;
    if (governor_is_auto(run))
        run->width = MIN(run->cores * LANES_PER_CORE, MAX_JOBS);
    stations_extend(run, run->width);
    for (size_t i = 0; i < run->subjects->len; i++) {
        Catalog *catalog = ((Subject *)run->subjects->pdata[i])->catalog;
        catalog->threads = settings->threads > 0  ? settings->threads
                           : run_is_cautious(run) ? THREADS_UNTOUCHED
                           : settings->jobs == 1  ? 1
                                                  : catalog->rules->own_threads;
    }
}

static bool check_matched(Run *run, const GPtrArray *all_tests, GError **error)
{
    /* The user's filters are the same in every selector. */
    const Subject *first = run->subjects->pdata[0];
    g_autofree char *unmatched =
        all_tests->len == 0 ? NULL : selector_unmatched(first->selector, all_tests);
    if (unmatched == NULL)
        return true;
    if (!run->settings->allow_unmatched && !gates_allow_no_tests(run))
        return fail(error, EXIT_USAGE, "%s\nCorrect the filter, or pass --allow-unmatched.",
                    unmatched);
    run_notice(run, NOTICE_WARNING, "filter-unmatched", "%s", unmatched);
    return true;
}

static GHashTable *replayed_tests(const Replay *script, Subject *subject, size_t *gone)
{
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < script->requests->len; i++) {
        const ReplayRequest *request = script->requests->pdata[i];
        for (size_t k = 0;
             g_str_equal(request->suite, subject->suite->label) && k < request->tests->len; k++) {
            const Test *test = subject_find_past(subject, request->tests->pdata[k]);
            *gone += test == NULL;
            const GPtrArray *alike =
                catalog_namesakes(subject->catalog, test != NULL ? test->name : "");
            for (size_t n = 0; n < alike->len; n++)
                g_hash_table_add(chosen, alike->pdata[n]);
        }
    }
    return chosen;
}

static void make_units(const Run *run, Subject *subject, const GPtrArray *tests, Split split)
{
    split = subject->catalog->rules->whole_source != NULL ? SPLIT_ASSEMBLY : split;
    bool keeps_order = subject->catalog->rules->has_fixed_order && run->settings->shuffle == 0;
    g_clear_pointer(&subject->units, g_ptr_array_unref);
    g_hash_table_remove_all(subject->unit_of);
    subject->units = units_split(tests, subject->catalog->rules, split, subject->markers_hold);
    for (size_t u = 0; u < subject->units->len; u++) {
        Unit *unit = subject->units->pdata[u];
        unit->position = keeps_order ? (int64_t)u + 1 : 0;
        for (size_t i = 0; i < unit->tests->len; i++)
            g_hash_table_insert(subject->unit_of, unit->tests->pdata[i], unit);
    }
}

static Split split_of(const Run *run, const Subject *subject)
{
    return output_copy_is_used(subject->catalog) ? SPLIT_ASSEMBLY : run->split;
}

static void split_subject(const Run *run, Subject *subject, size_t *gone)
{
    const Catalog *catalog = subject->catalog;
    g_autoptr(GHashTable) failed =
        run->rerun == NULL ? NULL
                           : rerun_select(run->rerun, subject->history_key, catalog->tests, gone);
    if (run->request->replay != NULL)
        failed = replayed_tests(run->request->replay, subject, gone);
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    for (size_t i = 0; i < catalog->tests->len; i++) {
        Test *test = catalog->tests->pdata[i];
        Pick pick = selector_pick(subject->selector, test);
        if (failed != NULL && pick != PICK_NO)
            pick = g_hash_table_contains(failed, test) ? PICK_YES : PICK_NO;
        if (pick == PICK_YES)
            g_ptr_array_add(selected, test);
        else if (pick == PICK_EXPLICIT_UNNAMED)
            g_ptr_array_add(subject->passed_over, test);
    }
    subject->markers_hold =
        !run_is_cautious(run) && (run_shares_network(run) || run->settings->serial == SERIAL_RUN);
    /* Shards are on machines of their own, so they can divide what this one keeps whole. */
    make_units(run, subject, selected,
               run_is_part(run) || run->is_survey ? (Split)run->settings->split
                                                  : split_of(run, subject));
    if (subject->is_express)
        subject->whole = units_split(selected, catalog->rules, SPLIT_ASSEMBLY, false);
}

static void keep_own_shard(Run *run)
{
    share_take_shard(run);
    for (size_t s = 0; s < run->subjects->len; s++) {
        Subject *subject = run->subjects->pdata[s];
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        for (size_t i = 0; i < subject->catalog->tests->len; i++) {
            Test *test = subject->catalog->tests->pdata[i];
            if (g_hash_table_contains(subject->unit_of, test) &&
                !g_hash_table_contains(subject->elsewhere, test))
                g_ptr_array_add(own, test);
        }
        make_units(run, subject, own, split_of(run, subject));
    }
}

bool plan_units(Run *run, GError **error)
{
    g_autoptr(GPtrArray) all_tests = g_ptr_array_new();
    for (size_t i = 0; i < run->subjects->len; i++)
        g_ptr_array_extend(all_tests, ((Subject *)run->subjects->pdata[i])->catalog->tests, NULL,
                           NULL);
    size_t selected = 0, explicit = 0, gone = 0;
    for (size_t i = 0; i < run->subjects->len; i++) {
        Subject *subject = run->subjects->pdata[i];
        selector_survey(subject->selector, all_tests);
        split_subject(run, subject, &gone);
        selected += g_hash_table_size(subject->unit_of);
        explicit += subject->passed_over->len;
    }
    if (!check_matched(run, all_tests, error))
        return false;
    if (gone > 0)
        run_notice(run, NOTICE_WARNING, "failed-gone",
                   "%s leaves out %zu test%s that discovery no longer finds",
                   run->rerun != NULL ? "--failed" : "the replay", gone,
                   text_plural((int64_t)gone));
    if (selected > 0)
        quarantine_review(run);
    bool goes_on = selected > 0 || (run->rerun == NULL && gates_allow_no_tests(run));
    if (goes_on && run->request->shard.count > 0)
        keep_own_shard(run);
    if (goes_on)
        return needs_assign(run, error);
    if (all_tests->len == 0)
        return fail(error, EXIT_NO_TESTS, "no test was found");
    return fail(error, EXIT_NO_TESTS, "no test is selected, of the %u that were found%s",
                all_tests->len,
                run->rerun != NULL ? ". --failed takes only those that failed in the last run"
                : explicit > 0     ? ". Explicit tests run only when a filter names them"
                                   : "");
}

static void schedule_subject(Run *run, Subject *subject)
{
    SuiteCosts costs = {0};
    if (run->history != NULL)
        history_suite_costs(run->history, subject->history_key, &costs.host_start_usec,
                            &costs.request_usec);
    if (subject->fresh_hosts)
        costs.request_usec = costs.host_start_usec;
    scheduler_add(run->scheduler, subject_agenda(subject), costs);
}

/* What is settled before any test runs. */
static void publish_foregone(Run *run, Subject *subject)
{
    if (subject->catalog->rules->whole_source != NULL && subject->units->len > 0)
        run_notice(run, NOTICE_INFO, "suite-whole",
                   "%s runs in one host, so that the report of %s is whole", subject->suite->label,
                   subject->catalog->rules->whole_source);
    if (subject->discovery_errors->len > 0)
        publish_error(run, subject, 0, &(Trouble){"discovery", subject->discovery_errors->str});
    if (!subject->catalog->framework->reports_explicit)
        return;
    for (size_t i = 0; i < subject->passed_over->len; i++)
        publish_verdict(run, subject, 0, subject->passed_over->pdata[i], OUTCOME_SKIPPED,
                        "Explicit: it runs only on request.");
}

static TestsSelected count_selection(const Run *run)
{
    TestsSelected selection = {.isolated = run->isolated};
    int64_t displays = 0, joined = 0;
    for (size_t i = 0; i < run->subjects->len; i++) {
        const Subject *subject = run->subjects->pdata[i];
        size_t explicit = subject->passed_over->len;
        bool reported = subject->catalog->framework->reports_explicit;
        selection.discovered += subject->catalog->tests->len - (reported ? 0 : explicit);
        selection.selected += g_hash_table_size(subject->unit_of) + (reported ? explicit : 0);
        selection.units += subject->units->len;
        joined += subject->units->len - subject_agenda(subject)->len;
        for (size_t k = 0; k < subject->units->len; k++)
            displays += (((Unit *)subject->units->pdata[k])->needs.resources &
                         needs_bit(RESOURCE_DISPLAYS)) != 0;
    }
    int64_t most = selection.units - joined - displays + MIN(displays, run->display_limit);
    selection.lanes = run->request->replay != NULL ? 1 : MIN(run->width, most);
    return selection;
}

void plan_schedule(Run *run)
{
    bool is_fed = run->crew != NULL || run->course != NULL;
    scheduler_free(run->scheduler);
    run->scheduler = scheduler_new(run->width, run->settings->jobs == JOBS_AUTO && !is_fed);
    if (is_fed)
        scheduler_keep_whole(run->scheduler);
    needs_limit(run);
    run->selected_at = run->last_progress = run_now(run);
    TestsSelected selection = count_selection(run);
    governor_start(run, &selection);
    for (size_t i = 0; i < run->subjects->len; i++) {
        Subject *subject = run->subjects->pdata[i];
        outside_recall(run, subject);
        expectations_assign(run, subject);
        if (run->course != NULL)
            expectations_keep_memory_only(subject);
        governor_review(run, subject);
        /* A worker answers for the units that it claims. */
        if (run->crew == NULL)
            checklist_add(run->checklist, subject->units);
        if (!is_fed)
            schedule_subject(run, subject);
    }
    selection.expected_usec = MAX(scheduler_time_left(run->scheduler, run_now(run)), 0);
    run_emit(run, &(Event){EVENT_TESTS_SELECTED, .tests_selected = selection});
    for (size_t i = 0; i < run->subjects->len; i++)
        publish_foregone(run, run->subjects->pdata[i]);
}
