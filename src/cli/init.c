/* lanes init */
#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/config_file.h"
#include "cli/init_sharing.h"
#include "cli/options.h"
#include "config/sharing_advice.h"
#include "project/references.h"
#include "services/preset.h"

#include <errno.h>
#include <fcntl.h>

extern const char Step_cs[];

#define CONTAINERS "^(Testcontainers|Aspire\\.Hosting)"

static const char opening[] =
    "# Settings of lanes. A line that starts with # is a comment, or a setting that is off.\n"
    "# `lanes run` tests the solution or the project in this folder.\n"
    "\n"
    "[run]\n"
    "# Most flags of `lanes run --help` can be keys here.\n"
    "jobs = auto\n"
    "# timeout = 2m\n";

typedef struct {
    const char *packages; /* a pattern */
    const char *why;      /* ends the sentence that names the package */
    const char *section;
    Preset preset; /* the section is on where this can run; with PRESET_NONE it is always off */
} Hint;

/* The first belongs to [run]. */
static const Hint hints[] = {
    {"^coverlet\\.(collector|MTP)$|\\.Extensions\\.CodeCoverage$",
     "so every run could write coverage.cobertura.xml.", "collect = XPlat Code Coverage\n",
     PRESET_NONE},
    {"^Npgsql|\\.Npgsql$|^Marten$",
     "so each lane gets an empty PostgreSQL on localhost:5432.\n"
     "# Tests also find it in ConnectionStrings__db; rename the section to suit yours.\n"
     "# Give the names that your connection string has, and what makes the tables.",
     "[service db]\nuse = postgres\n# user = postgres\n# database = app\n"
     "# prepare = psql -v ON_ERROR_STOP=1 -f schema.sql\n",
     PRESET_POSTGRES},
    {"Redis", "so each lane gets an empty Redis on localhost:6379.",
     "[service cache]\nuse = redis\n", PRESET_REDIS},
    {"^(Avalonia\\.(Desktop|X11)|GtkSharp|GirCore\\.Gtk|Eto\\.Platform\\.Gtk|Photino)",
     "so each lane gets an X display.", "[service screen]\nuse = display\n", PRESET_DISPLAY},
    {"^(Selenium|Microsoft\\.Playwright|PuppeteerSharp)",
     "and a browser that is not headless needs a display in each lane.",
     "[service browser-screen]\nuse = display\n", PRESET_NONE},
    {"^MongoDB\\.Driver|^Oracle\\.|^RabbitMQ|^Confluent\\.Kafka",
     "and the tests that use that server run in one host.\n"
     "# This says that they can use it at the same time.",
     "[shared server]\nserver = localhost:PORT\n", PRESET_NONE},
};

static const struct {
    const char *packages, *name;
    DatabaseKind kind;
    int port;
} database_hints[] = {
    {"SqlClient$|\\.SqlServer$", "sqlserver", DATABASE_SQL_SERVER, 1433},
    {"MySql|MariaDb", "mysql", DATABASE_MYSQL, 3306},
};

static const Reference *first_match(const GArray *references, const char *pattern)
{
    for (EACH_AT(const Reference, reference, references))
        if (g_regex_match_simple(pattern, reference->package, G_REGEX_CASELESS, 0))
            return reference;
    return NULL;
}

/* Why a preset's section is left off, or NULL. */
static char *obstacle_to(Preset preset, const GArray *references)
{
    if (preset != PRESET_DISPLAY && first_match(references, CONTAINERS) != NULL)
        return g_strdup("Testcontainers or Aspire may start that server already");
    g_autoptr(GError) error = NULL;
    return preset_check_defaults(preset, &error) ? NULL : g_strdup(error->message);
}

static void add_hint(GString *file, GString *told, const Hint *hint, const GArray *references)
{
    const Reference *reference = first_match(references, hint->packages);
    if (reference == NULL)
        return;
    g_autofree char *fact = g_strconcat(reference->file, " references ", reference->package, NULL);
    g_autofree char *shown = text_printable(fact, TEXT_LINE);
    g_string_append_printf(file, "\n# %s,\n# %s\n", shown, hint->why);
    g_autofree char *obstacle =
        hint->preset != PRESET_NONE ? obstacle_to(hint->preset, references) : NULL;
    bool is_on = hint->preset != PRESET_NONE && obstacle == NULL;
    if (obstacle != NULL)
        g_string_append_printf(file, "# It is off: %s\n", g_strdelimit(obstacle, "\n", ' '));
    init_add_section(file, told, hint->section, is_on, shown);
}

/* They are off, since only the user knows the server and the login. */
static void add_database_hints(GString *file, GString *told, const GArray *references)
{
    for (size_t i = 0; i < G_N_ELEMENTS(database_hints); i++) {
        g_autofree char *section = sharing_advice_database(
            database_hints[i].kind, database_hints[i].name, "localhost", database_hints[i].port);
        Hint hint = {database_hints[i].packages,
                     "and the tests that use that server run in one host.\n"
                     "# This gives each lane a database of its own there. Check the address and "
                     "the login.",
                     section, PRESET_NONE};
        add_hint(file, told, &hint, references);
    }
}

static bool write_new(const char *path, const char *text, GError **error)
{
    g_autofree char *shown = path_for_display(path);
    autofd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0 && errno == EEXIST)
        return fail(error, EXIT_USAGE, "%s exists already; move it away to get a new one", shown);
    return (fd >= 0 && fd_write_all(fd, text, strlen(text))) ||
           fail_errno(error, EXIT_SETUP, "cannot write %s", shown);
}

static bool write_config(GString *told, GError **error)
{
    g_autofree char *folder = path_resolve(".");
    g_autofree char *path = g_build_filename(folder, "lanes.ini", NULL);
    g_autoptr(GArray) references = references_find(folder);
    g_autoptr(GString) file = g_string_new(opening);
    g_autoptr(GString) hinted = g_string_new(NULL);
    g_autoptr(GString) shared = g_string_new(NULL);
    unsigned presets = init_add_sharing(shared, hinted, folder);
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        if (hints[i].preset == PRESET_NONE || (presets & 1U << hints[i].preset) == 0)
            add_hint(file, hinted, &hints[i], references);
    add_database_hints(file, hinted, references);
    g_string_append(file, shared->str);
    if (references->len == 0)
        g_string_append(file,
                        "\n# No .NET project is below this folder. Any command can be a test:\n"
                        "# [suite scripts]\n# list = find tests -name \"*.sh\"\n"
                        "# command = sh {}\n");
    g_string_append_printf(told, "Wrote lanes.ini%s%s",
                           references->len == 0 && hinted->len == 0
                               ? ", but found no .NET project below this folder.\n"
                           : hinted->len == 0 ? ". No project's packages call for a service.\n"
                                              : ". Look it over before the next run:\n",
                           hinted->str);
    g_autofree char *above = config_find_nearest();
    if (above != NULL) {
        text_append_printable(g_string_append(told, "In this folder and below, "), above,
                              TEXT_LINE);
        g_string_append(told, " no longer applies.\n");
    }
    return write_new(path, file->str, error);
}

static bool write_helper(const char *folder, GString *told, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "Step.cs", NULL);
    g_autofree char *shown = path_for_display(path);
    text_append_printable(g_string_append(told, "Wrote "), shown, TEXT_LINE);
    g_string_append(told, ". In a test: using (Step.Begin(\"log in\")) { ... }\n");
    return folder_make(folder, error) && write_new(path, Step_cs, error);
}

int command_init(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (!options_parse(&options, arguments, "init", error))
        return EXIT_USAGE;
    if (options.targets[0] != NULL)
        return fail(error, EXIT_USAGE,
                    "`lanes init` takes no target; run it in the folder of your solution");
    g_autoptr(GString) told = g_string_new(NULL);
    bool is_written = options.own.steps != NULL ? write_helper(options.own.steps, told, error)
                                                : write_config(told, error);
    return is_written && print_data(told, error) ? EXIT_PASSED : EXIT_SETUP;
}
