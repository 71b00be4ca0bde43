/* lanes list */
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

static void add_text(const Unit *unit, void *data)
{
    Listing *listing = data;
    GString *text = listing->text;
    if (unit->suite != listing->suite) {
        text_append_printable(text, unit->suite->label, TEXT_LINE);
        g_string_append_c(text, '\n');
    }
    listing->suite = unit->suite;
    /* A command is a unit by itself, and is not named twice. */
    bool is_own_unit =
        unit->tests->len == 1 && g_str_equal(unit->name, ((Test *)unit->tests->pdata[0])->name);
    if (!is_own_unit) {
        text_append_printable(g_string_append(text, "  "), unit->name, TEXT_LINE);
        g_string_append_c(text, '\n');
    }
    for (size_t i = 0; i < unit->tests->len; i++) {
        g_string_append(text, "    ");
        text_append_printable(text, ((Test *)unit->tests->pdata[i])->name, TEXT_LINE);
        g_string_append_c(text, '\n');
    }
}

static void add_json(const Unit *unit, void *data)
{
    Listing *listing = data;
    for (size_t i = 0; i < unit->tests->len; i++) {
        const Test *test = unit->tests->pdata[i];
        json_t *traits = json_array();
        for (size_t t = 0; t < test->traits->len; t++) {
            const Trait *trait = &g_array_index(test->traits, Trait, t);
            json_array_append_new(traits, json_pack("{s:o, s:o}", "name", json_text(trait->name),
                                                    "value", json_text(trait->value)));
        }
        json_array_append_new(listing->tests,
                              json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "suite",
                                        json_text(unit->suite->label), "unit",
                                        json_text(unit->name), "name", json_text(test->name),
                                        "display_name", json_text(test->display_name),
                                        "qualified_name", json_text(test->qualified_name),
                                        "class_name", json_text(test->class_name), "method",
                                        json_text(test->method), "traits", traits));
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
    return (options.json ? print_json(document, error) : print_data(text, error)) ? EXIT_PASSED
                                                                                  : EXIT_SETUP;
}
