#include "model/test.h"

#include "base/collections.h"

#include <string.h>

Suite *suite_new(const char *name, Protocol protocol)
{
    return NEW(Suite, .name = g_strdup(name), .label = g_strdup(name), .protocol = protocol);
}

void suite_free(Suite *suite)
{
    if (suite == NULL)
        return;
    g_free(suite->name);
    g_free(suite->label);
    g_free(suite->folder);
    g_free(suite->path);
    g_free(suite->project);
    g_free(suite->target_framework);
    g_free(suite->framework_version);
    g_free(suite->settings_path);
    g_free(suite->filter);
    g_free(suite->tree_filter);
    g_free(suite->collect);
    g_free(suite->assets_path);
    g_strfreev(suite->arguments);
    g_strfreev(suite->coverage_arguments);
    g_strfreev(suite->variables);
    g_strfreev(suite->overrides);
    g_strfreev(suite->loggers);
    g_free(suite->results_folder);
    g_free(suite->verbosity);
    g_free(suite->config_path);
    g_free(suite->working_folder);
    g_free(suite->hits_folder);
    g_free(suite->hang_timeout);
    g_free(suite->crash_dump);
    g_free(suite->hang_dump);
    g_free(suite->diag_path);
    g_free(suite->testhost);
    g_strfreev(suite->adapters);
    g_strfreev(suite->list_argv);
    g_strfreev(suite->command_argv);
    g_free(suite);
}

char *suite_unescape(const Suite *suite, const char *text)
{
    if (text == NULL || suite == NULL || !suite->has_escaped_flags)
        return g_strdup(text);
    GString *plain = g_string_new(NULL);
    for (const char *at = text; *at != '\0'; at++) {
        bool is_escape = at[0] == '%' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2]);
        int code = is_escape ? g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]) : 0;
        if (code == 0) {
            g_string_append_c(plain, *at);
            continue;
        }
        g_string_append_unichar(plain, (gunichar)code);
        at += 2;
    }
    return g_string_free(plain, false);
}

const char *protocol_name(Protocol protocol)
{
    static const char *const names[] = {"vstest", "mtp", "command"};
    return names[protocol];
}

const char *framework_name(FrameworkId framework)
{
    static const char *const names[] = {"other", "xunit2", "xunit3", "nunit", "mstest", "tunit"};
    return names[framework];
}

static void trait_clear(void *data)
{
    Trait *trait = data;
    g_ref_string_release(trait->name);
    g_ref_string_release(trait->value);
}

Test *test_new(const Suite *suite)
{
    return NEW(Test, .suite = suite, .traits = array_new(sizeof(Trait), trait_clear));
}

void test_free(Test *test)
{
    if (test == NULL)
        return;
    g_free(test->id);
    g_free(test->name);
    g_free(test->display_name);
    g_free(test->qualified_name);
    g_free(test->class_name);
    g_free(test->method);
    g_array_unref(test->traits);
    g_free(test->wire);
    g_free(test);
}

void test_add_trait(Test *test, const char *name, const char *value)
{
    for (EACH_AT(const Trait, known, test->traits))
        if (strcmp(known->name, name) == 0 && strcmp(known->value, value) == 0)
            return;
    /* Interned, since a large suite repeats a few traits on every test. */
    Trait trait = {g_ref_string_new_intern(name), g_ref_string_new_intern(value)};
    g_array_append_val(test->traits, trait);
}

char *test_full_name(const char *class_name, const char *display_name)
{
    size_t length = strlen(class_name);
    if (length == 0 || (g_str_has_prefix(display_name, class_name) && display_name[length] == '.'))
        return g_strdup(display_name);
    return g_strconcat(class_name, ".", display_name, NULL);
}

char *test_method_key(const Test *test)
{
    return g_strconcat(test->class_name, ".", test->method, NULL);
}

char *test_row_name(const Test *test, const char *display_name)
{
    if (strcmp(display_name, test->display_name) == 0)
        return g_strdup(test->name);
    /* What stands before the display name is the class, with its fixture's arguments. */
    size_t whole = strlen(test->name), own = strlen(test->display_name);
    g_autofree char *fixture =
        whole > own ? g_strndup(test->name, whole - own - 1) : g_strdup(test->class_name);
    return test_full_name(fixture, display_name);
}

Test *test_copy_as_row(const Test *test, const char *display_name)
{
    Test *copy = test_new(test->suite);
    copy->id = g_strdup(test->id);
    copy->name = test_row_name(test, display_name);
    copy->display_name = g_strdup(display_name);
    copy->qualified_name = g_strdup(test->qualified_name);
    copy->class_name = g_strdup(test->class_name);
    copy->method = g_strdup(test->method);
    copy->is_explicit = test->is_explicit;
    for (EACH_AT(const Trait, trait, test->traits))
        test_add_trait(copy, trait->name, trait->value);
    return copy;
}

bool test_has_class_arguments(const Test *test)
{
    return g_str_has_prefix(test->name, test->class_name) &&
           strspn(test->name + strlen(test->class_name), "(<") > 0;
}

const char *test_usage_key(const Test *test)
{
    return test->suite->protocol == PROTOCOL_COMMAND ? test->name : test->class_name;
}
