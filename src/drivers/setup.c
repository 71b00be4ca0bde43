#include "drivers/setup.h"

#include "base/collections.h"
#include "drivers/settings/outputs.h"
#include "formats/mtp_options.h"

/* What lanes does itself. A host that saw these would filter again, start a second process, or take
 * its assembly for one of another framework. */
static const char *const withheld[] = {
    "RunConfiguration/TestCaseFilter",         "RunConfiguration/EnvironmentVariables",
    "RunConfiguration/TestSessionTimeout",     "RunConfiguration/TreatNoTestsAsError",
    "RunConfiguration/TargetFrameworkVersion", "DataCollectionRunSettings",
    "InProcDataCollectionRunSettings",         "LoggerRunSettings",
};

static void set_default(XmlNode *settings, const char *path, const char *value)
{
    if (xml_find(settings, path) == NULL)
        xml_set(settings, path, value);
}

/* An option that lanes has set stays as it is: a host refuses most that come twice. */
static void add_given_options(HostSetup *setup)
{
    const Given *given = setup->catalog->given;
    if (given->config != NULL && !json_equal(setup->config, given->found_config)) {
        g_autoptr(GString) text = g_string_new(NULL);
        json_append_for_host(text, setup->config);
        host_setup_add_file(setup, "--config-file", ".testconfig.json", text->str);
    }
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (EACH_KEY(name, given->options)) {
        g_autofree char *option = g_strconcat("--", name, NULL);
        if (!g_ptr_array_find_with_equal_func(setup->arguments, option, g_str_equal, NULL))
            mtp_option_append(words, name, VALUE_AT(name));
    }
    g_ptr_array_extend_and_steal(setup->arguments, g_steal_pointer(&words));
}

/* A suite that gets the threads that it asks for keeps its own settings, which say more. */
static int threads_to_set(const Catalog *catalog, int threads)
{
    if (threads == THREADS_OF_SUITE)
        return THREADS_UNTOUCHED;
    threads = threads != 0 ? threads : catalog->threads;
    return threads > 1 && threads == catalog->rules->own_threads ? THREADS_UNTOUCHED : threads;
}

bool host_setup_make(HostSetup *setup, const Catalog *catalog, HostMode mode, int threads,
                     const char *results_folder, const char *file_prefix, GError **error)
{
    *setup = (HostSetup){catalog,
                         mode,
                         xml_copy(catalog->settings),
                         json_deep_copy(catalog->given->config),
                         g_ptr_array_new_with_free_func(g_free),
                         g_strv_builder_new(),
                         g_strdup(file_prefix),
                         threads_to_set(catalog, threads)};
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
    add_given_options(setup);
    if (catalog->given->crash_dump.type != 0) {
        g_strv_builder_add(setup->variables, "DOTNET_DbgEnableMiniDump=1");
        strv_add_printf(setup->variables, "DOTNET_DbgMiniDumpType=%d",
                        catalog->given->crash_dump.type);
        g_autofree char *path = crash_dump_path(&catalog->given->crash_dump, results_folder);
        strv_add_printf(setup->variables, "DOTNET_DbgMiniDumpName=%s", path);
    }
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
    g_clear_pointer(&setup->config, json_decref);
    g_clear_pointer(&setup->arguments, g_ptr_array_unref);
    g_clear_pointer(&setup->variables, g_strv_builder_unref);
    g_clear_pointer(&setup->file_prefix, g_free);
}

void host_setup_add_option(HostSetup *setup, const char *option, const char *value)
{
    g_ptr_array_add(setup->arguments, g_strdup(option));
    g_ptr_array_add(setup->arguments, g_strdup(value));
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
