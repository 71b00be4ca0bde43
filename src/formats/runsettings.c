#include "formats/runsettings.h"

#include <string.h>

#define VARIABLES "RunConfiguration/EnvironmentVariables"

enum {
    MAX_NAMES = 32
};

XmlNode *runsettings_parse(const char *bytes, size_t length, GError **error)
{
    g_autoptr(XmlNode) settings = xml_parse(bytes, length, error);
    if (settings != NULL && g_ascii_strcasecmp(settings->name, "RunSettings") != 0) {
        fail(error, EXIT_USAGE, "the root element is <%s>; a settings file needs <RunSettings>",
             settings->name);
        return NULL;
    }
    return g_steal_pointer(&settings);
}

static bool refuse(GError **error, const char *argument, const char *why)
{
    g_autofree char *printable = text_printable(argument, TEXT_LINE);
    return fail(error, EXIT_USAGE, "cannot use the setting \"%s\": %s", printable, why);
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

static XmlNode *add_child(XmlNode *parent, const char *name)
{
    XmlNode *child = xml_new(name);
    g_ptr_array_add(parent->children, child);
    return child;
}

/* Sets every parameter of that name, since adapters differ on which of several they read. */
static void set_parameter(XmlNode *parameters, const char *name, const char *value)
{
    bool is_set = false;
    for (size_t i = 0; i < parameters->children->len; i++) {
        XmlNode *parameter = parameters->children->pdata[i];
        if (g_strcmp0(xml_attribute(parameter, "name"), name) == 0) {
            xml_set_attribute(parameter, "value", value);
            is_set = true;
        }
    }
    if (!is_set) {
        XmlNode *parameter = add_child(parameters, "Parameter");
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
        return refuse(error, argument,
                      "write 'TestRunParameters.Parameter(name=\"NAME\",value=\"VALUE\")'");
    g_autofree char *name = g_match_info_fetch_named(match, "name");
    g_autofree char *value = g_match_info_fetch_named(match, "value");
    set_parameter(xml_ensure(settings, "TestRunParameters"), name, value);
    return true;
}

/* Unlike other elements, variables differ by case. */
static XmlNode *ensure_variable(XmlNode *variables, const char *name)
{
    for (size_t i = 0; i < variables->children->len; i++) {
        XmlNode *variable = variables->children->pdata[i];
        if (strcmp(variable->name, name) == 0)
            return variable;
    }
    return add_child(variables, name);
}

static bool override_element(XmlNode *settings, const char *argument, GError **error)
{
    const char *equals = strchr(argument, '=');
    g_autofree char *key = g_strstrip(g_strndup(argument, equals == NULL ? 0 : equals - argument));
    g_auto(GStrv) names = g_strsplit(key, ".", -1);
    if (argument[0] == '-')
        return refuse(error, argument,
                      "only runsettings follow `--`. Select tests with --filter; a host's own "
                      "options go in the project's TestingPlatformCommandLineArguments");
    if (names[0] == NULL || g_strv_length(names) > MAX_NAMES || equals == NULL)
        return refuse(error, argument, "write it like NUnit.DefaultTimeout=5000");
    for (char **name = names; *name != NULL; name++)
        if (!is_element_name(*name))
            return refuse(error, argument,
                          "each name between the dots must be an XML name: letters, digits, _ "
                          "and -, beginning with a letter or _");
    XmlNode *element = settings;
    for (char **name = names; *name != NULL; name++)
        element = element == xml_find(settings, VARIABLES) ? ensure_variable(element, *name)
                                                           : xml_ensure(element, *name);
    g_ptr_array_set_size(element->children, 0);
    g_string_assign(element->text, equals + 1);
    return true;
}

bool runsettings_override(XmlNode *settings, const char *argument, GError **error)
{
    static const char parameters[] = "TestRunParameters";
    if (!fits_in_xml(argument))
        return refuse(error, argument, "XML holds only UTF-8 text without control characters");
    if (g_ascii_strncasecmp(argument + strspn(argument, " "), parameters, strlen(parameters)) == 0)
        return override_parameter(settings, argument, error);
    return override_element(settings, argument, error);
}

char **runsettings_environment(const XmlNode *settings)
{
    char **environment = g_new0(char *, 1);
    const XmlNode *variables = xml_find(settings, VARIABLES);
    for (size_t i = 0; variables != NULL && i < variables->children->len; i++) {
        const XmlNode *variable = variables->children->pdata[i];
        environment = g_environ_setenv(environment, variable->name, variable->text->str, false);
    }
    return environment;
}

static const char *extension_name(const XmlNode *extension)
{
    static const char *const attributes[] = {"friendlyName", "uri", "assemblyQualifiedName"};
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++)
        if (!text_is_empty(xml_attribute(extension, attributes[i])))
            return xml_attribute(extension, attributes[i]);
    return extension->name;
}

GPtrArray *runsettings_unsupported(const XmlNode *settings)
{
    static const char *const paths[] = {
        "DataCollectionRunSettings/DataCollectors",
        "InProcDataCollectionRunSettings/InProcDataCollectors",
        "LoggerRunSettings/Loggers",
    };
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        const XmlNode *list = xml_find(settings, paths[i]);
        for (size_t j = 0; list != NULL && j < list->children->len; j++) {
            const XmlNode *extension = list->children->pdata[j];
            const char *enabled = xml_attribute(extension, "enabled");
            if (enabled == NULL || g_ascii_strcasecmp(enabled, "false") != 0)
                g_ptr_array_add(names, g_strdup(extension_name(extension)));
        }
    }
    return names;
}
