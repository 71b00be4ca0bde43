#include "report/ci_log.h"

#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

/* GitHub drops a step's whole summary once it passes this. */
#define SUMMARY_LIMIT ((size_t)1 << 20)

CiService ci_service(void)
{
    return text_is_word(g_getenv("GITHUB_ACTIONS"), "true") ? CI_GITHUB
           : text_is_word(g_getenv("TF_BUILD"), "true")     ? CI_AZURE
                                                            : CI_NONE;
}

void ci_log_disarm(GString *text)
{
    if (ci_service() == CI_NONE)
        return;
    /* The agents are .NET programs, which trim any Unicode blank, and whose comparisons may pass
     * over characters that have no width. So only ASCII counts here. */
    g_autoptr(GString) out = g_string_sized_new(text->len);
    char last[sizeof "##vso"] = "     ";
    const size_t kept = sizeof last - 1;
    size_t column = 0; /* not counting the blanks that start the line */
    for (size_t i = 0; i < text->len; i++) {
        char character = text->str[i];
        bool is_command = character == '['
                              ? g_str_has_suffix(last, "##") || g_str_equal(last, "##vso")
                              : character == ':' && column == 1 && last[kept - 1] == ':';
        if (is_command)
            g_string_append_printf(out, "\\u%04X", (unsigned)character);
        else
            g_string_append_c(out, character);
        if ((signed char)character < 0)
            continue;
        bool ends_line = character == '\n' || character == '\r';
        column = ends_line ? 0 : column + (column > 0 || character > ' ');
        memmove(last, last + 1, kept - 1);
        last[kept - 1] = g_ascii_tolower(character);
    }
    g_string_append_len(g_string_truncate(text, 0), out->str, (gssize)out->len);
}

static void append_escaped(GString *out, const char *text, bool is_property)
{
    bool is_azure = ci_service() == CI_AZURE;
    g_autoptr(GString) safe = g_string_new(NULL);
    text_append_printable(safe, text, is_property ? TEXT_LINE : TEXT_BLOCK);
    /* A service prints the message again. */
    ci_log_disarm(safe);
    const char *special = !is_property ? "%\n" : is_azure ? "%\n;]" : "%\n:,";
    for (const char *at = safe->str; *at != '\0'; at++) {
        if (strchr(special, *at) == NULL)
            g_string_append_c(out, *at);
        else
            g_string_append_printf(out, is_azure && *at == '%' ? "%%AZP%02X" : "%%%02X",
                                   (unsigned)*at);
    }
}

void ci_log_annotate(GString *out, const Annotation *annotation)
{
    bool is_azure = ci_service() == CI_AZURE;
    g_string_append_printf(out, is_azure ? "##vso[task.logissue type=%s;" : "::%s ",
                           annotation->is_error ? "error" : "warning");
    if (annotation->file != NULL) {
        append_escaped(g_string_append(out, is_azure ? "sourcepath=" : "file="), annotation->file,
                       true);
        g_string_append_printf(out, is_azure ? ";linenumber=%" PRId64 ";" : ",line=%" PRId64 ",",
                               annotation->line);
    }
    append_escaped(g_string_append(out, is_azure ? "]" : "title="), annotation->title, !is_azure);
    append_escaped(g_string_append(out, is_azure ? ": " : "::"), annotation->message, false);
    g_string_append_c(out, '\n');
}

static const char *step_summary(void)
{
    return ci_service() == CI_GITHUB ? g_getenv("GITHUB_STEP_SUMMARY") : NULL;
}

size_t ci_log_summary_room(void)
{
    struct stat status;
    size_t used = step_summary() != NULL && stat(step_summary(), &status) == 0 ? status.st_size : 0;
    return SUMMARY_LIMIT - 1 - MIN(used, SUMMARY_LIMIT - 1);
}

static bool append_to_file(const char *path, const char *text, GError **error)
{
    autofd int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    return (fd >= 0 && fd_write_all(fd, text, strlen(text))) ||
           fail_errno(error, EXIT_SETUP, "cannot write the summary %s", path);
}

bool ci_log_summarise(GString *out, const char *markdown, GError **error)
{
    if (ci_service() == CI_GITHUB)
        return text_is_empty(step_summary()) || append_to_file(step_summary(), markdown, error);
    /* The agent reads the file later, and empties this folder when the job ends. */
    const char *folder = g_getenv("AGENT_TEMPDIRECTORY");
    if (text_is_empty(folder))
        return true;
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *path = g_strdup_printf("%s/lanes-%.8s.md", folder, unique);
    if (!append_to_file(path, markdown, error))
        return false;
    append_escaped(g_string_append(out, "##vso[task.uploadsummary]"), path, false);
    g_string_append_c(out, '\n');
    return true;
}

char *ci_checkout(void)
{
    const char *folder =
        g_getenv(ci_service() == CI_AZURE ? "BUILD_SOURCESDIRECTORY" : "GITHUB_WORKSPACE");
    return path_resolve(text_is_empty(folder) ? "." : folder);
}
