#include "run/plan/suites.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "config/collect.h"
#include "drivers/coverage/output_copy.h"
#include "drivers/debugger.h"
#include "drivers/diag_log.h"
#include "drivers/settings/loading.h"
#include "drivers/settings/outputs.h"
#include "formats/runsettings.h"

#include <string.h>

static Suite *command_suite(const SuiteConfig *config, const char *folder)
{
    Suite *suite = suite_new(config->name, PROTOCOL_COMMAND);
    suite->folder = path_resolve(folder);
    suite->list_argv = g_strdupv(config->list_argv);
    suite->command_argv = g_strdupv(config->command_argv);
    return suite;
}

static bool is_configured(const Config *config, const char *name)
{
    for (size_t i = 0; i < config->suites->len; i++)
        if (strcmp(((SuiteConfig *)config->suites->pdata[i])->name, name) == 0)
            return true;
    return false;
}

/* Events know a suite by its label alone. */
static void label_apart(Suite *command, const GPtrArray *suites)
{
    for (EACH(const Suite, other, suites)) {
        if (other != command && strcmp(other->label, command->label) == 0) {
            g_free(command->label);
            command->label = g_strconcat(command->name, " (command)", NULL);
        }
    }
}

static bool find_suites(Build *build, GPtrArray *suites, GError **error)
{
    const RunInfo *info = build->recorder->info;
    const Config *config = info->config;
    const char *const *named = info->request->targets;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *name = named; *name != NULL; name++)
        if (!is_configured(config, *name))
            g_strv_builder_add(builder, *name);
    for (EACH(const SuiteConfig, suite, config->suites)) {
        if (named[0] != NULL && !g_strv_contains(named, suite->name))
            continue;
        if (suite->target != NULL)
            g_strv_builder_add(builder, suite->target);
        else
            g_ptr_array_add(suites, command_suite(suite, config->folder));
    }
    g_auto(GStrv) targets = g_strv_builder_end(builder);
    size_t commands = suites->len;
    if (targets[0] == NULL && commands > 0)
        return build_nothing(build, error);
    GPtrArray *built = build_projects(build, (const char *const *)targets, error);
    if (built == NULL)
        return false;
    g_ptr_array_extend_and_steal(suites, built);
    for (size_t i = 0; i < commands; i++)
        label_apart(suites->pdata[i], suites);
    return true;
}

static SettingsRequest settings_request(const Build *build)
{
    const RunInfo *info = build->recorder->info;
    return (SettingsRequest){info->settings->runsettings,
                             info->request->overrides,
                             info->request->variables,
                             (const char *const *)info->config->variables,
                             build->dotnet != NULL ? build->dotnet->program : NULL,
                             info->settings->recheck};
}

static Selector *make_selector(const RunInfo *info, const Suite *suite, const XmlNode *settings,
                               const SuiteRules *rules, GError **error)
{
    g_autofree char *typed = suite_unescape(suite, info->settings->filter);
    g_autofree char *filter = xml_get(settings, "RunConfiguration/TestCaseFilter");
    g_autofree char *where = xml_get(settings, "NUnit/Where");
    /* As in `dotnet test`, --filter takes the place of the project's, and both add to the file's.
     */
    const char *project = suite != NULL && typed == NULL ? suite->filter : NULL;
    g_autofree char *both = project == NULL || text_is_empty(filter)
                                ? NULL
                                : g_strdup_printf("(%s)&(%s)", project, filter);
    const char *standing = both != NULL ? both : project != NULL ? project : filter;
    const char *tree = suite != NULL && info->settings->tree_filter == NULL
                           ? suite->tree_filter
                           : info->settings->tree_filter;
    SelectionRequest request = {
        typed, standing, tree, where, rules->explicit_policy, rules->filter_dialect};
    return selector_new(&request, error);
}

/* A solution or a folder stands for all that is below it. */
static bool is_from_target(const Suite *suite, const char *target)
{
    g_autofree char *path = path_resolve(target);
    bool is_solution =
        g_regex_match_simple("\\.sln[xf]?$", path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
    g_autofree char *root = is_solution ? g_path_get_dirname(path) : g_strdup(path);
    return path_inside(suite->path, root) != NULL ||
           (suite->project != NULL && path_inside(suite->project, root) != NULL);
}

bool suite_is_from_section(const Suite *suite, const SuiteConfig *section)
{
    return section->target == NULL ? suite->path == NULL && strcmp(section->name, suite->name) == 0
                                   : suite->path != NULL && is_from_target(suite, section->target);
}

static NetworkMode network_of(const RunInfo *info, const Suite *suite)
{
    for (EACH(const SuiteConfig, section, info->config->suites))
        if (section->network >= 0 && suite_is_from_section(suite, section))
            return section->network;
    return info->settings->network;
}

/* The limit and the dumps that its project asks for. */
static bool apply_project_limits(const PlannedSuite *planned, GError **error)
{
    const Suite *suite = planned->suite;
    if (suite->crash_dump != NULL)
        planned->catalog->given->crash_dump.type = dump_type_number(suite->crash_dump);
    if (suite->hang_dump != NULL)
        planned->catalog->given->hang_dump.type = dump_type_number(suite->hang_dump);
    if (suite->diag_path != NULL && !diag_log_begin(suite->diag_path, error))
        return false;
    return suite->hang_timeout == NULL ||
           hang_timeout_parse(suite->hang_timeout, &planned->catalog->rules->gates.hang_limit_usec,
                              NULL) ||
           fail(error, EXIT_USAGE, "%s: VSTestBlameHangTimeout is not a time, such as 90s or 5min",
                suite->label);
}

static bool settle_debugging(const PlannedSuite *planned, const RunInfo *info, GError **error)
{
    SuiteGates *gates = &planned->catalog->rules->gates;
    if (info->settings->debug)
        g_clear_pointer(&gates->time_source, g_free);
    const char *variable = debugger_variable(planned->catalog->given->environment);
    return variable == NULL || info->settings->debug || info->purpose != PURPOSE_RUN ||
           fail(error, EXIT_USAGE,
                "the settings of %s have %s, with which its hosts wait for a debugger. Pass "
                "--debug, or remove that",
                planned->suite->label, variable);
}

/* Takes `suite`. */
static bool add_suite(const Build *build, Suite *suite, GPtrArray *out_suites, GError **error)
{
    const RunInfo *info = build->recorder->info;
    PlannedSuite *planned =
        NEW(PlannedSuite, .suite = suite,
            .history_key = g_strjoin(
                " ", suite->name,
                suite->protocol == PROTOCOL_COMMAND ? "command" : suite->target_framework, NULL),
            .network = network_of(info, suite), .discovery_errors = g_string_new(NULL),
            .unit_of = g_hash_table_new(NULL, NULL), .other_shards = g_hash_table_new(NULL, NULL),
            .explicit_skips = g_ptr_array_new());
    g_ptr_array_add(out_suites, planned);
    SettingsRequest request = settings_request(build);
    Catalog *catalog = catalog_new(suite, xml_new("RunSettings"), info->cores, error);
    if ((planned->catalog = catalog) == NULL || !settings_load(catalog, suite, &request, error))
        return false;
    catalog_read_rules(catalog);
    planned->selector = make_selector(info, suite, catalog->settings, catalog->rules, error);
    catalog->given->shows_live_output = info->settings->live_output;
    return planned->selector != NULL && apply_project_limits(planned, error) &&
           settle_debugging(planned, info, error);
}

static bool check_options_are_used(const RunInfo *info, const GPtrArray *suites, GError **error)
{
    const char *const *words = info->request->overrides;
    const char *const *options = runsettings_words_end(words);
    for (EACH(Suite, suite, suites))
        if (suite->protocol == PROTOCOL_MTP)
            return true;
    return *options == NULL ||
           fail(error, EXIT_USAGE,
                "%.*s is an option for Microsoft.Testing.Platform, on which no suite here runs. "
                "Write runsettings like NUnit.DefaultTimeout=5000, and select tests with --filter "
                "before the `--`",
                **options == '@' ? 1 : (int)strspn(*options, "-" G_CSET_a_2_z), *options);
}

bool suites_load(Build *build, GPtrArray *out_suites, GError **error)
{
    const RunInfo *info = build->recorder->info;
    /* A slip in a filter or in the settings should not cost a build. */
    SettingsRequest request = settings_request(build);
    g_autoptr(XmlNode) given = settings_check(&request, error);
    g_autoptr(Selector) checked =
        given == NULL ? NULL : make_selector(info, NULL, given, &(SuiteRules){0}, error);
    g_autoptr(GPtrArray) suites = g_ptr_array_new_with_free_func((GDestroyNotify)suite_free);
    if (checked == NULL || !find_suites(build, suites, error) ||
        !check_options_are_used(info, suites, error))
        return false;
    for (size_t i = 0; i < suites->len; i++)
        if (!add_suite(build, g_steal_pointer(&suites->pdata[i]), out_suites, error))
            return false;
    return true;
}

void planned_free(PlannedSuite *planned)
{
    g_clear_pointer(&planned->units, g_ptr_array_unref);
    g_clear_pointer(&planned->whole, g_ptr_array_unref);
    g_clear_pointer(&planned->unaffected, g_ptr_array_unref);
    g_clear_pointer(&planned->recorded, suite_records_free);
    g_clear_pointer(&planned->selector, selector_free);
    g_clear_pointer(&planned->fingerprint, fingerprint_free);
    catalog_free(planned->catalog);
    g_free(planned->history_key);
    g_string_free(planned->discovery_errors, true);
    g_hash_table_unref(planned->unit_of);
    g_hash_table_unref(planned->other_shards);
    g_ptr_array_unref(planned->explicit_skips);
    suite_free(planned->suite);
    g_free(planned);
}

void planned_take_fingerprint(PlannedSuite *planned, const Build *build, bool with_data,
                              const char *results_folder)
{
    planned->fingerprint = fingerprint_take(planned->suite->folder, with_data, results_folder);
    /* One that coverlet.msbuild has rewritten keeps the hash of its binaries as they were built. */
    const Fingerprint *original = g_hash_table_lookup(build->originals, planned->suite->folder);
    if (original != NULL)
        fingerprint_inherit_code(planned->fingerprint, original);
}

bool planned_needs_fresh_hosts(const PlannedSuite *planned, const Settings *settings)
{
    const Catalog *catalog = planned->catalog;
    /* An idle host would keep other frameworks waiting, or hold the one copy of its folder. MTP's
     * coverage extensions count only until a process's first request ends. */
    if (planned->suite->excludes_other_frameworks || output_copy_is_used(catalog) ||
        (catalog->coverage != NULL && planned->suite->protocol == PROTOCOL_MTP))
        return true;
    return settings->hosts == HOSTS_AUTO ? catalog->rules->needs_fresh_hosts
                                         : settings->hosts == HOSTS_FRESH;
}

const Test *planned_find(const PlannedSuite *planned, const char *class_name, const char *method,
                         const char *name)
{
    const GPtrArray *alike = catalog_namesakes(planned->catalog, name);
    const Test *named = alike->len > 0 ? alike->pdata[0] : NULL;
    const GPtrArray *members = g_hash_table_lookup(planned->catalog->by_class, class_name);
    for (size_t i = 0; named == NULL && members != NULL && i < members->len; i++)
        named = g_str_equal(((Test *)members->pdata[i])->method, method) ? members->pdata[i] : NULL;
    return named;
}

const Test *planned_find_past(const PlannedSuite *planned, const PastTest *test)
{
    return planned_find(planned, test->class_name, test->method, test->name);
}
