/* A service that is the user's own command. */
#include "services/preset.h"

#include <string.h>

/* For a command that starts elsewhere, relative paths are still relative to lanes.ini. A bare word
 * counts only if it names a file, and is not the program: `dotnet test` is no folder "test". */
static void anchor_paths(char **argv, const char *folder)
{
    for (char **word = argv; *word != NULL; word++) {
        g_autofree char *path = g_build_filename(folder, *word, NULL);
        bool names_a_path = strchr(*word, '/') != NULL
                                ? g_file_test(path, G_FILE_TEST_EXISTS)
                                : word != argv && g_file_test(path, G_FILE_TEST_IS_REGULAR);
        if (names_a_path && !g_path_is_absolute(*word)) {
            g_free(*word);
            *word = g_steal_pointer(&path);
        }
    }
}

static void prepare(Recipe *recipe)
{
    g_auto(GStrv) argv = recipe_expand(recipe, recipe->config->prepare_argv);
    anchor_paths(argv, recipe->config->folder);
    recipe_add(recipe, READY_EXITED, (const char *const *)argv);
}

static void start(Recipe *recipe)
{
    const ServiceConfig *config = recipe->config;
    g_auto(GStrv) argv = recipe_expand(recipe, config->argv);
    Readiness readiness = config->ready_argv != NULL ? READY_COMMAND
                          : config->ready_by_port    ? READY_PORT
                                                     : READY_AT_ONCE;
    Stage *stage = recipe_add(recipe, readiness, (const char *const *)argv);
    stage->text = config->ready_path;
    stage->probe = config->ready_argv != NULL ? recipe_expand(recipe, config->ready_argv) : NULL;
    if (!config->is_per_unit && !config->resets && config->prepare_argv == NULL) {
        g_free(stage->folder);
        stage->folder = g_strdup(config->folder);
        return;
    }
    anchor_paths(stage->argv, config->folder);
    if (stage->probe != NULL)
        anchor_paths(stage->probe, config->folder);
}

const PresetRules command_preset = {.start = start, .prepare = prepare};
