#include "cli/help.h"

#include "cli/flags.h"

enum {
    COLUMN = 34
};

static void describe_flag(GString *out, const Setting *setting)
{
    char letter[] = {'-', setting->letter, ',', '\0'};
    g_autofree char *usage = g_strchomp(g_strdup_printf(
        "  %3s --%s%s%s", setting->letter != 0 ? letter : "", setting->name,
        setting->kind == SETTING_MODE ? "" : " ", setting->value != NULL ? setting->value : ""));
    bool fits = strlen(usage) + 1 < COLUMN;
    g_string_append_printf(out, "%s%s%*s%s\n", usage, fits ? "" : "\n",
                           COLUMN - (fits ? (int)strlen(usage) : 0), "", setting->help);
}

static void describe_command(GString *out, const Command *command)
{
    g_string_append_printf(out, "lanes %s %s\n\n%c%s.\n", command->name, command->usage,
                           g_ascii_toupper(command->summary[0]), command->summary + 1);
    if (strstr(command->usage, "TARGET") != NULL)
        g_string_append(out,
                        "A TARGET is a solution, project, folder, dll or suite of lanes.ini. The "
                        "default is\nlanes.ini's suites, or else what is in this folder.\n");
    bool refers_to_run = command->flags == NULL && command->run != command_run;
    if (command->run == command_run)
        g_string_append(
            out, "It also takes the other flags of `dotnet test`, and MSBuild's switches.\n");
    if (refers_to_run)
        g_string_append(out, "It also takes the flags of `lanes run`.\n");
    g_autoptr(GPtrArray) flags = flags_of(command, !refers_to_run);
    g_string_append(out, flags->len > 0 ? "\nFlags:\n" : "");
    for (size_t i = 0; i < flags->len; i++)

        describe_flag(out, flags->pdata[i]);
    g_string_append_printf(out, "\nExample:\n  %s\n", command->example);
}

static void list_commands(GString *out)
{
    g_string_append(out,
                    "lanes runs a .NET test suite in parallel, each worker in a private lane.\n\n");
    for (const Command *command = commands; command->name != NULL; command++) {
        g_autofree char *usage = g_strconcat(command->name, " ", command->usage, NULL);
        g_string_append_printf(out, "  lanes %-39s%s\n", usage, command->summary);
    }
    g_string_append(out, "\n`lanes COMMAND --help` gives a command's flags and an example.\n");
}

bool help_print(const Command *command, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (command != NULL)
        describe_command(text, command);
    else
        list_commands(text);
    return print_data(text, error);
}
