/* lanes list */
#include "base/collections.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/distribution.h"
#include "run/run.h"

typedef struct {
    GString *text;
    const Suite *suite; /* of the last unit */
    json_t *tests;
} Listing;

static void add_line(GString *text, const char *indent, const char *name)
{
    text_append_printable(g_string_append(text, indent), name, TEXT_LINE);
    g_string_append_c(text, '\n');
}

static void add_text(const Unit *unit, void *data)
{
    Listing *listing = data;
    if (unit->suite != listing->suite)
        add_line(listing->text, "", unit->suite->label);
    listing->suite = unit->suite;
    /* A command is a unit by itself, and is not named twice. */
    const char *reason = unit->is_unaffected ? "unaffected" : unit->affected_by;
    g_autofree char *heading = g_strjoin(": ", unit->name, reason, NULL);
    bool is_command =
        unit->tests->len == 1 && g_str_equal(unit->name, ((Test *)unit->tests->pdata[0])->name);
    if (!is_command || reason != NULL)
        add_line(listing->text, "  ", heading);
    for (EACH(const Test, test, reason == NULL ? unit->tests : NULL))
        add_line(listing->text, "    ", test->name);
}

static void add_json(const Unit *unit, void *data)
{
    Listing *listing = data;
    for (EACH(const Test, test, unit->tests)) {
        json_t *traits = json_array();
        for (EACH_AT(const Trait, trait, test->traits))
            json_array_append_new(traits, json_pack("{s:o, s:o}", "name", json_text(trait->name),
                                                    "value", json_text(trait->value)));
        json_t *entry = json_pack(
            "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "suite", json_text(unit->suite->label),
            "unit", json_text(unit->name), "name", json_text(test->name), "display_name",
            json_text(test->display_name), "qualified_name", json_text(test->qualified_name),
            "class_name", json_text(test->class_name), "method", json_text(test->method), "traits",
            traits);
        if (unit->is_unaffected || unit->affected_by != NULL)
            json_object_set_new(entry, "affected_by", json_text(unit->affected_by));
        json_array_append_new(listing->tests, entry);
    }
}

int command_list(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (!options_parse(&options, arguments, "list", error) ||
        !distribution_read(&options, arguments, DISTRIBUTION_SHARD, error))
        return EXIT_USAGE;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) document = json_pack("{s:i, s:[]}", "version", 1, "tests");
    Listing listing = {text, NULL, json_object_get(document, "tests")};
    RunRequest request = options_request(&options);
    if (!run_list(&request, options.json ? add_json : add_text, &listing, error))
        return EXIT_SETUP;
    return print_answer(options.json, document, text, error);
}
