#include "formats/names.h"

#include "base/text.h"

#include <string.h>

/* One character for one, unlike g_utf8_casefold; and the dotless i and the long s stay apart from
 * I and S. */
static gunichar fold(gunichar character)
{
    if (character < 0x80)
        return (gunichar)g_ascii_toupper((char)character);
    gunichar upper = g_unichar_toupper(character);
    return upper < 0x80 ? character : upper;
}

char *name_fold(const char *name)
{
    if (g_str_is_ascii(name))
        return g_ascii_strup(name, -1);
    GString *folded = g_string_new(NULL);
    for (; *name != '\0'; name = g_utf8_next_char(name))
        g_string_append_unichar(folded, fold(g_utf8_get_char(name)));
    return g_string_free(folded, false);
}

bool name_equal(const char *left, const char *right)
{
    while (*left != '\0' && *right != '\0') {
        if (fold(g_utf8_get_char(left)) != fold(g_utf8_get_char(right)))
            return false;
        left = g_utf8_next_char(left);
        right = g_utf8_next_char(right);
    }
    return *left == *right;
}

const char *name_short_class(const Test *test)
{
    if (test->class_name == NULL)
        return "";
    const char *dot = strrchr(test->class_name, '.');
    return dot == NULL ? test->class_name : dot + 1;
}

char *name_namespace(const Test *test)
{
    const char *dot = test->class_name == NULL ? NULL : strrchr(test->class_name, '.');
    return dot == NULL ? g_strdup("") : g_strndup(test->class_name, dot - test->class_name);
}

/* "Ns.Class(1)" for Ns.Class(1).Method(2). Arguments may hold dots, so the display name is what
 * shows where the fixture ends. */
static char *nunit_fixture(const Test *test)
{
    const char *full = test->qualified_name;
    size_t class_length = strlen(test->class_name);
    if (full == NULL || test->display_name == NULL || !g_str_has_prefix(full, test->class_name) ||
        !g_str_has_suffix(full, test->display_name))
        return g_strdup(test->class_name);
    size_t length = strlen(full) - strlen(test->display_name);
    bool has_arguments = length > class_length + 1 && full[length - 1] == '.';
    return g_strndup(full, has_arguments ? length - 1 : class_length);
}

void name_visit_nunit_suites(const Test *test, NunitSuiteVisitor visitor, void *data)
{
    if (text_is_empty(test->class_name))
        return;
    g_autofree char *fixture = nunit_fixture(test);
    g_autofree char *path = g_strdup(test->class_name);
    char *name = path;
    for (char *dot; (dot = strchr(name, '.')) != NULL; name = dot + 1) {
        *dot = '\0';
        visitor(path, name, data);
        *dot = '.';
    }
    visitor(path, name, data);
    if (strcmp(fixture, path) != 0)
        visitor(fixture, fixture + (name - path), data);
    if (test->method != NULL) {
        g_autofree char *method = g_strconcat(fixture, ".", test->method, NULL);
        visitor(method, test->method, data);
    }
}

bool name_fits(const char *text, const char *pattern, char wildcard)
{
    /* Only the latest wildcard ever needs to take more. */
    const char *after_wildcard = NULL;
    const char *taken = NULL;
    while (*text != '\0') {
        if (*pattern == wildcard) {
            after_wildcard = ++pattern;
            taken = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_wildcard != NULL) {
            pattern = after_wildcard;
            text = ++taken;
        } else {
            return false;
        }
    }
    while (*pattern == wildcard)
        pattern++;
    return *pattern == '\0';
}

const char *name_without_class(const char *name, const char *class_name)
{
    size_t length = strlen(class_name);
    return g_str_has_prefix(name, class_name) && name[length] == '.' ? name + length + 1 : name;
}
