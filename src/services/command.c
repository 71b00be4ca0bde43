/* A service that is the user's own command. */
#include "base/files.h"
#include "base/text.h"
#include "services/preset_rules.h"

#include <string.h>

/* Code needs the files around it, and is not written to. */
static bool is_code(char **word, char **argv, const char *path)
{
    if (word == argv)
        return strchr(*word, '/') != NULL;
    return strcmp(word[-1], "--project") == 0 ||
           (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            g_regex_match_simple("\\.(dll|[cf]sproj|jar|[cm]?[jt]s|py|rb|pl|sh|ps1)$", *word,
                                 G_REGEX_RAW, 0));
}

/* For a command that starts in its data folder, relative paths are still relative to lanes.ini.
 * Code is run where it is. Anything else may be written to, so it is added to `inputs` for copying:
 * the user's own app.db is never the service's. */
static void resolve_paths(char **argv, const char *folder, GPtrArray *inputs)
{
    for (char **word = argv; word != NULL && *word != NULL; word++) {
        const char *equals = word != argv && **word == '-' ? strchr(*word, '=') : NULL;
        const char *name = equals != NULL ? equals + 1 : *word;
        g_autofree char *path = g_canonicalize_filename(name, folder);
        if (g_path_is_absolute(name) || !g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        const char *inner = path_inside(path, folder);
        if (is_code(word, argv, path) || g_str_has_prefix(name, "../")) {
            g_autofree char *old = *word;
            *word = g_strdup_printf("%.*s%s", (int)(name - old), old, path);
        } else if (word != argv && !text_is_empty(inner) &&
                   !g_ptr_array_find_with_equal_func(inputs, inner, g_str_equal, NULL)) {
            g_ptr_array_add(inputs, g_strdup(inner));
        }
    }
}

/* The copying goes first of all, so that what `prepare` left wins. */
static void move_to_data_folder(StartPlan *plan, Stage *stage)
{
    /* A container's tools look for their files where they start. */
    if (plan->config->work_folder != NULL || service_is_outside(plan->config))
        return;
    text_set(&stage->folder, plan->placement->folder);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    resolve_paths(stage->argv, plan->config->folder, inputs);
    resolve_paths(stage->probe, plan->config->folder, inputs);
    if (inputs->len == 0)
        return;
    g_ptr_array_add(inputs, NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "cp", "-RL", "--parents", "-t", plan->placement->folder, "--",
                            NULL);
    g_strv_builder_addv(words, (const char **)inputs->pdata);
    Stage copy = {g_strv_builder_end(words), g_strdup(plan->config->folder), READY_EXITED};
    g_array_prepend_val(plan->stages, copy);
}

static void prepare(StartPlan *plan)
{
    move_to_data_folder(plan, start_plan_add_user_command(plan, READY_EXITED, "prepare",
                                                          plan->config->prepare_argv));
}

static bool detaches_container(char **argv)
{
    const char *const *words = (const char *const *)argv;
    return text_matches("(^|/)(docker|podman|nerdctl)(-compose)?$", argv[0]) &&
           (g_strv_contains(words, "-d") || g_strv_contains(words, "--detach") ||
            g_strv_contains(words, "--wait"));
}

static Readiness readiness_of(const ServiceConfig *config)
{
    if (config->ready_argv != NULL)
        return READY_COMMAND;
    if (config->ready_by_port)
        return READY_PORT;
    return service_is_outside(config) && detaches_container(config->argv) ? READY_EXITED
                                                                          : READY_AT_ONCE;
}

static void start(StartPlan *plan)
{
    const ServiceConfig *config = plan->config;
    Stage *stage = start_plan_add_user_command(plan, readiness_of(config), "command", config->argv);
    stage->may_exit = service_is_outside(config);
    stage->text = config->ready_path;
    stage->probe = config->ready_argv != NULL ? start_plan_expand(plan, config->ready_argv) : NULL;
    if (config->is_per_unit || config->resets || config->prepare_argv != NULL)
        move_to_data_folder(plan, stage);
}

const PresetRules command_preset = {.start = start, .prepare = prepare};
