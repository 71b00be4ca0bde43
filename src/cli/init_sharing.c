#include "cli/init_sharing.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "config/sharing_advice.h"
#include "history/history.h"
#include "project/workspace.h"
#include "services/preset.h"

#include <string.h>

typedef struct {
    GString *file, *told;
    const char *folder;
    GHashTable *things, *names;
    unsigned presets;
} Sections;

void init_add_section(GString *file, GString *told, const char *section, bool is_on,
                      const char *reason)
{
    g_auto(GStrv) lines = g_strsplit(section, "\n", -1);
    for (char **line = lines; **line != '\0'; line++)
        g_string_append_printf(file, "%s%s\n", is_on || **line == '#' ? "" : "# ", *line);
    g_string_append_printf(told, "  %-4s%s, as %s\n", is_on ? "on" : "off", lines[0], reason);
}

static void add_thing(const Event *event, void *data)
{
    Sections *sections = data;
    const SharingFound *found = &event->sharing_found;
    if (!g_hash_table_add(sections->things, g_strdup(found->name)))
        return;
    g_auto(SharingAdvice) advice = sharing_advice_make(found, sections->folder, sections->names);
    if (advice.shared == NULL)
        return;
    g_autofree char *name = path_for_display(found->name);
    g_autofree char *fact = g_strdup_printf("the tests of %s share %s", found->suite, name);
    g_autofree char *reason = text_printable(fact, TEXT_LINE);
    g_string_append_printf(sections->file, "\n# An earlier run was held to one host, as %s.\n",
                           reason);
    if (advice.own != NULL) {
        g_autoptr(GError) error = NULL;
        bool is_second_display =
            advice.preset == PRESET_DISPLAY && (sections->presets & 1U << PRESET_DISPLAY) != 0;
        bool is_on = !advice.is_partial && !is_second_display &&
                     (advice.preset == PRESET_NONE || preset_check_defaults(advice.preset, &error));
        g_string_append(sections->file, "# This gives each lane its own.\n");
        if (error != NULL)
            g_string_append_printf(sections->file, "# It is off: %s\n",
                                   g_strdelimit(error->message, "\n", ' '));
        init_add_section(sections->file, sections->told, advice.own, is_on, reason);
        sections->presets |= 1U << advice.preset;
    }
    g_string_append(sections->file, "# This says that tests can use it at the same time.\n");
    init_add_section(sections->file, sections->told, advice.shared, false, reason);
}

unsigned init_add_sharing(GString *file, GString *told, const char *folder)
{
    g_autofree char *root = workspace_root();
    g_autofree char *state = g_build_filename(root, WORKSPACE_STATE, NULL);
    g_autoptr(History) history =
        g_file_test(state, G_FILE_TEST_IS_DIR) ? history_open(state, NULL) : NULL;
    g_autoptr(GHashTable) things = table_by_text(NULL);
    g_autoptr(GHashTable) names = table_by_text(NULL);
    Sections sections = {file, told, folder, things, names};
    if (history != NULL)
        history_read_sharing(history, NULL, add_thing, &sections);
    return sections.presets;
}
