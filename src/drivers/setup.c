#include "drivers/setup.h"

#include "drivers/frameworks/framework.h"

/* What lanes does itself. A host that saw these would filter again, or start a second process. */
static const char *const withheld[] = {
    "RunConfiguration/TestCaseFilter",
    "RunConfiguration/EnvironmentVariables",
    "RunConfiguration/TestSessionTimeout",
    "RunConfiguration/TreatNoTestsAsError",
    "DataCollectionRunSettings",
    "InProcDataCollectionRunSettings",
    "LoggerRunSettings",
};

static void set_default(XmlNode *settings, const char *path, const char *value)
{
    if (xml_find(settings, path) == NULL)
        xml_set(settings, path, value);
}

/* An option that lanes has set stays as it is: a host refuses one that comes twice. */
static void add_project_arguments(HostSetup *setup, char **words)
{
    unsigned own = setup->arguments->len, index;
    for (bool keeps = true; *words != NULL; words++) {
        if (g_str_has_prefix(*words, "--"))
            keeps =
                !g_ptr_array_find_with_equal_func(setup->arguments, *words, g_str_equal, &index) ||
                index >= own;
        if (keeps)
            g_ptr_array_add(setup->arguments, g_strdup(*words));
    }
}

bool host_setup_make(HostSetup *setup, const Catalog *catalog, HostMode mode, int threads,
                     const char *results_folder, const char *file_prefix, GError **error)
{
    *setup = (HostSetup){catalog,
                         mode,
                         xml_copy(catalog->settings),
                         g_ptr_array_new_with_free_func(g_free),
                         g_strv_builder_new(),
                         g_strdup(file_prefix),
                         threads != 0 ? threads : catalog->threads};
    for (size_t i = 0; i < G_N_ELEMENTS(withheld); i++)
        xml_remove(setup->settings, withheld[i]);
    xml_set(setup->settings, "RunConfiguration/ResultsDirectory", results_folder);
    set_default(setup->settings, "RunConfiguration/DesignMode", "False");
    set_default(setup->settings, "RunConfiguration/CollectSourceInformation", "False");
    if (catalog->suite->protocol == PROTOCOL_MTP) {
        host_setup_add_option(setup, "--results-directory", results_folder);
        g_strv_builder_add(setup->variables, "TESTINGPLATFORM_TELEMETRY_OPTOUT=1");
    }
    if (catalog->framework->configure != NULL)
        catalog->framework->configure(setup);
    else if (setup->threads == 1)
        xml_set(setup->settings, "RunConfiguration/DisableParallelization", "True");
    if (catalog->suite->arguments != NULL)
        add_project_arguments(setup, catalog->suite->arguments);
    if (catalog->suite->variables != NULL)
        g_strv_builder_addv(setup->variables, (const char **)catalog->suite->variables);
    if (setup->error == NULL)
        return true;
    g_propagate_error(error, g_steal_pointer(&setup->error));
    return false;
}

void host_setup_clear(HostSetup *setup)
{
    g_clear_pointer(&setup->settings, xml_free);
    g_clear_pointer(&setup->arguments, g_ptr_array_unref);
    g_clear_pointer(&setup->variables, g_strv_builder_unref);
    g_clear_pointer(&setup->file_prefix, g_free);
}

void host_setup_add_option(HostSetup *setup, const char *option, const char *value)
{
    g_ptr_array_add(setup->arguments, g_strdup(option));
    g_ptr_array_add(setup->arguments, g_strdup(value));
}

void host_setup_add_number(HostSetup *setup, const char *option, int value)
{
    g_autofree char *text = g_strdup_printf("%d", value);
    host_setup_add_option(setup, option, text);
}

void host_setup_set_number(HostSetup *setup, const char *settings_path, int value)
{
    g_autofree char *text = g_strdup_printf("%d", value);
    xml_set(setup->settings, settings_path, text);
}

void host_setup_add_file(HostSetup *setup, const char *option, const char *extension,
                         const char *contents)
{
    g_autofree char *path = g_strconcat(setup->file_prefix, extension, NULL);
    if (setup->error == NULL)
        g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_NONE, 0600, &setup->error);
    host_setup_add_option(setup, option, path);
}

void host_setup_add_settings(HostSetup *setup)
{
    if (setup->catalog->suite->protocol != PROTOCOL_MTP)
        return;
    g_autofree char *xml = xml_to_string(setup->settings);
    host_setup_add_file(setup, "--settings", ".runsettings", xml);
}
