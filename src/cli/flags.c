#include "cli/flags.h"

#include "base/text.h"
#include "config/ci.h"
#include "model/trial.h"

#include <string.h>

/* Flags that are no variable and no key of lanes.ini. */
static const Setting own_flags[] = {
    {"property", 'p', SETTING_TEXT, 0, "NAME=VALUE", "an MSBuild property; also -p:NAME=VALUE"},
    {"environment", 'e', SETTING_TEXT, 0, "NAME=VALUE", "a variable for the tests"},
    {"config", 0, SETTING_PATH, 0, "FILE", "read this file instead of the nearest lanes.ini"},
    {"json", 0, SETTING_SWITCH, 0, NULL, "print JSON (commands that print data)"},
    {"nologo", 0, SETTING_SWITCH, 0, NULL, "accepted for dotnet test's sake; lanes prints none"},
    {NULL},
};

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
};

/* The flags of `dotnet test` that lanes cannot honour, and what to do instead. */
static const struct {
    const char *spellings, *instead;
} refused[] = {
    {"--collect --coverage", "lanes runs no data collector"},
    {"--logger -l --report-trx", "every run writes results.trx and junit.xml"},
    {"--blame --blame-crash --blame-crash-dump-type --blame-crash-collect-always",
     "lanes always names the test that crashed its host"},
    {"--blame-hang --blame-hang-timeout --blame-hang-dump-type", "use --timeout"},
    {"--list-tests -t", "use `lanes list`"},
    {"--verbosity -v", "use --verbose"},
    {"--output -o --artifacts-path --runtime -r --arch -a --os",
     "run `dotnet build` with it, then give lanes the built dll"},
    {"--test-adapter-path", "reference the adapter's package from the test project"},
    {"--diag -d", "each host's output is kept in lane-N/console.log in the results"},
    {"--project --solution --test-modules", "give the path alone, with no flag before it"},
    {"--interactive", "run `dotnet restore --interactive` first"},
    {"--disable-build-servers", "lanes never starts one"},
};

static bool is_own(const Setting *setting)
{
    for (size_t i = 0; i < G_N_ELEMENTS(command_flags); i++)
        if (setting == &command_flags[i].setting)
            return true;
    return false;
}

static void add_command_flags(GPtrArray *flags, const char *command)
{
    for (size_t i = 0; i < G_N_ELEMENTS(command_flags); i++)
        if (g_strcmp0(command_flags[i].command, command) == 0)
            g_ptr_array_add(flags, (Setting *)&command_flags[i].setting);
}

static GPtrArray *all_flags(void)
{
    GPtrArray *all = g_ptr_array_new();
    const Setting *tables[] = {settings_table, own_flags};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Setting *setting = tables[i]; setting->name != NULL; setting++)
            g_ptr_array_add(all, (Setting *)setting);
    return all;
}

static bool refuse(const char *spelling, const GPtrArray *all, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_auto(GStrv) spellings = g_strsplit(refused[i].spellings, " ", -1);
        if (g_strv_contains((const char *const *)spellings, spelling))
            return fail(error, EXIT_USAGE, "%s is not supported: %s", spelling, refused[i].instead);
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < all->len; i++)
        g_ptr_array_add(names, (char *)((Setting *)all->pdata[i])->name);
    g_ptr_array_add(names, NULL);
    size_t distance;
    const char *bare = spelling + strspn(spelling, "-");
    const char *nearest = text_nearest(bare, (const char *const *)names->pdata, &distance);
    if (distance > strlen(bare) / 2)
        return fail(error, EXIT_USAGE, "unknown flag %s; `lanes --help` lists them", spelling);
    return fail(error, EXIT_USAGE, "unknown flag %s; did you mean --%s?", spelling, nearest);
}

/* Reads the flag at **arguments, and leaves that at its last word. */
static bool read_flag(const GPtrArray *all, char ***arguments, Flag *flag, GError **error)
{
    const char *word = **arguments;
    bool is_count = word[1] != '-' && word[1] != '\0' && g_ascii_isdigit(word[2]);
    size_t length = is_count ? 2 : strcspn(word, "=:");
    g_autofree char *spelling = g_strndup(word, length);
    const char *name = spelling + (word[1] == '-' ? 2 : 1);
    for (size_t i = 0; i < all->len; i++) {
        const Setting *setting = all->pdata[i];
        if (length == 2 ? name[0] == setting->letter && name[0] != '\0'
                        : strcmp(name, setting->name) == 0)
            flag->setting = setting;
    }
    if (flag->setting == NULL)
        return refuse(spelling, all, error);
    const char *next = (*arguments)[1];
    bool number_follows =
        next != NULL && next[0] != '\0' && next[strspn(next, G_CSET_DIGITS)] == '\0';
    if (word[length] != '\0')
        flag->value = word + length + !is_count;
    else if (flag->setting->kind == SETTING_SWITCH ||
             (flag->setting->kind == SETTING_SEED && !number_follows))
        flag->value = "true";
    else if (next == NULL || g_str_has_prefix(next, "--"))
        return fail(error, EXIT_USAGE, "%s needs a value: %s", spelling, flag->setting->value);
    else
        flag->value = *++*arguments;
    return true;
}

static bool check_accepted(const Setting *setting, const char *const *accepted, GError **error)
{
    if (accepted == NULL || g_strv_contains(accepted, setting->name))
        return true;
    g_autofree char *list = g_strjoinv(", --", (char **)accepted);
    return fail(error, EXIT_USAGE, "--%s is not for this command, which takes %s%s", setting->name,
                accepted[0] != NULL ? "--" : "no flag", list);
}

GArray *flags_parse(char ***arguments, const char *command, const char *const *accepted,
                    GError **error)
{
    g_autoptr(GPtrArray) all = all_flags();
    add_command_flags(all, command);
    g_autoptr(GArray) flags = g_array_new(false, false, sizeof(Flag));
    for (; **arguments != NULL && strcmp(**arguments, "--") != 0; ++*arguments) {
        Flag flag = {NULL, **arguments};
        bool is_flag = flag.value[0] == '-' || g_str_has_prefix(flag.value, "/p:") ||
                       g_str_has_prefix(flag.value, "/property:");
        if (is_flag && !read_flag(all, arguments, &flag, error))
            return NULL;
        if (flag.setting != NULL && !check_accepted(flag.setting, accepted, error))
            return NULL;
        flag.is_own = is_own(flag.setting);
        g_array_append_val(flags, flag);
    }
    *arguments += **arguments != NULL;
    return g_steal_pointer(&flags);
}

static void describe(GString *out, const GPtrArray *all)
{
    enum {
        COLUMN = 34
    };
    for (size_t i = 0; i < all->len; i++) {
        const Setting *setting = all->pdata[i];
        char letter[] = {'-', setting->letter, ',', '\0'};
        g_autofree char *usage =
            g_strdup_printf("  %3s --%s %s", setting->letter != 0 ? letter : "", setting->name,
                            setting->value != NULL ? setting->value : "");
        bool fits = strlen(usage) < COLUMN;
        g_string_append_printf(out, "%s%s%*s%s\n", usage, fits ? "" : "\n",
                               COLUMN - (fits ? (int)strlen(usage) : 0), "", setting->help);
    }
}

void flags_describe(GString *out, const char *command)
{
    g_autoptr(GPtrArray) flags = command == NULL ? all_flags() : g_ptr_array_new();
    add_command_flags(flags, command);
    if (command != NULL && flags->len > 0)
        g_string_append_printf(out, "\nlanes %s\n", command);
    describe(out, flags);
}
