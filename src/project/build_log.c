#include "project/build_log.h"

#include "base/collections.h"
#include "project/paths.h"

#include <string.h>

enum {
    TAIL_LINES = 20,
    SHOWN_ERRORS = 50,
    KEPT_ERRORS = 1000,
};

BuildLog *build_log_new(void)
{
    return NEW(BuildLog, .errors = g_ptr_array_new_with_free_func(g_free),
               .tail = g_ptr_array_new_with_free_func(g_free), .imports = table_by_text(NULL),
               .importers = table_by_text((GDestroyNotify)g_ptr_array_unref),
               .probes = table_by_text(NULL));
}

void build_log_free(BuildLog *log)
{
    if (log == NULL)
        return;
    g_ptr_array_unref(log->errors);
    g_ptr_array_unref(log->tail);
    g_hash_table_unref(log->imports);
    g_hash_table_unref(log->importers);
    g_hash_table_unref(log->probes);
    g_free(log);
}

static char *between(const char *text, const char *before, const char *after)
{
    const char *start = strstr(text, before);
    if (start == NULL)
        return NULL;
    start += strlen(before);
    const char *end = strstr(start, after);
    return end != NULL ? g_strndup(start, end - start) : NULL;
}

static void add_probe(BuildLog *log, const char *importer, const char *text)
{
    g_autofree char *unescaped = g_uri_unescape_string(text, NULL);
    g_hash_table_add(log->probes, path_beside(importer, text));
    if (unescaped != NULL)
        g_hash_table_add(log->probes, path_beside(importer, unescaped));
}

static void add_existence_tests(BuildLog *log, const char *importer, const char *condition)
{
    g_autoptr(GRegex) test = g_regex_new("exists\\s*\\(\\s*(?|'(.*?)'|([^')]*?))\\s*\\)",
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(test, condition, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *path = g_match_info_fetch(match, 1);
        if (path[0] != '\0')
            add_probe(log, importer, path);
    }
}

/* Project "X" was not imported by "Y" at (1,1), due to REASON. */
static void add_skipped_import(BuildLog *log, const char *line, const char *importer)
{
    const char *condition = strstr(line, ") was evaluated as (");
    if (condition != NULL) {
        if (strcasestr(condition, "exists") != NULL)
            add_existence_tests(log, importer, condition);
        return;
    }
    g_autofree char *wanted = between(line, "Project \"", "\" was not imported");
    if (wanted == NULL)
        return;
    char *wildcard = strpbrk(g_strdelimit(wanted, "\\", '/'), "*?");
    if (wildcard != NULL) {
        *wildcard = '\0';
        char *slash = strrchr(wanted, '/');
        *(slash != NULL ? slash : wanted) = '\0';
    }
    add_probe(log, importer, wanted);
}

static void add_error(BuildLog *log, const char *line)
{
    /* The same error comes once for each framework, with " [project::framework]" after it. */
    const char *origin = g_str_has_suffix(line, "]") ? g_strrstr(line, " [/") : NULL;
    g_autofree char *text = origin != NULL ? g_strndup(line, origin - line) : g_strdup(line);
    /* An error from a tool, or from the SDK's own files, needs the project to make sense. */
    if (origin != NULL && (line[0] != '/' || strstr(text, ".targets(") != NULL)) {
        g_autofree char *project = between(origin, "[", strstr(origin, "::") ? "::" : "]");
        g_free(text);
        text = g_strdup_printf("%.*s [%s]", (int)(origin - line), line, project);
    }
    if (log->errors->len < KEPT_ERRORS &&
        !g_ptr_array_find_with_equal_func(log->errors, text, g_str_equal, NULL))
        g_ptr_array_add(log->errors, g_steal_pointer(&text));
}

static bool is_error(const char *line)
{
    /* "origin: error CODE: text", with a subcategory before "error" from some compilers. */
    if (strstr(line, "error ") == NULL)
        return false;
    return g_regex_match_simple("^(?:(?!: warning ).)*?(?:^|: )(?:\\w+ )?error \\w*:", line,
                                G_REGEX_RAW, 0);
}

/* Past the indentation, and the "12>" or "1:7>" that names a node. */
static const char *skip_prefix(const char *line)
{
    line += strspn(line, " ");
    size_t node = strspn(line, "0123456789:");
    return node > 0 && line[node] == '>' ? line + node + 1 : line;
}

static void add_importer(BuildLog *log, const char *imported, const char *importer)
{
    GPtrArray *known = g_hash_table_lookup(log->importers, imported);
    if (known == NULL) {
        known = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(log->importers, g_strdup(imported), known);
    }
    if (importer != NULL && !g_ptr_array_find_with_equal_func(known, importer, g_str_equal, NULL))
        g_ptr_array_add(known, g_strdup(importer));
}

void build_log_add_detail(BuildLog *log, const char *line)
{
    char *imported = between(line, "Importing project \"", "\" into project \"");
    g_autofree char *importer = between(
        line, imported != NULL ? "\" into project \"" : "\" was not imported by \"", "\" at (");
    if (imported != NULL) {
        add_importer(log, imported, importer);
        g_hash_table_add(log->imports, imported);
    } else if (importer != NULL && importer[0] == '/') {
        add_skipped_import(log, line, importer);
    }
}

void build_log_add(BuildLog *log, const char *line)
{
    line = skip_prefix(line);
    if (is_error(line)) {
        add_error(log, line);
    } else if (line[0] != '\0') {
        if (log->tail->len == TAIL_LINES)
            g_ptr_array_remove_index(log->tail, 0);
        g_ptr_array_add(log->tail, g_strdup(line));
    }
}

char *build_log_failure(const BuildLog *log)
{
    const GPtrArray *lines = log->errors->len > 0 ? log->errors : log->tail;
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(lines->len, SHOWN_ERRORS); i++)
        g_string_append_printf(text, "\n  %s", (const char *)lines->pdata[i]);
    if (lines->len > SHOWN_ERRORS)
        g_string_append(text, "\n  There are more errors: --verbose shows them all");
    return g_string_free(text, false);
}

char *build_log_built_project(const char *line)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(\\S.*?) -> /.*\\.(?:dll|exe)$", skip_prefix(line), G_REGEX_RAW, 0);
    return g_strv_length(parts) > 1 ? g_strdup(parts[1]) : NULL;
}
