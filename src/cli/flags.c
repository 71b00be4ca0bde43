#include "cli/flags.h"

#include "base/collections.h"
#include "base/text.h"
#include "cli/build_flags.h"
#include "cli/dotnet_table.h"
#include "cli/platform_flags.h"
#include "config/ci.h"
#include "model/trial.h"
#include "project/sdk.h"

#include <string.h>

/* Flags that are no variable and no key of lanes.ini. */
static const Setting own_flags[] = {
    {"property", 'p', SETTING_TEXT, 0, "NAME=VALUE", "an MSBuild property; also -p:NAME=VALUE"},
    {"environment", 'e', SETTING_TEXT, 0, "NAME=VALUE", "a variable for the tests"},
    {"config", 0, SETTING_PATH, 0, "FILE", "read this file instead of the nearest lanes.ini"},
    {"json", 0, SETTING_SWITCH, 0, NULL, "print JSON, and anything else on stderr"},
    {NULL},
};

const Setting msbuild_word = {"msbuild"}, platform_word = {"platform"};

#define OWN(field) offsetof(OwnSettings, field)

static const struct {
    const char *command;
    Setting setting;
} command_flags[] = {
    {"durations",
     {"heavy", 0, SETTING_SWITCH, OWN(heavy), NULL, "only the classes that take 80% of the time"}},
    {"durations", {"counts", 0, SETTING_SWITCH, OWN(counts), NULL, "rank by the number of tests"}},
    {"durations",
     {"runs", 0, SETTING_COUNT, OWN(runs), "N", "the mean of each test's last N runs", 1, INT_MAX}},
    {"durations",
     {"top", 0, SETTING_COUNT, OWN(top), "N|all", "rows in each table (10)", 1, INT_MAX}},
    {"durations",
     {"output", 'o', SETTING_PATH, OWN(output), "FILE", "write the file that --durations reads"}},
    {"plan",
     {"fixed-cost", 0, SETTING_DURATION, OWN(fixed_cost_usec), "TIME",
      "what a job takes beside its tests"}},
    {"plan",
     {"max-concurrent", 0, SETTING_COUNT, OWN(max_concurrent), "N", "jobs that CI runs at once", 1,
      MAX_SHARDS}},
    {"plan",
     {"max-shards", 0, SETTING_COUNT, OWN(max_shards), "N", "look at 1 to N shards (16)", 1, 256}},
    {"why",
     {"from", 0, SETTING_PATH, OWN(from), "FOLDER", "start from a failure in these results"}},
    {"why",
     {"budget", 0, SETTING_DURATION, OWN(budget_usec), "TIME", "the limit for the search (5m)"}},
    {"why",
     {"allow-outside", 0, SETTING_SWITCH, OWN(allow_outside), NULL,
      "also try it with no lane and no service"}},
    {"why",
     {"try", 0, SETTING_CHOICE, OWN(trial), TRIAL_CHOICES,
      "make this one experiment; exit 2 if the test fails"}},
    {"why",
     {"other", 0, SETTING_TEXT, OWN(other), "TEST", "its company in that experiment; may repeat"}},
    {"replay", {"lane", 0, SETTING_COUNT, OWN(lane), "N", "the lane to repeat", 1, G_MAXUINT16}},
    {"history",
     {"runs", 0, SETTING_COUNT, OWN(runs), "N", "look at the last N runs only", 1, INT_MAX}},
    {"history",
     {"top", 0, SETTING_COUNT, OWN(top), "N|all", "rows in each table (10)", 1, INT_MAX}},
    {"wait",
     {"timeout", 0, SETTING_DURATION, OWN(wait_usec), "TIME", "exit 21 after waiting this long"}},
    {"init",
     {"steps", 0, SETTING_PATH, OWN(steps), "FOLDER", "instead, write the helper Step.cs there"}},
};

static bool is_own(const Setting *setting)
{
    for (size_t i = 0; i < G_N_ELEMENTS(command_flags); i++)
        if (setting == &command_flags[i].setting)
            return true;
    return false;
}

static bool is_accepted(const Command *command, const Setting *setting)
{
    return command->flags == NULL || is_own(setting) ||
           g_strv_contains(command->flags, setting->name);
}

/* The command's own come last, and so win over a shared one of the same name. */
static GPtrArray *known_flags(const Command *command, bool with_shared)
{
    GPtrArray *known = g_ptr_array_new();
    const Setting *tables[] = {settings_table, own_flags, dotnet_flags};
    for (size_t i = 0; with_shared && i < G_N_ELEMENTS(tables); i++)
        for (const Setting *setting = tables[i]; setting->name != NULL; setting++)
            g_ptr_array_add(known, (Setting *)setting);
    for (size_t i = 0; i < G_N_ELEMENTS(command_flags); i++)
        if (strcmp(command_flags[i].command, command->name) == 0)
            g_ptr_array_add(known, (Setting *)&command_flags[i].setting);
    return known;
}

GPtrArray *flags_of(const Command *command, bool with_shared)
{
    GPtrArray *flags = known_flags(command, with_shared);
    for (size_t i = flags->len; i-- > 0;)
        if (((Setting *)flags->pdata[i])->help == NULL || !is_accepted(command, flags->pdata[i]))
            g_ptr_array_remove_index(flags, i);
    return flags;
}

static const char *nearest_flag(const Command *command, const char *bare, size_t *out_distance)
{
    g_autoptr(GPtrArray) all = known_flags(command, true);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (EACH(const Setting, setting, all))
        if (is_accepted(command, setting))
            g_ptr_array_add(names, (char *)setting->name);
    g_ptr_array_add(names, "help");
    g_ptr_array_add(names, NULL);
    return text_nearest(bare, (const char *const *)names->pdata, out_distance);
}

static bool refuse(const Command *command, const char *spelling, GError **error)
{
    if (command->flags == NULL && dotnet_flag_refusal(spelling) != NULL)
        return fail(error, EXIT_USAGE, "%s is not supported: %s", spelling,
                    dotnet_flag_refusal(spelling));
    size_t distance;
    const char *bare = spelling + strspn(spelling, "-"),
               *nearest = nearest_flag(command, bare, &distance);
    if (distance > strlen(bare) / 2)
        return fail(error, EXIT_USAGE, "unknown flag %s; `lanes %s --help` lists them%s", spelling,
                    command->name,
                    command->flags == NULL ? ". An option of a test application goes after `--`"
                                           : "");
    return fail(error, EXIT_USAGE, "unknown flag %s; did you mean --%s?", spelling, nearest);
}

/* After an empty shell variable, one of these would be taken for a value, and be shown as one. */
static bool is_surely_flag(const char *word)
{
    return g_regex_match_simple("^(--|[-/](p|property):|-[ep][:=])", word, G_REGEX_RAW, 0);
}

/* As in -j8. */
static bool is_count(const char *word)
{
    return word[1] != '-' && word[1] != '\0' && g_ascii_isdigit(word[2]);
}

static char *spelling_of(const char *word)
{
    return g_strndup(word, is_count(word) ? 2 : strcspn(word, "=:"));
}

static const Setting *setting_of(const Command *command, const char *word)
{
    g_autoptr(GPtrArray) all = known_flags(command, true);
    g_autofree char *spelling = spelling_of(word);
    const char *alias = strchr(word, ':') != NULL ? msbuild_switch_flag(word) : NULL;
    const char *name = alias != NULL ? alias : spelling + (word[1] == '-' ? 2 : 1);
    bool is_letter = alias == NULL && strlen(spelling) == 2;
    const Setting *found = NULL;
    for (EACH(const Setting, setting, alias != NULL || word[0] == '-' ? all : NULL))
        if (is_letter ? name[0] == setting->letter && name[0] != '\0'
                      : strcmp(name, setting->name) == 0)
            found = setting;
    return found;
}

/* Under its runner for the platform, `dotnet test` gives every option that it does not know to the
 * test application. One that is nearly a flag of lanes is a slip. */
static bool is_for_platform(const Command *command, const char *word)
{
    g_autofree char *spelling = spelling_of(word), *here = g_get_current_dir();
    size_t distance;
    nearest_flag(command, spelling + strspn(spelling, "-"), &distance);
    return platform_option_is_known(spelling) ||
           (g_str_has_prefix(word, "--") && distance > 2 && dotnet_flag_refusal(spelling) == NULL &&
            sdk_runner_is_mtp(here));
}

/* Takes the words at **arguments if they are not for lanes, and leaves that at the last of them. */
static bool pass_on(const Command *command, char ***arguments, GArray *flags)
{
    const char *word = **arguments;
    if (command->flags != NULL || (word[0] != '-' && word[0] != '/') ||
        (setting_of(command, word) != NULL && !g_str_has_prefix(word, "-t:")))
        return false;
    if (msbuild_switch_is(word)) {
        g_array_append_val(flags, ((Flag){&msbuild_word, word}));
        return true;
    }
    if (!is_for_platform(command, word))
        return false;
    size_t count =
        strpbrk(word, "=:") != NULL ? 0 : platform_option_count_values(word, *arguments + 1);
    for (size_t i = 0; i <= count; i++)
        g_array_append_val(flags, ((Flag){&platform_word, (*arguments)[i]}));
    *arguments += count;
    return true;
}

/* Reads the flag at **arguments, and leaves that at its last word. */
static bool read_flag(const Command *command, char ***arguments, Flag *flag, GError **error)
{
    const char *word = **arguments;
    g_autofree char *spelling = spelling_of(word);
    size_t length = strlen(spelling);
    flag->setting = setting_of(command, word);
    if (flag->setting == NULL) {
        refuse(command, spelling, error);
        return false;
    }
    const char *next = (*arguments)[1];
    bool number_follows =
        next != NULL && next[0] != '\0' && next[strspn(next, G_CSET_DIGITS)] == '\0';
    if (word[length] != '\0')
        flag->value = word + length + !is_count(word);
    else if (flag->setting->kind == SETTING_SWITCH || flag->setting->kind == SETTING_MODE ||
             (flag->setting->kind == SETTING_SEED && !number_follows))
        flag->value = "true";
    else if (next == NULL || is_surely_flag(next))
        return fail(error, EXIT_USAGE, "%s needs a value: %s", spelling, flag->setting->value);
    else
        flag->value = *++*arguments;
    return true;
}

static bool check_accepted(const Command *command, const Setting *setting, GError **error)
{
    if (is_accepted(command, setting))
        return true;
    g_autoptr(GPtrArray) accepted = flags_of(command, true);
    g_autoptr(GString) list = g_string_new(accepted->len == 0 ? "no flag" : NULL);
    for (EACH(const Setting, each, accepted))
        g_string_append_printf(list, "%s--%s", list->len > 0 ? ", " : "", each->name);
    return fail(error, EXIT_USAGE, "--%s is not for this command, which takes %s", setting->name,
                list->str);
}

GArray *flags_parse(char ***arguments, const Command *command, GError **error)
{
    g_autoptr(GArray) flags = g_array_new(false, false, sizeof(Flag));
    for (; **arguments != NULL && strcmp(**arguments, "--") != 0; ++*arguments) {
        if (pass_on(command, arguments, flags))
            continue;
        Flag flag = {NULL, **arguments};
        bool is_flag = flag.value[0] == '-' ||
                       (flag.value[0] == '/' && setting_of(command, flag.value) != NULL);
        if (is_flag && (!read_flag(command, arguments, &flag, error) ||
                        !check_accepted(command, flag.setting, error)))
            return NULL;
        flag.is_own = is_own(flag.setting);
        if (is_flag && g_strv_contains(WORDS("project", "solution"), flag.setting->name))
            flag.setting = NULL;
        g_array_append_val(flags, flag);
    }
    *arguments += **arguments != NULL;
    return g_steal_pointer(&flags);
}
