#include "project/hook.h"

#include "base/files.h"
#include "project/paths.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* Like `dotnet test`, this builds test projects and multi-target ones, with what they reference.
 * In neither of its modes does that build the rest of a solution, which may not build here at all.
 * The options are no global properties, which would pass into the user's projects. */
static const char hook_targets[] =
    "<Target Name='" HOOK_TARGET "' DependsOnTargets='_LanesOuter;_LanesInner'/>\n"

    "<Target Name='_LanesOuter' Condition=\"'$(IsCrossTargetingBuild)' == 'true'\">\n"
    "  <MSBuild Projects='$([MSBuild]::Escape($(MSBuildProjectFullPath)))'\n"
    "    Condition=\"$(_LanesBuild) and ('$(VSTestNoBuild)' != 'true' or $(_LanesRunnerIsMtp))\n"
    "      and '$(_LanesFramework)' == ''\"/>\n"
    "  <ItemGroup>\n"
    "    <_LanesFrameworks Include='$(TargetFrameworks)'/>\n"
    "    <_LanesInnerBuild Include='$([MSBuild]::Escape($(MSBuildProjectFullPath)))'\n"
    "      AdditionalProperties='TargetFramework=%(_LanesFrameworks.Identity)'/>\n"
    "  </ItemGroup>\n"
    "  <WriteLinesToFile File='$(_LanesScratch)/$([System.Guid]::NewGuid()).record'\n"
    "    Lines='outer=$([MSBuild]::Escape($(MSBuildProjectFullPath)))'/>\n"
    "  <MSBuild Projects='@(_LanesInnerBuild)' Targets='_LanesInner' BuildInParallel='true'/>\n"
    "</Target>\n"

    "<Target Name='_LanesClassify'>\n"
    "  <PropertyGroup>\n"
    "    <_LanesApplication Condition=\"'$(IsTestingPlatformApplication)' == 'true'\n"
    "      and '$(OutputType)' != 'Library'\">true</_LanesApplication>\n"
    "    <_LanesRunner>vstest</_LanesRunner>\n"
    "    <_LanesRunner Condition=\"'$(TestingPlatformDotnetTestSupport)' == 'true'\">"
    "bridge</_LanesRunner>\n"
    "    <_LanesRunner Condition='$(_LanesRunnerIsMtp)'>mtp</_LanesRunner>\n"
    "    <_LanesTest Condition=\"'$(IsTestProject)' == 'true' or ('$(_LanesApplication)' == "
    "'true'\n"
    "      and ('$(IsTestProject)' == '' or '$(_LanesRunner)' != 'vstest'))\">true</_LanesTest>\n"
    "  </PropertyGroup>\n"
    "</Target>\n"

    "<Target Name='_LanesBuildTests' DependsOnTargets='Build'\n"
    "  Condition=\"$(_LanesBuild) and ('$(_LanesTest)' == 'true'\n"
    "      or ($(_LanesRunnerIsMtp) and '$(IsTestingPlatformApplication)' == 'true'))\n"
    "    and ('$(VSTestNoBuild)' != 'true' or $(_LanesRunnerIsMtp))\n"
    "    and '$(TargetFrameworkIdentifier)' != '.NETFramework'\n"
    "    and ('$(_LanesFramework)' == '' or '$(_LanesFramework)' == '$(TargetFramework)')\"/>\n"

    "<Target Name='_LanesRunArguments' DependsOnTargets='ComputeRunArguments'\n"
    "  Condition=\"$(_LanesRunnerIsMtp) and '$(_LanesApplication)' == 'true'\"/>\n"

    "<Target Name='_LanesInner' Condition=\"'$(IsCrossTargetingBuild)' != 'true'\"\n"
    "  DependsOnTargets='_LanesClassify;_LanesBuildTests;_LanesRunArguments;" HOOK_RECORD_TARGET
    "'/>\n";

/* Each field of a record, and the property that it holds. */
static const char *const fields[][2] = {
    {"project", "MSBuildProjectFullPath"},
    {"assembly", "TargetPath"},
    {"assets", "ProjectAssetsFile"},
    {"framework", "TargetFramework"},
    {"frameworks", "TargetFrameworks"},
    {"family", "TargetFrameworkIdentifier"},
    {"test", "_LanesTest"},
    {"declared", "IsTestProject"},
    {"application", "_LanesApplication"},
    {"runner", "_LanesRunner"},
    {"sdk", "NETCoreSdkVersion"},
    {"tools", "MSBuildToolsPath"},
};

/* These go by their own names. */
static const char *const properties[] = {
    "BuildInParallel",
    "CollectCoverage",
    "Configuration",
    "CoverletToolsPath",
    "InnerVSTestTargets",
    "Platform",
    "RunArguments",
    "RunCommand",
    "RunSettingsFilePath",
    "RunWorkingDirectory",
    "SolutionPath",
    "TestTfmsInParallel",
    "TestingPlatformCommandLineArguments",
    "TestingPlatformExecutablePath",
    "Threshold",
    "VSTestBlameCrash",

    "VSTestBlameCrashDumpType",
    "VSTestBlameHang",
    "VSTestBlameHangDumpType",
    "VSTestBlameHangTimeout",
    "VSTestDiag",
    "VSTestListTests",
    "VSTestResultsDirectory",
    "VSTestSetting",
    "VSTestTestCaseFilter",
    "VSTestVerbosity",
};

/* A task's parameter is split as VSTest's own are: at each `;`, and not at %3B. */
static const char *const lists[] = {"VSTestCLIRunSettings", "VSTestCollect", "VSTestLogger",
                                    "VSTestTestAdapterPath"};

static void append_field(GString *xml, const char *name, const char *property)
{
    g_string_append_printf(xml,
                           "    <_LanesLine Include=\"%s=$([MSBuild]::Escape("
                           "$(%s.ReplaceLineEndings(' '))))\"/>\n",
                           name, property);
}

static char *record_target(void)
{
    GString *xml = g_string_new("<Target Name='" HOOK_RECORD_TARGET
                                "' DependsOnTargets='_LanesClassify'>\n  <ItemGroup>\n");
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        append_field(xml, fields[i][0], fields[i][1]);
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        append_field(xml, properties[i], properties[i]);
    g_string_append(xml,
                    "  </ItemGroup>\n"
                    "  <WriteLinesToFile File='$(_LanesScratch)/$([System.Guid]::NewGuid()).record'"
                    "\n    Lines=\"@(_LanesLine);@(PackageReference->'package=%(Identity)');"
                    "[variables];@(TestingPlatformEnvironmentVariable->'%(Identity)=%(Value)')");
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_string_append_printf(xml, ";[%s];$(%s)", lists[i], lists[i]);
    return g_string_free(g_string_append(xml, "\"/>\n</Target>\n"), false);
}

/* NuGet restores RestoreGraphProjectInputItems as one graph, as it does a solution. */
static const char traversal_targets[] =
    "<Import Project='$(MSBuildToolsPath)/NuGet.targets'/>\n"
    "<Target Name='" HOOK_TARGET "'>\n"
    "  <MSBuild Projects='@(RestoreGraphProjectInputItems)' Targets='" HOOK_TARGET "'\n"
    "    BuildInParallel='true'/>\n"
    "</Target>\n";

char *hook_escape(const char *text)
{
    GString *escaped = g_string_new(NULL);
    for (const char *at = text; *at != '\0'; at++) {
        if (strchr("%$@;,?*()'\"<>&", *at) != NULL || g_ascii_iscntrl(*at))
            g_string_append_printf(escaped, "%%%02X", *at);
        else
            g_string_append_c(escaped, *at);
    }
    return g_string_free(escaped, false);
}

char *hook_write_project(const char *scratch, const char *name, const char *head,
                         const char *targets, GError **error)
{
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    g_autofree char *text = g_strconcat("<Project>\n", head, targets, "</Project>\n", NULL);
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return NULL;
    /* A project's newest import is an input of its compiler: a new file would rebuild it. */
    const struct timespec long_ago[] = {{.tv_sec = 1}, {.tv_sec = 1}};
    if (utimensat(AT_FDCWD, path, long_ago, 0) != 0)
        return fail_errno_null(error, EXIT_SETUP, "cannot set the time of %s", path);
    return g_steal_pointer(&path);
}

char *hook_write(const char *scratch, const HookOptions *options, GError **error)
{
    g_autofree char *folder = hook_escape(scratch);
    g_autofree char *framework = hook_escape(options->framework != NULL ? options->framework : "");
    g_autofree char *head = g_strdup_printf("<PropertyGroup>\n"
                                            "  <_LanesScratch>%s</_LanesScratch>\n"
                                            "  <_LanesFramework>%s</_LanesFramework>\n"
                                            "  <_LanesBuild>%s</_LanesBuild>\n"
                                            "  <_LanesRunnerIsMtp>%s</_LanesRunnerIsMtp>\n"
                                            "</PropertyGroup>\n",
                                            folder, framework, options->build ? "true" : "false",
                                            options->runner_is_mtp ? "true" : "false");
    g_autofree char *record = record_target();
    g_autofree char *targets = g_strconcat(hook_targets, record, options->more, NULL);
    return hook_write_project(scratch, "lanes.props", head, targets, error);
}

char *hook_write_traversal(const char *scratch, const GPtrArray *projects, GError **error)
{
    g_autoptr(GString) head = g_string_new("<ItemGroup>\n");
    for (size_t i = 0; i < projects->len; i++) {
        g_autofree char *path = hook_escape(projects->pdata[i]);
        g_string_append_printf(head, "  <RestoreGraphProjectInputItems Include='%s'/>\n", path);
    }
    g_string_append(head, "</ItemGroup>\n");
    return hook_write_project(scratch, "lanes.proj", head->str, traversal_targets, error);
}

static json_t *parse_record(const char *text)
{
    json_t *record = json_object();
    g_autoptr(GString) packages = g_string_new(";");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    json_t *list = NULL;
    for (char **line = lines; *line != NULL; line++) {
        if (g_regex_match_simple("^\\[\\w+\\]$", *line, G_REGEX_RAW, 0)) {
            g_autofree char *name = g_strndup(*line + 1, strlen(*line) - 2);
            json_object_set_new(record, name, list = json_array());
            continue;
        }
        if (list != NULL && *g_strstrip(*line) != '\0')
            json_array_append_new(list, json_text(*line));
        char *value = list == NULL ? strchr(*line, '=') : NULL;
        if (value == NULL)
            continue;
        *value++ = '\0';
        if (strcmp(*line, "package") == 0)
            g_string_append_printf(packages, "%s;", value);
        else
            json_object_set_new(record, *line, json_text(g_strstrip(value)));
    }
    json_object_set_new(record, "packages", json_text(packages->str));
    return record;
}

json_t *hook_read_records(const char *scratch, GError **error)
{
    g_autoptr(json_t) records = json_array(), outers = json_object();
    g_auto(GStrv) names = folder_names(scratch);
    for (char **name = names; *name != NULL; name++) {
        if (!g_str_has_suffix(*name, ".record"))
            continue;
        g_autofree char *path = g_build_filename(scratch, *name, NULL);
        g_autofree char *text = NULL;
        if (!g_file_get_contents(path, &text, NULL, error))
            return NULL;
        json_t *record = parse_record(text);
        const char *outer = json_get_string(record, "outer");
        if (outer != NULL)
            json_object_set_new(outers, outer, record);
        else
            json_array_append_new(records, record);
        tree_remove(path);
    }
    for (EACH_ITEM(record, records))
        if (json_object_get(outers, record_field(record, "project")) != NULL)
            json_object_set_new(record, "inner", json_string("true"));
    return g_steal_pointer(&records);
}

const char *record_field(const json_t *record, const char *name)
{
    const char *value = json_get_string(record, name);
    return value != NULL ? value : "";
}

bool record_field_is(const json_t *record, const char *name, const char *value)
{
    return g_ascii_strcasecmp(record_field(record, name), value) == 0;
}

char *record_path(const json_t *record, const char *name)
{
    if (record_field_is(record, name, ""))
        return NULL;
    g_autofree char *path =
        path_beside(record_field(record, "project"), record_field(record, name));
    return path_resolve(path);
}

char **record_list(const json_t *record, const char *name)
{
    const json_t *list = json_object_get(record, name);
    char **items = json_array_size(list) > 0 ? g_new0(char *, json_array_size(list) + 1) : NULL;
    for (size_t i = 0; items != NULL && i < json_array_size(list); i++)
        items[i] = g_strdup(json_string_value(json_array_get(list, i)));
    return items;
}
