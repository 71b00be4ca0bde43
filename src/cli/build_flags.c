#include "cli/build_flags.h"

#include "base/text.h"
#include "project/dotnet.h"

typedef enum {
    SWITCH_PASSED,
    SWITCH_WRITES_FILES,
    SWITCH_NODES,
    SWITCH_NODE_REUSE,
    SWITCH_NEEDLESS, /* it shapes a console that lanes replaces, or only how projects are ordered */
    SWITCH_REFUSED,
    SWITCH_PROPERTY,
    SWITCH_VERBOSITY,
    SWITCH_NONE,
} SwitchKind;

static const char *const switch_names[] = {
    [SWITCH_PASSED] = "t|target|warnAsError|err|warnNotAsError|noErr|warnAsMessage|noWarn|restore|"
                      "rp|restoreProperty|low|lowPriority|noAutoResponse|noAutoRsp|check|mt|"
                      "multithreaded|tv|toolsVersion|ignore|ignoreProjectExtensions|interactive",
    [SWITCH_WRITES_FILES] =
        "bl|binaryLogger|fl[1-8]?|fileLogger[1-8]?|flp[1-8]?|fileLoggerParameters[1-8]?|dl|"
        "distributedLogger|distributedFileLogger|l|logger|profileEvaluation",
    [SWITCH_NODES] = "m|maxCpuCount",
    [SWITCH_NODE_REUSE] = "nr|nodeReuse",
    [SWITCH_NEEDLESS] =
        "noLogo|tl|terminalLogger|ll|liveLogger|tlp|terminalLoggerParameters|clp|"
        "consoleLoggerParameters|noConLog|noConsoleLogger|ds|detailedSummary|graph|graphBuild",
    [SWITCH_REFUSED] = "pp|preprocess|ts|targets|get(Property|Item|TargetResult|ResultOutputFile)|"
                       "q|question|isolate|isolateProjects|irc|inputResultsCaches|orc|"
                       "outputResultsCache|fa|featureAvailability|ver",
    [SWITCH_PROPERTY] = "p|property",
    [SWITCH_VERBOSITY] = "v|verbosity",
};

static SwitchKind kind_of(const char *word)
{
    SwitchKind kind = word[0] == '/' && g_file_test(word, G_FILE_TEST_EXISTS) ? SWITCH_NONE : 0;
    for (; kind < SWITCH_NONE; kind++) {
        g_autofree char *pattern = g_strdup_printf("^(--?|/)(%s)(:|$)", switch_names[kind]);
        if (text_matches(pattern, word))
            break;
    }
    return kind;
}

bool msbuild_switch_is(const char *word)
{
    return kind_of(word) != SWITCH_NONE;
}

const char *msbuild_switch_flag(const char *word)
{
    SwitchKind kind = kind_of(word);
    return kind == SWITCH_PROPERTY ? "property" : kind == SWITCH_VERBOSITY ? "verbosity" : NULL;
}

static void add_text(GPtrArray **list, char *text)
{
    if (*list == NULL)
        *list = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(*list, text);
}

bool msbuild_switch_apply(const char *word, BuildFlags *flags, Settings *settings, GError **error)
{
    SwitchKind kind = kind_of(word);
    const char *colon = strchr(word, ':');
    if (kind == SWITCH_REFUSED)
        return fail(error, EXIT_USAGE,
                    "%.*s is not supported: it keeps MSBuild from building the tests in the usual "
                    "way. Give it to `dotnet build`, and pass lanes --no-build",
                    (int)strcspn(word, ":"), word);
    /* Each node runs one project's tests at a time. */
    if (kind == SWITCH_NODES && colon != NULL &&
        !setting_apply(setting_named("max-parallel-test-modules"), settings, colon + 1, NULL,
                       error))
        return fail_prefix(error, "%.*s: ", (int)(colon - word), word);
    flags->ends_servers |=
        kind == SWITCH_NODE_REUSE && colon != NULL && text_is_word(colon + 1, "false");
    flags->writes_files |= kind == SWITCH_WRITES_FILES;
    if (kind <= SWITCH_NODES)
        add_text(&flags->switches, g_strdup(word));
    return true;
}

static void add_property(BuildFlags *flags, const char *name, const char *value)
{
    add_text(&flags->properties, g_strconcat(name, "=", value, NULL));
}

void build_flag_apply(const char *name, const char *value, BuildFlags *flags, const char *folder)
{
    g_autofree char *path = g_canonicalize_filename(value, folder);
    bool is_on = !text_is_word(value, "false");
    if (g_str_equal(name, "output")) {
        add_property(flags, "OutputPath", path);
        add_property(flags, "_CommandLineDefinedOutputPath", "true");
    } else if (g_str_equal(name, "artifacts-path")) {
        add_property(flags, "ArtifactsPath", path);
    } else if (g_str_equal(name, "test-adapter-path")) {
        add_text(&flags->adapter_folders, g_steal_pointer(&path));
    } else if (g_str_equal(name, "interactive") && is_on) {
        add_property(flags, "NuGetInteractive", "true");
        flags->is_interactive = true;
    }
    flags->ends_servers |= is_on && g_str_equal(name, "disable-build-servers");
    flags->ignores_launch_profile |= is_on && g_str_equal(name, "no-launch-profile");
    flags->ignores_launch_arguments |= is_on && g_str_equal(name, "no-launch-profile-arguments");
}

bool build_flags_set_runtime(BuildFlags *flags, const char *runtime, const char *architecture,
                             const char *os, GError **error)
{
    if (runtime == NULL && architecture == NULL && os == NULL)
        return true;
    if (runtime != NULL && (architecture != NULL || os != NULL))
        return fail(error, EXIT_USAGE, "--runtime says what --arch and --os do; give it or them");
    const char *own = dotnet_architecture();
    g_autofree char *identifier =
        runtime != NULL ? g_strdup(runtime)
                        : g_strconcat(os != NULL ? os : "linux", "-",
                                      architecture != NULL ? architecture : own, NULL);
    const char *dash = strrchr(identifier, '-');
    if (text_matches("^(win|osx|android|ios|tvos|maccatalyst|browser|wasi|freebsd)", identifier) ||
        (dash != NULL && !text_is_word(dash + 1, own)))
        return fail(error, EXIT_USAGE, "tests for %s cannot run on this machine, which is linux-%s",
                    identifier, own);
    add_property(flags, "RuntimeIdentifier", identifier);
    add_property(flags, "_CommandLineDefinedRuntimeIdentifier", "true");
    return true;
}

void build_flags_clear(BuildFlags *flags)
{
    g_clear_pointer(&flags->properties, g_ptr_array_unref);
    g_clear_pointer(&flags->switches, g_ptr_array_unref);
    g_clear_pointer(&flags->adapter_folders, g_ptr_array_unref);
}
