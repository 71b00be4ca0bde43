#include "config/ci.h"

#include "base/error.h"
#include "base/secrets.h"
#include "base/text.h"
#include "formats/setting_value.h"

enum {
    MAX_PARTS = 3
};

/* Where the legs of a matrix may have the same `job`. */
typedef enum {
    LEGS_NAMED,
    LEGS_ALIKE,
    LEGS_ALIKE_UNLESS_PARALLEL, /* a job with parallel copies is no leg of a matrix */
} Legs;

typedef struct {
    const char *name;
    const char *sign; /* a variable that has to be set too, where the names are generic */
    const char *index, *count;
    int first;
    const char *run;
    const char *job[MAX_PARTS + 1], *attempt[MAX_PARTS + 1];
    Legs legs;
    const char *key_example;
} Provider;

#define AZURE_LEG "SYSTEM_JOBNAME"

static const Provider providers[] = {
    {"github",
     NULL,
     NULL,
     NULL,
     0,
     "GITHUB_RUN_ID",
     {"GITHUB_JOB"},
     {"GITHUB_RUN_ATTEMPT"},
     LEGS_ALIKE,
     "${{ github.run_id }}-${{ github.run_attempt }}-${{ github.job }}-${{ matrix.NAME }}"},
    {"gitlab", "GITLAB_CI", "CI_NODE_INDEX", "CI_NODE_TOTAL", 1, "CI_PIPELINE_ID", {"CI_JOB_NAME"}},
    {"semaphore",
     NULL,
     "SEMAPHORE_JOB_INDEX",
     "SEMAPHORE_JOB_COUNT",
     1,
     "SEMAPHORE_WORKFLOW_ID",
     {"SEMAPHORE_BLOCK_NAME", "SEMAPHORE_JOB_NAME"},
     {"SEMAPHORE_PIPELINE_ID"}},
    {"circleci",
     NULL,
     "CIRCLE_NODE_INDEX",
     "CIRCLE_NODE_TOTAL",
     0,
     "CIRCLE_WORKFLOW_WORKSPACE_ID",
     {"CIRCLE_JOB"},
     {"CIRCLE_WORKFLOW_ID"}},
    {"buildkite",
     NULL,
     "BUILDKITE_PARALLEL_JOB",
     "BUILDKITE_PARALLEL_JOB_COUNT",
     0,
     "BUILDKITE_BUILD_ID",
     {"BUILDKITE_STEP_ID"},
     {"BUILDKITE_RETRY_COUNT"},
     LEGS_ALIKE_UNLESS_PARALLEL,
     "$BUILDKITE_BUILD_ID-$BUILDKITE_RETRY_COUNT-NAME"},
    {"azure",
     NULL,
     "SYSTEM_JOBPOSITIONINPHASE",
     "SYSTEM_TOTALJOBSINPHASE",
     1,
     "BUILD_BUILDID",
     {"SYSTEM_STAGENAME", "SYSTEM_PHASENAME", AZURE_LEG},
     {"SYSTEM_STAGEATTEMPT", "SYSTEM_JOBATTEMPT"}},
};
#define END_OF_PROVIDERS (providers + G_N_ELEMENTS(providers))

static const char *value_of(char **variables, const char *name)
{
    const char *value = name == NULL ? NULL : g_environ_getenv(variables, name);
    return text_is_blank(value) ? NULL : value;
}

static bool read_pair(const char *index, const char *count, int first, Shard *out)
{
    int number = value_integer(index, -1), total = value_integer(count, 0);
    if (total > MAX_SHARDS || number < first || number - first >= total)
        return false;
    *out = (Shard){.index = number - first + 1, .count = total};
    return true;
}

static bool shard_from_variables(char **variables, Shard *out, GError **error)
{
    const Provider *found = NULL;
    for (const Provider *ci = providers; ci < END_OF_PROVIDERS; ci++) {
        const char *index = value_of(variables, ci->index), *count = value_of(variables, ci->count);
        if ((index == NULL && count == NULL) ||
            (ci->sign != NULL && value_of(variables, ci->sign) == NULL))
            continue;
        /* GitLab sets only the total, to 1, in a job that is not parallel. */
        Shard shard = {1, 1};
        bool is_only_job = index == NULL && strcmp(count, "1") == 0;
        if (!is_only_job && !read_pair(index, count, ci->first, &shard))
            return fail(error, EXIT_USAGE,
                        "%s is \"%s\" and %s is \"%s\"; expected a job's number, from %d, and how "
                        "many jobs there are (%d at most)",
                        ci->index, index != NULL ? index : "", ci->count,
                        count != NULL ? count : "", ci->first, MAX_SHARDS);
        if (found != NULL && (shard.index != out->index || shard.count != out->count))
            return fail(error, EXIT_USAGE, "%s and %s name different shards; give I/N instead",
                        found->index, ci->index);
        found = ci;
        *out = shard;
    }
    return found != NULL ||
           fail(error, EXIT_USAGE,
                "no variable of Azure Pipelines, GitLab, Semaphore, CircleCI or Buildkite says "
                "which job this is. Give I/N instead; on GitHub Actions, from the matrix");
}

bool shard_parse(const char *text, char **variables, Shard *out, GError **error)
{
    if (g_ascii_strcasecmp(text, "auto") == 0)
        return shard_from_variables(variables, out, error);
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    g_autofree char *shown = secrets_mask(text);
    return (g_strv_length(parts) == 2 && read_pair(parts[0], parts[1], 1, out)) ||
           fail(error, EXIT_USAGE,
                "expected auto or I/N, where I counts from 1 to N and N is %d at most; got \"%s\"",
                MAX_SHARDS, shown);
}

static const Provider *provider_of(char **variables)
{
    for (const Provider *ci = providers; ci < END_OF_PROVIDERS; ci++)
        if (value_of(variables, ci->run) != NULL)
            return ci;
    return NULL;
}

static char *join_values(char **variables, const char *const *names)
{
    /* GitLab calls the parallel copies of "test" "test 1/4", and Semaphore "test - 1/4". */
    g_autoptr(GRegex) number = g_regex_new("( -)? [0-9]+/[0-9]+$", G_REGEX_RAW, 0, NULL);
    /* Azure names its parallel copies apart too, but says that they are copies. */
    bool is_copy =
        g_strcmp0(value_of(variables, "SYSTEM_PARALLELEXECUTIONTYPE"), "MultiMachine") == 0;
    GString *text = g_string_new(NULL);
    for (; *names != NULL; names++) {
        const char *value =
            is_copy && g_str_equal(*names, AZURE_LEG) ? NULL : value_of(variables, *names);
        g_autofree char *part =
            value == NULL ? NULL : g_regex_replace_literal(number, value, -1, 0, "", 0, NULL);
        if (part != NULL)
            g_string_append_printf(text, "%s%s", text->len > 0 ? ":" : "", part);
    }
    return g_string_free(text, text->len == 0);
}

CiPlace ci_place(char **variables, const char *run_key)
{
    const Provider *ci = provider_of(variables);
    if (run_key != NULL || ci == NULL)
        return (CiPlace){g_strdup(run_key)};
    bool tells_legs = ci->legs == LEGS_NAMED || (ci->legs == LEGS_ALIKE_UNLESS_PARALLEL &&
                                                 value_of(variables, ci->count) != NULL);
    return (CiPlace){g_strconcat(ci->name, ":", value_of(variables, ci->run), NULL),
                     join_values(variables, ci->job), join_values(variables, ci->attempt),
                     tells_legs ? NULL : ci->key_example};
}

void ci_place_clear(CiPlace *place)
{
    g_free(place->run);
    g_free(place->job);
    g_free(place->attempt);
}

char *ci_queue_key(const CiPlace *place, GError **error)
{
    if (place->run == NULL)
        return fail_null(
            error, EXIT_USAGE,
            "no variable of CI says which run this is, so --queue needs --run-key KEY: "
            "the same for all workers, and new for each run");
    g_autofree char *key =
        g_strconcat(place->run, place->job != NULL ? ":" : "", place->job != NULL ? place->job : "",
                    place->attempt != NULL ? ":" : NULL, place->attempt, NULL);
    return g_utf8_make_valid(key, -1);
}

char **ci_job_folders(char **variables)
{
    static const char *const names[] = {"HOME",
                                        "TMPDIR",
                                        "GITHUB_WORKSPACE",
                                        "RUNNER_WORKSPACE",
                                        "RUNNER_TEMP",
                                        "RUNNER_TOOL_CACHE",
                                        "PIPELINE_WORKSPACE",
                                        "AGENT_TEMPDIRECTORY",
                                        "AGENT_TOOLSDIRECTORY",
                                        "CI_PROJECT_DIR",
                                        "BUILDKITE_BUILD_CHECKOUT_PATH"};
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (value_of(variables, names[i]) != NULL)
            g_strv_builder_add(folders, value_of(variables, names[i]));
    return g_strv_builder_end(folders);
}
