#include "affected/environment.h"

#include "base/collections.h"
#include "base/hash.h"
#include "base/private_files.h"
#include "base/secrets.h"
#include "base/slow_digest.h"
#include "base/text.h"
#include "project/paths.h"

#include <unistd.h>

#define PRIVATE_FOLDER "digests"
/* By its name, or by a long value with a digit in it and no dot or slash. */
#define SECRET_VARIABLE                                                                            \
    "^[^=]*(TOKEN|SECRET|PASSW|KEY|CREDENTIAL|AUTH|_PAT(?==)|_PWD)[^=]*=[^/"                       \
    "].{7}|^[^=]*=(?=.*\\d)[^./]{20,}$"

static const struct {
    const char *sign; /* a variable that is set where these are; NULL for anywhere */
    const char *patterns;
} volatile_variables[] = {
    {NULL, "_ PWD OLDPWD SHLVL HOSTNAME LINES COLUMNS WINDOWID STY TMUX TMUX_PANE SSH_AUTH_SOCK "
           "SSH_AGENT_PID SSH_CLIENT SSH_CONNECTION SSH_TTY GPG_TTY GPG_AGENT_INFO XDG_SESSION_* "
           "XDG_VTNR DBUS_SESSION_BUS_ADDRESS TERM_SESSION_ID TERM_PROGRAM* GNOME_TERMINAL_* "
           "KONSOLE_* KITTY_* WT_* ALACRITTY_* WEZTERM_* ZELLIJ* STARSHIP_* POSH_* ATUIN_* "
           "WSL_INTEROP VSCODE_* INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID MEMORY_PRESSURE_* "
           "MAKEFLAGS MAKELEVEL MFLAGS TRACEPARENT LANES_*"},
    {"GITHUB_ACTIONS", "GITHUB_* ACTIONS_* RUNNER_* INPUT_* ImageVersion"},
    {"GITLAB_CI", "CI_* GITLAB_* FF_* RUNNER_*"},
    {"TF_BUILD", "BUILD_* SYSTEM_* AGENT_* PIPELINE_* VSTS_* TASK_* ENDPOINT_* "
                 "COMMON_TESTRESULTSDIRECTORY *_HTTP_USER_AGENT ImageVersion"},
    {"CIRCLECI", "CIRCLE_* CI_PULL_REQUEST* BASH_ENV"},
    {"BUILDKITE", "BUILDKITE_*"},
    {"SEMAPHORE", "SEMAPHORE_*"},
    {"JENKINS_URL", "BUILD_* JOB_* JENKINS_* HUDSON_* GIT_* RUN_* CHANGE_* BRANCH_NAME NODE_NAME "
                    "NODE_LABELS EXECUTOR_NUMBER STAGE_NAME WORKSPACE*"},
};

static bool matches(const char *patterns, const char *name)
{
    g_auto(GStrv) words = g_strsplit_set(patterns != NULL ? patterns : "", ", \t\n", -1);
    return text_matches_any_glob((const char *const *)words, name);
}

bool variable_is_volatile(const char *name, char **environment)
{
    for (size_t i = 0;
         (g_ascii_isupper(name[0]) || name[0] == '_') && i < G_N_ELEMENTS(volatile_variables);
         i++) {
        const char *sign = volatile_variables[i].sign;
        if ((sign == NULL || g_environ_getenv(environment, sign) != NULL) &&
            g_strcmp0(sign, name) != 0 && matches(volatile_variables[i].patterns, name))
            return true;
    }
    return false;
}

char **environment_stable(char **environment, const char *ignored)
{
    GPtrArray *stable = g_ptr_array_new();
    for (char **pair = environment; *pair != NULL; pair++) {
        g_autofree char *name = g_strndup(*pair, strcspn(*pair, "="));
        if (!variable_is_volatile(name, environment) && !matches(ignored, name))
            g_ptr_array_add(stable, g_strdup(*pair));
    }
    g_ptr_array_sort(stable, compare_strings);
    g_ptr_array_add(stable, NULL);
    return (char **)g_ptr_array_free(stable, false);
}

static void keep_variables(const char *work_tree, const char *folder, uint64_t digest,
                           char **variables)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (; *variables != NULL; variables++) {
        g_autofree char *keyed = private_digest(work_tree, *variables, strlen(*variables));
        g_string_append_printf(lines, "%.16s %.*s\n", keyed, (int)strcspn(*variables, "=\n"),
                               *variables);
    }
    g_autofree char *name = hash_spelled(digest);
    private_write(folder, name, lines->str);
}

uint64_t digest_of_secrets(const char *work_tree, const char *bytes, size_t length,
                           char **variables)
{
    g_autofree char *folder = private_folder(work_tree, PRIVATE_FOLDER),
                    *name = private_digest(work_tree, bytes, length);
    g_autofree char *known = folder != NULL ? private_read(folder, name) : NULL;
    g_autofree char *text = known != NULL ? g_strdup(known) : slow_digest(bytes, length, "records");
    uint64_t digest = g_ascii_strtoull(text, NULL, 16) + 1;
    if (known == NULL && folder != NULL)
        private_write(folder, name, text);
    if (known == NULL && folder != NULL && variables != NULL)
        keep_variables(work_tree, folder, digest, variables);
    return digest;
}

char *environment_difference(const char *work_tree, uint64_t earlier, uint64_t later)
{
    g_autofree char *folder = private_folder(work_tree, PRIVATE_FOLDER),
                    *first = hash_spelled(earlier), *second = hash_spelled(later);
    g_autofree char *before = folder != NULL ? private_read(folder, first) : NULL,
                    *now = folder != NULL ? private_read(folder, second) : NULL;
    if (before == NULL || now == NULL)
        return NULL;
    g_autofree char *both = g_strconcat(before, now, NULL);
    g_auto(GStrv) lines = g_strsplit(both, "\n", -1);
    for (char **line = lines; *line != NULL; line++)
        if (strchr(*line, ' ') != NULL &&
            (strstr(before, *line) == NULL || strstr(now, *line) == NULL))
            return g_strdup(strchr(*line, ' ') + 1);
    return NULL;
}

bool text_holds_secret(const char *text)
{
    static GPtrArray *values;
    if (values == NULL) {
        values = g_ptr_array_new();
        for (char **pair = environ; *pair != NULL; pair++)
            if (text_matches(SECRET_VARIABLE, *pair))
                g_ptr_array_add(values, g_strdup(strchr(*pair, '=') + 1));
    }
    for (EACH(const char, value, values))
        if (strstr(text, value) != NULL)
            return true;
    g_autofree char *scrubbed = secrets_scrub(text);
    return !g_str_equal(scrubbed, text);
}
