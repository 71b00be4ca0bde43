#include "config/ini_file.h"

#include "base/collections.h"
#include "base/secrets.h"
#include "base/text.h"

#include <ini.h>
#include <string.h>

enum {
    MAX_LINE_BYTES = 64 * 1024
};

typedef struct {
    char **lines;
    int line; /* the one that inih is parsing, from 1 */
    GPtrArray *sections;
    GError *error;
} Reader;

static void entry_free(void *data)
{
    IniEntry *entry = data;
    g_free(entry->key);
    g_free(entry->value);
    g_free(entry);
}

static void section_free(void *data)
{
    IniSection *section = data;
    g_free(section->kind);
    g_free(section->name);
    g_ptr_array_unref(section->entries);
    g_free(section);
}

const IniEntry *ini_section_entry(const IniSection *section, const char *key)
{
    for (EACH(const IniEntry, entry, section->entries))
        if (strcmp(entry->key, key) == 0)
            return entry;
    return NULL;
}

char *ini_key_shown(const char *key)
{
    size_t length = strcspn(key, " \t");
    g_autofree char *word = g_strndup(key, length);
    bool is_name = text_matches("^(env\\.[\\w.-]+|[a-z][a-z_.-]{0,23})$", word);
    return g_strconcat(is_name ? word : SECRET_MASK,
                       is_name && key[length] != '\0' ? " " SECRET_MASK : NULL, NULL);
}

/* inih reports no section that is empty and cuts long names, so headers are read here. */
static void open_section(Reader *reader, const char *inside)
{
    const char *close = strchr(inside, ']');
    if (close == NULL)
        return;
    g_autofree char *title = g_strstrip(g_strndup(inside, close - inside));
    const char *rest = close + 1 + strspn(close + 1, " \t");
    if (*rest != '\0' && *rest != '#' && *rest != ';')
        fail(&reader->error, EXIT_USAGE, "line %d: text follows [%s]; give it a line of its own",
             reader->line, title);
    size_t kind_length = strcspn(title, " \t");
    IniSection *section = NEW(IniSection, g_ascii_strdown(title, (gssize)kind_length),
                              g_strchug(g_strdup(title + kind_length)), reader->line,
                              g_ptr_array_new_with_free_func(entry_free));
    for (size_t i = 0; i < reader->sections->len && reader->error == NULL; i++) {
        const IniSection *other = reader->sections->pdata[i];
        if (strcmp(other->kind, section->kind) == 0 && strcmp(other->name, section->name) == 0)
            fail(&reader->error, EXIT_USAGE, "line %d: [%s] is already on line %d; join the two",
                 reader->line, title, other->line);
    }
    g_ptr_array_add(reader->sections, section);
}

static char *next_line(char *buffer, int size, void *data)
{
    Reader *reader = data;
    if (reader->error != NULL || reader->lines[reader->line] == NULL)
        return NULL;
    const char *line = g_strstrip(reader->lines[reader->line]);
    reader->line++;
    if (g_strlcpy(buffer, line, size) >= (size_t)size)
        return fail_null(&reader->error, EXIT_USAGE, "line %d: longer than the limit of %d KiB",
                         reader->line, MAX_LINE_BYTES / 1024);
    if (line[0] == '[')
        open_section(reader, line + 1);
    return buffer;
}

static int on_entry(void *data, const char *unused_section, const char *name, const char *value)
{
    Reader *reader = data;
    g_autofree char *shown = ini_key_shown(name);
    if (reader->sections->len == 0)
        return fail(&reader->error, EXIT_USAGE,
                    "line %d: \"%s\" is outside any section; put [run] above it", reader->line,
                    shown);
    IniSection *section = reader->sections->pdata[reader->sections->len - 1];
    size_t head = strcspn(name, ".");
    g_autofree char *lower = g_ascii_strdown(name, (gssize)head);
    g_autofree char *key = g_strconcat(lower, name + head, NULL);
    const IniEntry *earlier = ini_section_entry(section, key);
    if (earlier != NULL)
        return fail(&reader->error, EXIT_USAGE,
                    "line %d: \"%s\" is already set on line %d; remove one of them", reader->line,
                    shown, earlier->line);
    g_ptr_array_add(section->entries,
                    NEW(IniEntry, g_steal_pointer(&key), g_strdup(value), reader->line));
    return true;
}

/* A line ends in LF, CR LF or CR. */
static char **split_lines(const char *bytes, size_t length)
{
    g_autoptr(GString) text = g_string_new_len(bytes, (gssize)length);
    g_string_replace(text, "\r\n", "\n", 0);
    /* Text that is pasted from a web page has no-break spaces. */
    g_string_replace(text, "=\u00A0", "= ", 0);
    g_string_replace(text, "\u00A0=", " =", 0);
    return g_strsplit_set(text->str + text_bom_length(text->str, strlen(text->str)), "\r\n", -1);
}

GPtrArray *ini_file_parse(const char *bytes, size_t length, GError **error)
{
    const char *bad;
    if (!g_utf8_validate_len(bytes, length, &bad)) {
        g_auto(GStrv) before = split_lines(bytes, bad - bytes);
        return fail_null(error, EXIT_USAGE, "line %u: not UTF-8; save the file as UTF-8",
                         MAX(g_strv_length(before), 1));
    }
    g_auto(GStrv) lines = split_lines(bytes, length);
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func(section_free);
    Reader reader = {.lines = lines, .sections = sections};

    /* A filter or a command may hold ';' and '#'. */
    ini_allow_inline_comments = false;
    ini_stop_on_first_error = true;
    ini_max_line = MAX_LINE_BYTES;
    int bad_line = ini_parse_stream(next_line, &reader, on_entry, &reader);
    if (reader.error == NULL && bad_line != 0)
        fail(&reader.error, EXIT_USAGE, "line %d: expected [section], key = value or a # comment",
             bad_line);
    if (reader.error != NULL) {
        g_propagate_error(error, reader.error);
        return NULL;
    }
    return g_steal_pointer(&sections);
}
