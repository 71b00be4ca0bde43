#include "run/plan/affected.h"

#include "affected/decision.h"
#include "affected/environment.h"
#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "run/plan/discovery_cache.h"
#include "run/plan/identity.h"

#include <unistd.h>

bool affected_check_flags(Plan *plan, GError **error)
{
    const char *text = plan->info->settings->always_run;
    return !run_finds_affected(plan->info) || text_is_blank(text) ||
           (plan->always_run = filter_parse(text, error)) != NULL ||
           fail_prefix(error, "--always-run, ");
}

/* All that a suite is given, beside its files. */
static uint64_t digest_settings(const Plan *plan, const PlannedSuite *planned)
{
    const RunInfo *info = plan->info;
    const Settings *settings = info->settings;
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) folders = identity_local_folders(plan),
                  variables = environment_stable(environ, settings->volatile_variables);
    Inputs inputs = {text, folders};
    g_string_printf(text, "%s %d %d %d %d %d %" G_GINT64_FORMAT, dotnet_architecture(),
                    geteuid() == 0, planned->suite->protocol, planned->network, settings->isolation,
                    settings->threads, settings->timeout_usec);
    inputs_add_words(&inputs, "lanes.ini", KEYS(info->config->text));
    inputs_add_words(&inputs, "inherited", (const char *const *)variables);
    inputs_add_pairs(&inputs, "variables", info->request->variables, false);
    inputs_add_words(&inputs, "folder", KEYS(planned->suite->working_folder));
    inputs_add_words(&inputs, "limit", KEYS(planned->suite->hang_timeout));
    const Dotnet *dotnet = plan->build->dotnet;
    inputs_add_words(&inputs, "wrapper",
                     KEYS(dotnet != NULL && path_inside(dotnet->program, dotnet->root) == NULL
                              ? dotnet->program
                              : NULL));
    identity_add_suite(&inputs, planned);
    return digest_of_secrets(info->root, text->str, text->len, variables);
}

static bool collects_coverage(const Plan *plan)
{
    for (EACH(const PlannedSuite, planned, plan->suites))
        if (planned->catalog->coverage != NULL || planned->suite->hits_folder != NULL)
            return true;
    const Settings *settings = plan->info->settings;
    return plan->info->purpose == PURPOSE_LIST &&
           (settings->collect != NULL || settings->coverlet || settings->coverage);
}

static SuiteRecords *open_suite(const Plan *plan, const PlannedSuite *planned)
{
    const RunInfo *info = plan->info;
    const Suite *suite = planned->suite;
    const char *in_tree = path_inside(suite->folder, info->root);
    g_autofree char *results = path_resolve(run_results_folder(info));
    Places places = {info->root, plan->build->dotnet != NULL ? plan->build->dotnet->root : NULL,
                     in_tree == NULL ? suite->folder : NULL, g_intern_string(results)};
    g_autofree char *folder = g_build_filename(info->state_folder, RECORDS_FOLDER, NULL),
                    *key = g_strjoin("\n", planned->history_key, in_tree, NULL);
    int64_t expiry_usec = info->settings->affected_expiry_usec;
    History *history = plan->recorder->history;
    return suite_records_open(
        folder, key, places, plan->files, digest_settings(plan, planned),
        history != NULL ? history_flaky_tests(history, planned->history_key,
                                              expiry_usec != 0 ? plan->built_at - expiry_usec : 0)
                        : table_by_text(NULL));
}

void affected_open(Plan *plan, const Rerun *failures)
{
    if (!run_finds_affected(plan->info))
        return;
    plan->built_at = g_get_real_time();
    plan->failures = failures;
    if (collects_coverage(plan) || plan->info->state_folder == NULL) {
        recorder_inform(plan->recorder, "affected-off", "--affected leaves out nothing, since %s",
                        plan->info->state_folder == NULL ? "no records can be kept here"
                                                         : "coverage needs every test");
        return;
    }
    plan->files = file_cache_new(plan->info->root);
    for (EACH(PlannedSuite, planned, plan->suites)) {
        planned->recorded = open_suite(plan, planned);
        if (planned->recorded->store.unreadable > 0)
            recorder_warn(plan->recorder, "affected-records",
                          "records of %s are damaged, or are from another version of lanes, so "
                          "their tests run",
                          planned->suite->label);
        planned->recorded->is_changed = planned->recorded->store.unreadable > 0;
    }
}

static DecisionTerms terms_of(const Plan *plan)
{
    return (DecisionTerms){plan->built_at, plan->info->settings->affected_expiry_usec};
}

/* The set of those among `tests` that have failed or not run in any run here, and not passed since.
 */
static GHashTable *failed_among(const Plan *plan, const PlannedSuite *planned,
                                const GPtrArray *tests)
{
    const Rerun *failures = plan->rerun != NULL ? plan->rerun : plan->failures;
    return failures != NULL ? rerun_select(failures, planned->history_key, planned->suite->path,
                                           tests, &(size_t){0})
                            : g_hash_table_new(NULL, NULL);
}

static const Record *record_of(const PlannedSuite *planned, const Test *test)
{
    return g_hash_table_lookup(planned->recorded->records->by_test, records_key(test->name));
}

static const char *reason_to_run(const Plan *plan, const PlannedSuite *planned, const Test *test,
                                 GHashTable *failed)
{
    DecisionTerms terms = terms_of(plan);
    const int64_t *flaked_at = g_hash_table_lookup(planned->recorded->flaky, test->name);
    terms.flaked_at = flaked_at != NULL ? *flaked_at : 0;
    const Record *record = record_of(planned, test);
    const char *reason = decide_by_record(&planned->recorded->current, record, terms);
    if (plan->always_run != NULL && filter_matches(plan->always_run, test))
        return "--always-run selects it";
    return g_hash_table_contains(failed, test) && (record == NULL || !record->has_failed)
               ? "it failed, or did not run, in an earlier run"
               : reason;
}

GPtrArray *affected_known_tests(const Plan *plan, const PlannedSuite *planned)
{
    SuiteRecords *recorded = planned->recorded;
    bool only_lists = plan->info->purpose == PURPOSE_LIST;
    if (recorded == NULL || !(only_lists || run_skips_unaffected(plan->info)) ||
        decide_by_record(&recorded->current, recorded->records->discovery, terms_of(plan)) != NULL)
        return NULL;
    size_t length;
    const char *bytes = g_bytes_get_data(recorded->records->listing, &length);
    g_autoptr(GString) text = g_string_new_len(bytes, (gssize)length);
    g_autoptr(GPtrArray) tests = discovery_parse(planned->suite, text->str, text->len);
    g_autoptr(GHashTable) failed = failed_among(plan, planned, tests);
    /* Before its survey, a selector picks all that it will pick after it, and perhaps more. */
    for (EACH(const Test, test, only_lists ? NULL : tests))
        if ((selector_pick(planned->selector, test) == PICK_YES ||
             g_hash_table_contains(failed, test)) &&
            reason_to_run(plan, planned, test, failed) != NULL)
            return NULL;
    return g_steal_pointer(&tests);
}

/* Every test is asked about, so that no record is first compared after the tests have run. */
static void mark_unit(const Plan *plan, const PlannedSuite *planned, Unit *unit, GHashTable *failed)
{
    const Test *first = NULL;
    const char *reason = NULL;
    size_t alike = 0;
    for (EACH(Test, test, unit->tests)) {
        const char *own = reason_to_run(plan, planned, test, failed);
        const Record *record = record_of(planned, test);
        unit->failed_last |=
            g_hash_table_contains(failed, test) || (record != NULL && record->has_failed);
        test->was_skipped = record != NULL && record->is_skipped;
        if (reason == NULL && own != NULL) {
            first = test;
            reason = own;
        }
        alike += own != NULL && g_str_equal(own, reason);
    }
    unit->is_unaffected = reason == NULL;
    if (reason != NULL)
        unit->affected_by = alike == unit->tests->len
                                ? g_strdup(reason)
                                : g_strdup_printf("%s (%s)", reason, first->name);
}

/* The rest keep their positions, so that a class meets no new neighbour in its host. */
static void take_out_unaffected(PlannedSuite *planned)
{
    planned->unaffected = g_ptr_array_new_with_free_func((GDestroyNotify)unit_free);
    size_t count;
    g_autofree Unit **all = (Unit **)g_ptr_array_steal(planned->units, &count);
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(all[i]->is_unaffected ? planned->unaffected : planned->units, all[i]);
        for (EACH(Test, test, all[i]->is_unaffected ? all[i]->tests : NULL)) {
            g_hash_table_remove(planned->unit_of, test);
            g_hash_table_add(planned->other_shards, test);
        }
    }
}

void affected_select(const Plan *plan)
{
    for (EACH(PlannedSuite, planned, run_finds_affected(plan->info) ? plan->suites : NULL)) {
        g_autoptr(GHashTable) failed = failed_among(plan, planned, planned->catalog->tests);
        for (EACH(Unit, unit, planned->units))
            if (planned->recorded != NULL)
                mark_unit(plan, planned, unit, failed);
        if (run_skips_unaffected(plan->info) && plan->info->mode != MODE_QUEUE)
            take_out_unaffected(planned);
    }
}
