#include "drivers/test_names.h"

#include "base/text.h"

#include <string.h>

char *name_of_class(const char *spelling)
{
    GString *name = g_string_new(NULL);
    int depth = 0;
    for (const char *at = spelling; *at != '\0'; at++) {
        /* F# lets a name hold a comma, so only the start of an assembly's full name ends one. */
        bool assembly_follows = *at == ',' && strstr(at, ", Version=") != NULL;
        if (depth == 0 && (*at == '(' || *at == '[' || assembly_follows))
            break;
        if (*at == '`' && depth == 0)
            at += strspn(at + 1, G_CSET_DIGITS);
        else if (*at == '<' || (*at == '>' && depth > 0))
            depth += *at == '<' ? 1 : -1;
        else if (depth == 0)
            g_string_append_c(name, *at);
    }
    return g_strchomp(g_string_free(name, false));
}

char *name_of_method(const char *spelling)
{
    size_t length = strcspn(spelling, "(<`");
    return g_strchomp(g_strndup(spelling, length > 0 ? length : strlen(spelling)));
}

/* The length of the class in a qualified name; 0 when it has none. */
static size_t class_length(const char *qualified_name, const char *display_name)
{
    /* A display name that ends the qualified one may hold any number of dots. */
    size_t whole = strlen(qualified_name), last = strlen(display_name);
    if (whole > last + 1 && g_str_has_suffix(qualified_name, display_name) &&
        qualified_name[whole - last - 1] == '.')
        return whole - last - 1;
    const char *dot = g_strrstr_len(qualified_name, (gssize)strcspn(qualified_name, "("), ".");
    return dot == NULL ? 0 : (size_t)(dot - qualified_name);
}

void names_assign(Test *test, const char *fixture, const char *method, const char *qualified_name,
                  const char *display_name)
{
    if (text_is_empty(display_name))
        display_name = text_is_empty(qualified_name) ? test->id : qualified_name;
    const char *longest = text_is_empty(qualified_name) ? display_name : qualified_name;
    size_t length = class_length(longest, display_name);
    if (!text_is_empty(fixture) && g_str_has_prefix(longest, fixture) &&
        longest[strlen(fixture)] == '.')
        length = strlen(fixture);
    g_autofree char *own = text_is_empty(fixture) ? g_strndup(longest, length) : g_strdup(fixture);

    test->display_name = g_strdup(display_name);
    test->class_name = own[0] != '\0' ? name_of_class(own) : g_strdup(test->suite->name);
    test->method = name_of_method(text_is_empty(method) ? longest + length + (length > 0) : method);
    test->name = test_full_name(own, display_name);
    test->qualified_name =
        text_is_empty(qualified_name) ? test_method_key(test) : g_strdup(qualified_name);
}
