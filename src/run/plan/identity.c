#include "run/plan/identity.h"

#include "base/collections.h"
#include "base/hash.h"
#include "base/secrets.h"
#include "base/slow_digest.h"
#include "config/inputs.h"
#include "drivers/frameworks/framework.h"
#include "project/properties.h"
#include "schedule/shards.h"

/* Sums do not depend on order. The names of rows are left out, since they may be random. */
static uint64_t hash_unit(const Unit *unit)
{
    uint64_t methods = 0;
    for (EACH(const Test, test, unit->tests))
        methods += hash_text(test->method, hash_text(test->class_name, 0));
    return hash_text(unit->name, hash_text(unit->suite->label, methods));
}

static int by_label(const void *left, const void *right)
{
    return strcmp((*(PlannedSuite *const *)left)->suite->label,
                  (*(PlannedSuite *const *)right)->suite->label);
}

/* The hash of a command's binaries is a quick one, so it has these words only masked. */
static void add_command_values(Inputs *inputs, const Suite *suite)
{
    for (char **word = suite->command_argv; word != NULL && *word != NULL; word++) {
        g_autofree char *masked = secrets_mask(*word);
        if (strcmp(masked, *word) != 0)
            inputs_add_words(inputs, "command", KEYS(*word));
    }
}

void identity_add_suite(Inputs *inputs, const PlannedSuite *planned)
{
    const Suite *suite = planned->suite;
    const Given *given = planned->catalog->given;
    size_t before = inputs->text->len;
    inputs_add_runsettings(inputs, "runsettings", planned->catalog->settings);
    inputs_add_json(inputs, "options", given->options);
    inputs_add_json(inputs, "testconfig", given->config);
    inputs_add_pairs(inputs, "files", (const char *const *)given->file_variables, false);
    inputs_add_pairs(inputs, "profile", (const char *const *)suite->variables, false);
    add_command_values(inputs, suite);
    if (inputs->text->len > before)
        inputs_add_words(inputs, "of suite", KEYS(suite->label));
}

char **identity_local_folders(const Plan *plan)
{
    g_auto(GStrv) of_job = ci_job_folders(environ);
    g_autofree char *here = g_get_current_dir();
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_strv_builder_addv(folders, (const char **)of_job);
    g_strv_builder_add_many(folders, plan->info->root, here, plan->info->config->folder, NULL);
    return g_strv_builder_end(folders);
}

/* The salt is what all parts of the run have in common, and no other run has. */
static char *digest_inputs(const Plan *plan, const SharePlanned *share)
{
    const RunRequest *request = plan->info->request;
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) folders = identity_local_folders(plan);
    g_auto(GStrv) properties = properties_split(request->properties, NULL);
    Inputs inputs = {text, folders};
    inputs_add_config(&inputs, request->config, request->variables);
    inputs_add_pairs(&inputs, "properties", (const char *const *)properties, true);
    g_autoptr(GPtrArray) suites = g_ptr_array_new();
    g_ptr_array_extend(suites, plan->suites, NULL, NULL);
    g_ptr_array_sort(suites, by_label);
    for (size_t i = 0; i < suites->len; i++)
        identity_add_suite(&inputs, suites->pdata[i]);
    g_autofree char *salt = g_strconcat(share->selection, share->binaries, request->ci.run, NULL);
    return text->len > 0 ? slow_digest(text->str, text->len, salt) : NULL;
}

SharePlanned identity_describe(const Plan *plan, const GArray *weighted)
{
    uint64_t selection = 0, binaries = 0;
    int64_t tests = 0;
    for (size_t i = 0; i < weighted->len; i++) {
        selection += hash_unit(g_array_index(weighted, WeightedUnit, i).owner);
        tests += g_array_index(weighted, WeightedUnit, i).tests;
    }
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        tests += planned->catalog->framework->reports_explicit ? planned->explicit_skips->len : 0;
        binaries += hash_text(planned->suite->label, planned->binaries);
    }
    SharePlanned share = {hash_spelled(selection),
                          hash_spelled(binaries),
                          NULL,
                          weighted->len,
                          tests,
                          plan->info->settings->minimum_expected_tests};
    share.inputs = plan->info->purpose == PURPOSE_RUN ? digest_inputs(plan, &share) : NULL;
    return share;
}

void identity_clear(SharePlanned *share)
{
    g_free((char *)share->selection);
    g_free((char *)share->binaries);
    g_free((char *)share->plan);
    g_free((char *)share->inputs);
}
