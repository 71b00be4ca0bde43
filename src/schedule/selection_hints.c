#include "schedule/selection_hints.h"

#include "base/collections.h"
#include "base/text.h"
#include "formats/filter/filter.h"
#include "formats/filter/tree_filter.h"
#include "formats/names.h"
#include "schedule/selection_nearest.h"

#include <string.h>

static const char *property_of(const QueryNode *term, const HintSources *sources)
{
    return sources->query->properties->pdata[term->wanted.property];
}

typedef bool (*Role)(const char *name, const Test *test);

static bool is_class(const char *name, const Test *test)
{
    return test->class_name != NULL &&
           (name_equal(name, test->class_name) || name_equal(name, name_short_class(test)));
}

static bool is_namespace(const char *name, const Test *test)
{
    size_t length = strlen(name);
    return test->class_name != NULL && g_ascii_strncasecmp(test->class_name, name, length) == 0 &&
           test->class_name[length] == '.';
}

static bool is_method(const char *name, const Test *test)
{
    return test->method != NULL && name_equal(name, test->method);
}

/* A test for which the value of an equality plays that role, or NULL. */
static const Test *find_role(const QueryNode *term, const HintSources *sources, Role role)
{
    for (size_t i = 0; term->kind == QUERY_EQUALS && i < sources->tests->len; i++)
        if (role(term->wanted.value, sources->tests->pdata[i]))
            return sources->tests->pdata[i];
    return NULL;
}

static char *suggest(const char *finding, const char *property, const char *comparison,
                     const char *value)
{
    g_autofree char *term = filter_term(property, comparison, value);
    return g_strdup_printf("%s; try \"%s\"", finding, term);
}

static char *filter_role_hint(const QueryNode *term, const HintSources *sources)
{
    const char *property = property_of(term, sources);
    bool wants_class = name_equal(property, FILTER_CLASS);
    if (!wants_class && !name_equal(property, FILTER_QUALIFIED_NAME) &&
        !name_equal(property, FILTER_NAME) && !name_equal(property, FILTER_DISPLAY_NAME))
        return NULL;
    const Test *test = find_role(term, sources, is_class);
    if (test != NULL)
        return suggest(wants_class ? "a class is named with its namespace"
                                   : "that is a class, not a test",
                       FILTER_CLASS, "=", test->class_name);
    if (find_role(term, sources, is_namespace) != NULL) {
        g_autofree char *prefix = g_strconcat(term->wanted.value, ".", NULL);
        return suggest(wants_class ? "that is a namespace, not a class"
                                   : "that is a namespace, not a test",
                       FILTER_QUALIFIED_NAME, "~", prefix);
    }
    test = find_role(term, sources, is_method);
    return test == NULL ? NULL : suggest("that is a method", FILTER_NAME, "=", test->method);
}

/* The properties that tests have. The array ends in NULL and borrows the names. */
static GPtrArray *known_properties(const GPtrArray *tests)
{
    static const char *const own[] = {FILTER_QUALIFIED_NAME, FILTER_CLASS, FILTER_NAME,
                                      FILTER_DISPLAY_NAME, FILTER_ID};
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        g_ptr_array_add(names, (char *)own[i]);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (EACH(const Test, test, tests))
        for (EACH_AT(const Trait, trait, test->traits))
            if (g_hash_table_add(seen, trait->name))
                g_ptr_array_add(names, trait->name);
    if (g_hash_table_contains(seen, "Category"))
        g_ptr_array_add(names, "TestCategory");
    g_ptr_array_add(names, NULL);
    return names;
}

/* The known name that `property` begins or misspells, or NULL. */
static const char *meant_property(const char *property, const char *const *known)
{
    size_t length = strlen(property);
    for (const char *const *name = known; *name != NULL; name++)
        if (g_ascii_strncasecmp(*name, property, length) == 0)
            return *name;
    size_t distance;
    const char *nearest = text_nearest(property, known, &distance);
    return distance <= (length + 2) / 3 ? nearest : NULL;
}

static char *property_hint(const QueryNode *term, const HintSources *sources)
{
    const char *property = property_of(term, sources);
    for (size_t i = 0; i < sources->facts->len; i++)
        if (query_facts_have(sources->facts->pdata[i], term->wanted.property))
            return NULL;
    g_autoptr(GPtrArray) known = known_properties(sources->tests);
    const char *meant = meant_property(property, (const char *const *)known->pdata);
    g_autofree char *finding = g_strdup_printf("no test has the property %s", property);
    if (meant == NULL || name_equal(meant, property))
        return g_steal_pointer(&finding);
    return suggest(finding, meant, term->kind == QUERY_EQUALS ? "=" : "~", term->wanted.value);
}

char *hint_for_filter(const QueryNode *term, const HintSources *sources)
{
    char *hint = filter_role_hint(term, sources);
    if (hint == NULL)
        hint = property_hint(term, sources);
    if (hint != NULL)
        return hint;
    g_autofree char *nearest = nearest_value(term, sources->facts);
    if (nearest == NULL)
        return NULL;
    g_autofree char *corrected =
        filter_term(property_of(term, sources), term->kind == QUERY_EQUALS ? "=" : "~", nearest);
    return g_strdup_printf("the nearest is \"%s\"", corrected);
}

static char *tree_role_hint(const QueryNode *term, const HintSources *sources)
{
    const char *level = property_of(term, sources);
    const Test *test = find_role(term, sources, is_class);
    if (test != NULL) {
        g_autofree char *space = name_namespace(test);
        return g_strdup_printf("%s; try \"/*/%s/%s/*\"",
                               strcmp(level, TREE_CLASS) == 0
                                   ? "a class and its namespace are separate levels"
                                   : "that is a class, which is the third level",
                               space[0] == '\0' ? "*" : space, name_short_class(test));
    }
    if (find_role(term, sources, is_namespace) != NULL)
        return g_strdup_printf("%s; try \"/*/%s*/*/*\"",
                               strcmp(level, TREE_NAMESPACE) == 0
                                   ? "that namespace holds only other namespaces"
                                   : "that is a namespace, which is the second level",
                               term->wanted.value);
    test = find_role(term, sources, is_method);
    if (test == NULL)
        return NULL;
    return g_strdup_printf("that is a method, which is the fourth level; try \"/*/*/*/%s\"",
                           test->method);
}

char *hint_for_tree_filter(const QueryNode *term, const HintSources *sources)
{
    char *hint = tree_role_hint(term, sources);
    if (hint != NULL)
        return hint;
    const char *level = property_of(term, sources);
    g_autofree char *nearest = nearest_value(term, sources->facts);
    if (nearest == NULL)
        return g_strdup_printf("no test has a %s", level);
    return g_strdup_printf("the nearest %s is \"%s\"", level,
                           g_strdelimit(nearest, TREE_TRAIT_SEPARATOR, '='));
}
