#include "config/settings.h"

#include "base/secrets.h"
#include "base/text.h"

#include <stddef.h>
#include <string.h>

#define AT(field) offsetof(Settings, field)
#define DEFAULT_TIMEOUT_USEC (INT64_C(10) * 60 * G_USEC_PER_SEC)
#define DEFAULT_WORKER_TIMEOUT_USEC (INT64_C(20) * G_USEC_PER_SEC)
#define DEFAULT_AFFECTED_EXPIRY_USEC (7 * G_TIME_SPAN_DAY)
#define MAX_DURATION_USEC (366.0 * 24 * 3600 * G_USEC_PER_SEC)

const Setting settings_table[] = {
    {"jobs", 'j', SETTING_COUNT, AT(jobs), "N|auto",
     "lanes to run at once (auto: by CPU and memory)", 1, MAX_JOBS},
    {"memory", 0, SETTING_SIZE, AT(memory_bytes), "SIZE|auto",
     "what all lanes may hold (auto: 80% of what is free)"},
    {"filter", 0, SETTING_TEXT, AT(filter), "EXPRESSION", "select tests, as dotnet test does"},
    {"treenode-filter", 0, SETTING_TEXT, AT(tree_filter), "PATH", "select tests, as TUnit does"},
    {"failed", 0, SETTING_SWITCH, AT(failed), NULL,
     "only what has failed or not run, until it passes"},
    {"affected", 0, SETTING_MODE, AT(affected), "[=verify]",
     "leave out what passed before with the same inputs"},
    {"affected-expiry", 0, SETTING_DURATION, AT(affected_expiry_usec), "TIME",
     "run an unaffected test again after this long (168h)"},
    {"always-run", 0, SETTING_TEXT, AT(always_run), "EXPRESSION",
     "tests that --affected never leaves out"},
    {"volatile-variables", 0, SETTING_TEXT, AT(volatile_variables), "NAMES",
     "variables whose changes affect no test"},
    {"allow-unmatched", 0, SETTING_SWITCH, AT(allow_unmatched), NULL,
     "go on when part of a filter selects nothing"},
    {"minimum-expected-tests", 0, SETTING_COUNT, AT(minimum_expected_tests), "N",
     "exit 9 when fewer tests ran", 0, INT_MAX},
    {"split", 0, SETTING_CHOICE, AT(split), "collection|class|test|assembly",
     "what stays together in one lane"},
    {"threads", 0, SETTING_COUNT, AT(threads), "N|auto", "tests to run at once inside a lane", 1,
     MAX_JOBS},
    {"serial", 0, SETTING_CHOICE, AT(serial), "lane|run",
     "how far a \"not in parallel\" marker holds"},
    {"hosts", 0, SETTING_CHOICE, AT(hosts), "auto|reuse|fresh",
     "whether a test process serves more than one batch"},
    {"isolation", 0, SETTING_CHOICE, AT(isolation), "auto|require|off",
     "whether lanes get their own namespaces"},
    {"network", 0, SETTING_CHOICE, AT(network), NETWORK_CHOICES,
     "what a lane reaches beyond its own loopback"},
    {"timeout", 0, SETTING_DURATION, AT(timeout_usec), "TIME", "the limit for one test (10m)"},
    {"run-timeout", 0, SETTING_DURATION, AT(run_timeout_usec), "TIME",
     "end the run, with its reports, after this long"},
    {"wait-timeout", 0, SETTING_DURATION, AT(wait_timeout_usec), "TIME",
     "exit 4 when units wait and no test ends for this long"},
    {"fail-fast", 0, SETTING_SWITCH, AT(fail_fast), NULL, "stop at the first failure"},
    {"max-fail", 0, SETTING_COUNT, AT(max_fail), "N|none", "stop after N failures", 1, INT_MAX},
    {"repeat", 0, SETTING_COUNT, AT(repeat), "N", "run the tests N times, each in new lanes", 1,
     1000000},
    {"until-fail", 0, SETTING_SWITCH, AT(until_fail), NULL,
     "run them again until a round has a failure"},
    {"shuffle", 0, SETTING_SEED, AT(shuffle), "[=SEED]",
     "deal the units to the lanes in a random order"},
    {"recheck", 0, SETTING_SWITCH, AT(recheck), NULL,
     "run each failure once more, alone, and label it"},
    {"flaky", 0, SETTING_CHOICE, AT(flaky), "fail|pass",
     "what a test that both failed and passed counts as"},
    {"shard", 0, SETTING_TEXT, AT(shard), "I/N|auto",
     "run one of N parts, from 1; auto reads CI's variables"},
    {"durations", 0, SETTING_PATH, AT(durations), "FILE",
     "times to balance by: a durations file or a report"},
    {"queue", 0, SETTING_TEXT, AT(queue), "URL",
     "share the tests with other workers through Redis"},
    {"run-key", 0, SETTING_TEXT, AT(run_key), "KEY",
     "names the run that jobs share (from CI's variables)"},
    {"worker-timeout", 0, SETTING_DURATION, AT(worker_timeout_usec), "TIME",
     "reclaim the units of a worker that is silent this long (20s)"},
    {"lock", 0, SETTING_CHOICE, AT(lock), "worktree|repository", "who shares the build lock"},
    {"lock-timeout", 0, SETTING_DURATION, AT(lock_timeout_usec), "TIME",
     "exit 4 after waiting this long for the build lock"},
    {"no-lock", 0, SETTING_SWITCH, AT(no_lock), NULL, "do not take the build lock"},
    {"configuration", 'c', SETTING_TEXT, AT(configuration), "NAME", "the build configuration"},
    {"framework", 'f', SETTING_TEXT, AT(framework), "TFM", "only this target framework"},
    {"no-build", 0, SETTING_SWITCH, AT(no_build), NULL, "test what is already built"},
    {"no-restore", 0, SETTING_SWITCH, AT(no_restore), NULL, "build without restoring packages"},
    {"settings", 's', SETTING_PATH, AT(runsettings), "FILE", "a runsettings file"},
    {"results-directory", 0, SETTING_PATH, AT(results_folder), "FOLDER",
     "where the reports go (TestResults)"},
    {"collect", 0, SETTING_TEXT, AT(collect), "COLLECTOR",
     "\"XPlat Code Coverage\" or \"Code Coverage\""},
    {"coverlet", 0, SETTING_SWITCH, AT(coverlet), NULL, "collect coverage by coverlet.MTP"},
    {"coverage", 0, SETTING_SWITCH, AT(coverage), NULL,
     "collect coverage by Microsoft's extension of MTP"},
    {"max-parallel-test-modules", 0, SETTING_COUNT, AT(max_suites), "N|none",
     "suites to run at once", 1, INT_MAX},
    {"debug", 0, SETTING_SWITCH, AT(debug), NULL, "run one host, which waits for a debugger"},
    {"live-output", 0, SETTING_SWITCH, AT(live_output), NULL, "show what tests print, as it comes"},
    {"verbose", 0, SETTING_SWITCH, AT(verbose), NULL, "show the build's output and every test"},
    {NULL},
};

void settings_init(Settings *settings)
{
    *settings = (Settings){.timeout_usec = TIMEOUT_AUTO,
                           .wait_timeout_usec = TIMEOUT_AUTO,
                           .affected_expiry_usec = DEFAULT_AFFECTED_EXPIRY_USEC,
                           .worker_timeout_usec = DEFAULT_WORKER_TIMEOUT_USEC};
}

int64_t settings_timeout(const Settings *settings, int64_t suite_usec)
{
    if (settings->timeout_usec != TIMEOUT_AUTO)
        return settings->timeout_usec;
    return suite_usec > 0 ? suite_usec : DEFAULT_TIMEOUT_USEC;
}

void settings_clear(Settings *settings)
{
    for (const Setting *setting = settings_table; setting->name != NULL; setting++)
        if (setting->kind == SETTING_TEXT || setting->kind == SETTING_PATH)
            g_clear_pointer((char **)((char *)settings + setting->offset), g_free);
}

const Setting *setting_named(const char *name)
{
    for (const Setting *setting = settings_table; setting->name != NULL; setting++)
        if (strcmp(setting->name, name) == 0)
            return setting;
    return NULL;
}

/* The place of `word` among alternatives joined by '|', or -1. */
static int index_among(const char *word, const char *alternatives)
{
    g_auto(GStrv) choices = g_strsplit(alternatives, "|", -1);
    for (int i = 0; choices[i] != NULL; i++)
        if (g_ascii_strcasecmp(choices[i], word) == 0)
            return i;
    return -1;
}

static bool refuse(GError **error, const char *value, const char *expected, ...)
    G_GNUC_PRINTF(3, 4);

/* What stands in the wrong place may be a URL or a variable. */
static bool refuse(GError **error, const char *value, const char *expected, ...)
{
    va_list arguments;
    va_start(arguments, expected);
    g_autofree char *text = g_strdup_vprintf(expected, arguments), *shown = secrets_mask(value);
    va_end(arguments);
    return fail(error, EXIT_USAGE, "expected %s got \"%s\"", text, shown);
}

static bool parse_switch(const char *value, bool *out, GError **error)
{
    int index = index_among(value, "false|true|no|yes|off|on|0|1");
    if (index < 0)
        return refuse(error, value, "true or false,");
    *out = index % 2 == 1;
    return true;
}

static bool parse_count(const Setting *setting, const char *value, int *out, GError **error)
{
    gint64 count = 0;
    const char *word = strchr(setting->value, '|');
    if (index_among(value, setting->value) != 1 &&
        !g_ascii_string_to_signed(value, 10, setting->least, setting->most, &count, NULL))
        return refuse(error, value, "a whole number from %d to %d%s%s,", setting->least,
                      setting->most, word != NULL ? " or " : "", word != NULL ? word + 1 : "");
    *out = (int)count;
    return true;
}

static bool parse_seed(const char *value, int *out, GError **error)
{
    int index = index_among(value, "false|true|no|yes|off|on");
    gint64 seed = index % 2 == 1 ? g_random_int_range(1, 100000) : 0;
    if (index < 0 && !g_ascii_string_to_signed(value, 10, 1, MAX_SEED, &seed, NULL))
        return refuse(error, value, "a seed from 1 to %d, true or false;", MAX_SEED);
    *out = (int)seed;
    return true;
}

static bool parse_mode(const Setting *setting, const char *value, int *out, GError **error)
{
    g_autofree char *word =
        g_strndup(setting->value + strlen("[="), strlen(setting->value) - strlen("[=]"));
    bool is_on = false, is_word = text_is_word(value, word);
    if (!is_word && !parse_switch(value, &is_on, NULL))
        return refuse(error, value, "true, false or %s;", word);
    *out = is_word ? 2 : is_on;
    return true;
}

static bool parse_choice(const Setting *setting, const char *value, int *out, GError **error)
{
    int index = index_among(value, setting->value);
    if (index < 0)
        return refuse(error, value, "one of %s,", setting->value);
    *out = index;
    return true;
}

/* 0 for a word that is no unit. The long spellings are those of --blame-hang-timeout. */
static double unit_usec(const char *word)
{
    static const struct {
        const char *spellings;
        double usec;
    } units[] = {{"ms|mil|millisecond|milliseconds", 1e3},
                 {"s|sec|second|seconds", 1e6},
                 {"m|min|minute|minutes", 60e6},
                 {"h|hour|hours", 3600e6}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (index_among(word, units[i].spellings) >= 0)
            return units[i].usec;
    return 0;
}

bool duration_parse(const char *text, int64_t *out_usec, GError **error)
{
    double total = 0;
    const char *at = index_among(text, "none|0") >= 0 ? "" : text;
    bool valid = text[0] != '\0';
    while (valid && *at != '\0') {
        g_autofree char *digits = g_strndup(at, strspn(at, G_CSET_DIGITS "."));
        at += strlen(digits);
        at += strspn(at, " ");
        g_autofree char *word = g_strndup(at, strspn(at, G_CSET_a_2_z G_CSET_A_2_Z));
        at += strlen(word);
        at += strspn(at, " ");
        char *end;
        double amount = g_ascii_strtod(digits, &end);
        valid = end != digits && *end == '\0' && unit_usec(word) > 0;
        total += valid ? amount * unit_usec(word) : 0;
    }
    if (!valid || total > MAX_DURATION_USEC)
        return refuse(
            error, text,
            "a time with its unit, such as 500ms, 90s or 1h30m (a year at most), or none;");
    *out_usec = total > 0 ? MAX((int64_t)(total + 0.5), 1) : 0;
    return true;
}

static bool parse_size(const char *value, int64_t *out_bytes, GError **error)
{
    char *unit;
    double amount = g_ascii_strtod(value, &unit);
    int index = index_among(unit + strspn(unit, " "), "M|MB|MiB|G|GB|GiB|T|TB|TiB");
    double bytes = amount * (double)(INT64_C(1) << (20 + 10 * (MAX(index, 0) / 3)));
    bool is_auto = index_among(value, "auto") == 0;
    if (!is_auto && !(index >= 0 && g_ascii_isdigit(value[0]) && bytes >= 1 << 20 && bytes < 1e18))
        return refuse(error, value, "a size with its unit, such as 512M or 4G, or auto;");
    *out_bytes = is_auto ? 0 : (int64_t)bytes;
    return true;
}

bool setting_apply(const Setting *setting, void *settings, const char *value, const char *folder,
                   GError **error)
{
    void *place = (char *)settings + setting->offset;
    switch (setting->kind) {
    case SETTING_SWITCH:
        return parse_switch(value, place, error);
    case SETTING_SEED:
        return parse_seed(value, place, error);
    case SETTING_MODE:
        return parse_mode(setting, value, place, error);
    case SETTING_COUNT:
        return parse_count(setting, value, place, error);
    case SETTING_CHOICE:
        return parse_choice(setting, value, place, error);
    case SETTING_DURATION:
        return duration_parse(value, place, error);
    case SETTING_SIZE:
        return parse_size(value, place, error);
    case SETTING_TEXT:
    case SETTING_PATH:
        break;
    }
    char **text = place;
    g_clear_pointer(text, g_free);
    if (setting->kind == SETTING_PATH && g_str_has_prefix(value, "~/"))
        *text = g_build_filename(g_get_home_dir(), value + 1, NULL);
    else if (value[0] != '\0')
        *text = setting->kind == SETTING_PATH ? g_canonicalize_filename(value, folder)
                                              : g_strdup(value);
    return true;
}

bool settings_apply_variables(Settings *settings, char **variables, const char *folder,
                              GError **error)
{
    for (const Setting *setting = settings_table; setting->name != NULL; setting++) {
        g_autofree char *upper = g_strdelimit(g_ascii_strup(setting->name, -1), "-", '_');
        g_autofree char *name = g_strconcat("LANES_", upper, NULL);
        const char *value = g_environ_getenv(variables, name);
        if (!text_is_empty(value) && !setting_apply(setting, settings, value, folder, error))
            return fail_prefix(error, "%s: ", name);
    }
    return true;
}
