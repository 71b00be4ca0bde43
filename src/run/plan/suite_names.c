#include "run/plan/suite_names.h"

#include "base/collections.h"
#include "base/text.h"
#include "project/references.h"

/* "Shop.Tests" for ".../Shop.Tests.csproj"; NULL for what is no project. */
static char *project_name(const char *path)
{
    if (!text_matches("\\.[a-z]+proj$", path))
        return NULL;
    char *name = g_path_get_basename(path);
    *strrchr(name, '.') = '\0';
    return name;
}

/* A section's name is the user's own word, and so comes before an assembly's. */
static bool has_name(const Config *config, const Suite *suite, const char *name)
{
    for (EACH(const SuiteConfig, section, config->suites))
        if (strcmp(section->name, name) == 0)
            return suite_is_from_section(suite, section);
    g_autofree char *project = project_name(suite->project);
    return strcmp(suite->name, name) == 0 || g_strcmp0(project, name) == 0;
}

bool suite_is_among(const Config *config, const Suite *suite, char *const *names)
{
    for (char *const *name = names; name != NULL && *name != NULL; name++)
        if (has_name(config, suite, *name))
            return true;
    return names == NULL;
}

static void add_name(GPtrArray *names, char *name)
{
    if (name != NULL)
        g_ptr_array_add(names, name);
}

/* Projects that are not in the run have to be searched for. */
static char **known_names(const Plan *plan, bool with_projects)
{
    const Config *config = plan->info->config;
    GPtrArray *names = g_ptr_array_new();
    for (EACH(const SuiteConfig, section, config->suites))
        add_name(names, g_strdup(section->name));
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        add_name(names, g_strdup(planned->suite->name));
        add_name(names, project_name(planned->suite->project));
    }
    g_autoptr(GArray) references = with_projects ? references_find(config->folder) : NULL;
    for (EACH_AT(const Reference, reference, references))
        add_name(names, project_name(reference->file));
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

static bool check_name(const Plan *plan, const char *kind, const char *section, const char *name,
                       GError **error)
{
    g_auto(GStrv) near = known_names(plan, false);
    if (g_strv_contains((const char *const *)near, name))
        return true;
    g_auto(GStrv) all = known_names(plan, true);
    if (g_strv_contains((const char *const *)all, name))
        return true;
    g_autofree char *text = g_strdup_printf(
        "[%s %s] has `suite = %s`, but no [suite], test assembly or project here has that name; "
        "did you mean \"%s\"?",
        kind, section, name, text_nearest(name, (const char *const *)all, NULL));
    if (plan->info->request->targets[0] == NULL)
        return fail(error, EXIT_USAGE, "%s", text);
    recorder_warn(plan->recorder, "section-unmatched", "%s", text);
    return true;
}

static bool check_names(const Plan *plan, const char *kind, const char *section, char *const *names,
                        GError **error)
{
    for (; names != NULL && *names != NULL; names++)
        if (!check_name(plan, kind, section, *names, error))
            return false;
    return true;
}

bool suite_names_check(const Plan *plan, GError **error)
{
    const Config *config = plan->info->config;
    for (EACH(const ServiceConfig, service, config->services))
        if (!check_names(plan, "service", service->name, service->suites, error))
            return false;
    for (EACH(const Rule, rule, config->resources))
        if (!check_names(plan, "resource", rule->name, rule->suites, error))
            return false;
    return true;
}
