#include "formats/runsettings.h"

#include "base/collections.h"
#include "formats/saved_text.h"

#include <string.h>

#define PARAMETERS "TestRunParameters"
#define RESULTS_FOLDER "RunConfiguration/ResultsDirectory"

enum {
    MAX_NAMES = 32
};

XmlNode *runsettings_parse(const char *bytes, size_t length, GError **error)
{
    g_autofree char *text = saved_text_decode(bytes, length);
    g_autoptr(XmlNode) settings = xml_parse_text(text, error);
    if (settings != NULL && strcmp(settings->name, "RunSettings") != 0)
        return fail_null(error, EXIT_USAGE,
                         "the root element is <%s>; a settings file needs <RunSettings>",
                         settings->name);
    return g_steal_pointer(&settings);
}

static bool fits_in_xml(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        return false;
    for (; *text != '\0'; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (character < ' ' ? !strchr("\t\r\n", *text) : character == 0xFFFE || character == 0xFFFF)
            return false;
    }
    return true;
}

/* .NET reads a colon as a namespace prefix, which nothing declares. */
static bool is_element_name(const char *name)
{
    g_autofree char *document = g_strdup_printf("<%s/>", name);
    g_autoptr(XmlNode) element = xml_parse(document, strlen(document), NULL);
    return element != NULL && strcmp(element->name, name) == 0 && strchr(name, ':') == NULL;
}

/* Sets every parameter of that name, since adapters differ on which of several they read. */
static void set_parameter(XmlNode *parameters, const char *name, const char *value)
{
    bool is_set = false;
    for (EACH(XmlNode, parameter, parameters->children)) {
        if (g_strcmp0(xml_attribute(parameter, "name"), name) == 0) {
            xml_set_attribute(parameter, "value", value);
            is_set = true;
        }
    }
    if (!is_set) {
        XmlNode *parameter = xml_new("Parameter");
        g_ptr_array_add(parameters->children, parameter);
        xml_set_attribute(parameter, "name", name);
        xml_set_attribute(parameter, "value", value);
    }
}

static bool override_parameter(XmlNode *settings, const char *argument, GError **error)
{
    /* Shells remove quotes, or leave the backslashes that were meant to keep them. What closes a
     * part must equal what opened it, so a value keeps its own quotes and backslashes. */
    static const char pattern[] =
        "^ \\s* TestRunParameters\\.Parameter (\\\\?) \\( \\s*"
        "name \\s* = \\s* (\\\\?\"|'|) (?<name>[^\"]+?) \\2 \\s* , (?:\\\\?\\s)*"
        "value \\s* = \\s* (\\\\?\"|'|) (?<value>.*) \\4 \\s* \\1 \\) \\s* $";
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_EXTENDED | G_REGEX_DOTALL | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, argument, 0, &match))
        return fail(error, EXIT_USAGE,
                    "write 'TestRunParameters.Parameter(name=\"NAME\",value=\"VALUE\")'");
    g_autofree char *name = g_match_info_fetch_named(match, "name");
    g_autofree char *value = g_match_info_fetch_named(match, "value");
    set_parameter(xml_ensure(settings, PARAMETERS), name, value);
    return true;
}

static bool override_element(XmlNode *settings, const char *argument, GError **error)
{
    const char *equals = strchr(argument, '=');
    g_autofree char *key = g_strstrip(g_strndup(argument, equals == NULL ? 0 : equals - argument));
    g_auto(GStrv) names = g_strsplit(key, ".", -1);
    if (names[0] == NULL || g_strv_length(names) > MAX_NAMES || equals == NULL)
        return fail(error, EXIT_USAGE, "write it like NUnit.DefaultTimeout=5000");
    for (char **name = names; *name != NULL; name++)
        if (!is_element_name(*name))
            return fail(error, EXIT_USAGE,
                        "each name between the dots must be an XML name: letters, digits, _ "
                        "and -, beginning with a letter or _");
    /* As in `dotnet test`, so that `A.B=$UNSET` leaves the file's value. */
    if (equals[1] == '\0')
        return true;
    XmlNode *element = xml_ensure(settings, g_strdelimit(key, ".", '/'));
    g_ptr_array_set_size(element->children, 0);
    g_string_assign(element->text, equals + 1);
    return true;
}

static bool is_parameter(const char *word)
{
    return g_ascii_strncasecmp(word + strspn(word, " "), PARAMETERS, strlen(PARAMETERS)) == 0;
}

/* A shell splits a parameter at each blank that is not quoted. */
static size_t words_in_setting(const char *const *words)
{
    const char *close = strstr(words[0], "name=\"") != NULL ? "\")" : ")";
    for (size_t count = 0; is_parameter(words[0]) && words[count] != NULL; count++)
        if (g_str_has_suffix(words[count], close))
            return count + 1;
    return 1;
}

const char *const *runsettings_words_end(const char *const *words)
{
    while (*words != NULL && **words != '-' && **words != '@')
        words += words_in_setting(words);
    return words;
}

static bool override(XmlNode *settings, const char *argument, GError **error)
{
    if (!fits_in_xml(argument))
        return fail(error, EXIT_USAGE, "XML holds only UTF-8 text without control characters");
    return is_parameter(argument) ? override_parameter(settings, argument, error)
                                  : override_element(settings, argument, error);
}

bool runsettings_override(XmlNode *settings, const char *const *words, GError **error)
{
    const char *const *end = runsettings_words_end(words);
    for (const char *const *word = words; word < end;) {
        ptrdiff_t position = word - words + 1;
        const char *const *next = word + words_in_setting(word);
        g_autoptr(GString) argument = g_string_new(*word++);
        while (word < next)
            g_string_append_printf(argument, " %s", *word++);
        if (!override(settings, argument->str, error))
            return fail_prefix(error, "cannot use word %td after `--`: ", position);
    }
    return true;
}

char *runsettings_path(const char *text, const char *folder)
{
    g_auto(GStrv) environment = g_get_environ();
    g_autofree char *expanded = saved_text_expand(text, environment);
    return g_canonicalize_filename(g_strdelimit(expanded, "\\", '/'), folder);
}

void runsettings_anchor(XmlNode *settings, const char *path)
{
    g_autofree char *results = xml_get(settings, RESULTS_FOLDER);
    if (results == NULL)
        return;
    g_autofree char *file = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *absolute = runsettings_path(results, folder);
    xml_set(settings, RESULTS_FOLDER, absolute);
}

char *runsettings_results_folder(const char *bytes, size_t length, const char *path,
                                 const char *const *words)
{
    g_autoptr(XmlNode) settings =
        bytes != NULL ? runsettings_parse(bytes, length, NULL) : xml_new("RunSettings");
    if (settings == NULL)
        return NULL;
    if (bytes != NULL)
        runsettings_anchor(settings, path);
    g_autofree char *results =
        runsettings_override(settings, words, NULL) ? xml_get(settings, RESULTS_FOLDER) : NULL;
    return results != NULL ? runsettings_path(results, NULL) : NULL;
}

char **runsettings_environment(const XmlNode *settings)
{
    char **environment = g_new0(char *, 1);
    const char *path = "RunConfiguration/EnvironmentVariables";
    for (EACH(const XmlNode, variable, xml_children(settings, path)))
        environment = g_environ_setenv(environment, variable->name, variable->text->str, false);
    return environment;
}

const char *runsettings_extension_name(const XmlNode *extension)
{
    static const char *const attributes[] = {"friendlyName", "uri", "assemblyQualifiedName"};
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++)
        if (!text_is_empty(xml_attribute(extension, attributes[i])))
            return xml_attribute(extension, attributes[i]);
    return extension->name;
}

GPtrArray *runsettings_extensions(const XmlNode *settings, const char *section, const char *list)
{
    GPtrArray *extensions = g_ptr_array_new();
    const XmlNode *parent = xml_child_any_case(xml_find(settings, section), list);
    for (size_t i = 0; parent != NULL && i < parent->children->len; i++)
        if (!text_is_word(xml_attribute(parent->children->pdata[i], "enabled"), "false"))
            g_ptr_array_add(extensions, parent->children->pdata[i]);
    return extensions;
}
