/* Verify. Its check for dangling snapshots fails on each one that no test of its process used. */
#include "base/text.h"
#include "drivers/catalog.h"
#include "drivers/libraries/libraries.h"

/* Verify makes the check only where DiffEngine sees a build server. CI stands for the servers that
 * a later version may add. */
static bool is_on_build_server(const Catalog *catalog)
{
    static const char *const by_presence[] = {
        "APPVEYOR",       "CI",          "GITHUB_ACTION",    "GITLAB_CI",
        "GO_SERVER_URL",  "JENKINS_URL", "TEAMCITY_VERSION", "TRAVIS_BUILD_ID",
        "WSL_DISTRO_NAME"};
    static const char *const by_value[][2] = {
        {"BuildRunner", "MyGet"}, {"DOTNET_RUNNING_IN_CONTAINER", "true"}, {"TF_BUILD", "true"}};
    for (size_t i = 0; i < G_N_ELEMENTS(by_presence); i++)
        if (g_environ_getenv(catalog->given->environment, by_presence[i]) != NULL)
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(by_value); i++)
        if (text_is_word(given_variable(catalog->given, by_value[i][0]), by_value[i][1]))
            return true;
    /* Code can say that there is one. */
    return reflection_uses_type(catalog->reflection, "DiffEngine.BuildServerDetector");
}

static bool calls_check(Reflection *reflection)
{
    static const char *const entries[] = {
        "VerifyExpecto.DanglingSnapshots", "VerifyFixie.DanglingSnapshots",
        "VerifyMSTest.DanglingSnapshots",  "VerifyNUnit.DanglingSnapshots",
        "VerifyTUnit.DanglingSnapshots",   "VerifyXunit.DanglingSnapshots"};
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        if (reflection_folder_uses_type(reflection, entries[i]))
            return true;
    /* Verify's own assemblies refer to this one. */
    return reflection_uses_type(reflection, "VerifyTests.DanglingSnapshotsCheck");
}

const char *verify_whole_source(const Catalog *catalog)
{
    g_autofree char *library = g_build_filename(catalog->suite->folder, "Verify.dll", NULL);
    return g_file_test(library, G_FILE_TEST_EXISTS) && is_on_build_server(catalog) &&
                   calls_check(catalog->reflection)
               ? "Verify's check for dangling snapshots"
               : NULL;
}
