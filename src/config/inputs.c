#include "config/inputs.h"

#define LOCAL_FOLDER "\x01"

static bool is_in_name(char letter)
{
    return g_ascii_isalnum(letter) || (letter != '\0' && strchr("._-", letter) != NULL);
}

/* Of the longest local folder that stands at `at` as a whole; or 0. */
static size_t local_length(const Inputs *inputs, const char *at)
{
    size_t most = 0;
    for (char **folder = inputs->local_folders; *folder != NULL; folder++) {
        size_t length = strlen(*folder) - g_str_has_suffix(*folder, "/");
        if (strncmp(at, *folder, length) == 0 && !is_in_name(at[length]))
            most = MAX(most, length);
    }
    return most;
}

static void add_field(Inputs *inputs, const char *field)
{
    for (const char *at = field; *at != '\0';) {
        bool starts_host = at >= field + 2 && g_str_has_prefix(at - 2, "://");
        bool starts_path = *at == '/' && (at == field || !is_in_name(at[-1])) && !starts_host;
        size_t length = starts_path ? local_length(inputs, at) : 0;
        g_string_append_len(inputs->text, length > 0 ? LOCAL_FOLDER : at, 1);
        at += MAX(length, 1);
    }
    g_string_append_c(inputs->text, '\0');
}

static void add_heading(Inputs *inputs, const char *label, size_t count)
{
    g_string_append_printf(inputs->text, "%zu %s%c", count, label, '\0');
}

void inputs_add_words(Inputs *inputs, const char *label, const char *const *words)
{
    if (words == NULL || *words == NULL)
        return;
    add_heading(inputs, label, g_strv_length((char **)words));
    for (; *words != NULL; words++)
        add_field(inputs, *words);
}

static int by_text(const void *left, const void *right, void *unused)
{
    return strcmp(left, right);
}

static GTree *sorted_new(void)
{
    return g_tree_new_full(by_text, NULL, g_free, NULL);
}

static gboolean add_pair(void *name, void *value, void *inputs)
{
    add_field(inputs, name);
    add_field(inputs, value);
    return false;
}

void inputs_add_pairs(Inputs *inputs, const char *label, const char *const *pairs,
                      bool ignores_case)
{
    g_autoptr(GTree) values = sorted_new();
    for (; pairs != NULL && *pairs != NULL; pairs++) {
        size_t length = strcspn(*pairs, "=");
        g_tree_insert(values,
                      ignores_case ? g_ascii_strup(*pairs, (gssize)length)
                                   : g_strndup(*pairs, length),
                      (char *)*pairs + length);
    }
    if (g_tree_nnodes(values) > 0)
        add_heading(inputs, label, g_tree_nnodes(values));
    g_tree_foreach(values, add_pair, inputs);
}

void inputs_add_json(Inputs *inputs, const char *label, const json_t *object)
{
    g_autofree char *text =
        json_object_size(object) > 0 ? json_dumps(object, JSON_SORT_KEYS | JSON_COMPACT) : NULL;
    inputs_add_words(inputs, label, KEYS(text));
}

/* The sort is stable, so namesakes keep their order, which decides between them. */
static int by_element(const void *left, const void *right)
{
    const XmlNode *a = *(XmlNode *const *)left, *b = *(XmlNode *const *)right;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : g_strcmp0(xml_attribute(a, "name"), xml_attribute(b, "name"));
}

static void add_element(Inputs *inputs, const XmlNode *node)
{
    g_autoptr(GTree) attributes = sorted_new();
    for (size_t i = 0; i < node->attributes->len; i += 2)
        g_tree_insert(attributes, g_strdup(node->attributes->pdata[i]),
                      node->attributes->pdata[i + 1]);
    add_heading(inputs, node->name, g_tree_nnodes(attributes));
    g_tree_foreach(attributes, add_pair, inputs);
    add_field(inputs, node->children->len == 0 ? node->text->str : "");
    g_ptr_array_sort(node->children, by_element);
    add_heading(inputs, "children", node->children->len);
    for (size_t i = 0; i < node->children->len; i++)
        add_element(inputs, node->children->pdata[i]);
}

void inputs_add_runsettings(Inputs *inputs, const char *label, const XmlNode *settings)
{
    g_autoptr(XmlNode) copy = xml_copy(settings);
    /* Each job may name its reports differently, and no test sees that. */
    xml_remove(copy, "LoggerRunSettings");
    xml_remove(copy, "RunConfiguration/ResultsDirectory");
    const XmlNode *general = xml_find(copy, "RunConfiguration");
    if (general != NULL && general->children->len == 0)
        xml_remove(copy, "RunConfiguration");
    if (copy->children->len == 0)
        return;
    add_heading(inputs, label, 1);
    add_element(inputs, copy);
}

static void add_service(Inputs *inputs, const ServiceConfig *service)
{
    const char *preset = service->preset < PRESET_NONE ? preset_names[service->preset] : "";
    inputs_add_words(
        inputs, "service",
        KEYS(service->name, preset, service->user, service->database, service->password));
    inputs_add_words(inputs, "command", (const char *const *)service->argv);
    inputs_add_words(inputs, "prepare", (const char *const *)service->prepare_argv);
    inputs_add_words(inputs, "connection", KEYS(service->connection));
    inputs_add_pairs(inputs, "env", (const char *const *)service->variables, false);
}

void inputs_add_config(Inputs *inputs, const Config *config, const char *const *variables)
{
    for (size_t i = 0; i < config->services->len; i++)
        add_service(inputs, config->services->pdata[i]);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (config->variables != NULL)
        g_strv_builder_addv(builder, (const char **)config->variables);
    g_strv_builder_addv(builder, (const char **)variables);
    g_auto(GStrv) all = g_strv_builder_end(builder);
    inputs_add_pairs(inputs, "variables", (const char *const *)all, false);
}
