#include "diagnose/test_lookup.h"

#include "base/collections.h"
#include "base/error.h"
#include "base/text.h"

#define MOST_LISTED 10

static bool ends_at_dot(const char *name, const char *word)
{
    size_t whole = strlen(name), own = strlen(word);
    return own < whole && g_str_has_suffix(name, word) &&
           strchr(".+", name[whole - own - 1]) != NULL;
}

Match test_lookup_match(const char *word, const char *name, const char *class_name,
                        const char *method)
{
    g_autofree char *shown = text_printable(name, TEXT_LINE),
                    *key = g_strconcat(class_name, ".", method, NULL);
    return g_str_equal(word, name) || g_str_equal(word, shown) ? MATCH_NAME
           : g_str_equal(word, key)                            ? MATCH_METHOD
           : ends_at_dot(shown, word)                          ? MATCH_NAME_END
           : ends_at_dot(key, word)                            ? MATCH_METHOD_END
           : strcasestr(shown, word) != NULL                   ? MATCH_PART
                                                               : MATCH_NONE;
}

static bool refuse_unknown(const char *word, const GPtrArray *tests, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (EACH(Test, test, tests))
        g_ptr_array_add(names, strchr(word, '.') != NULL ? test->name : test->method);
    g_ptr_array_add(names, NULL);
    return fail(error, EXIT_USAGE,
                "no selected test is named \"%s\"; the nearest is %s. `lanes list` prints them all",
                word, text_nearest(word, (const char *const *)names->pdata, NULL));
}

static bool check_one_method(const char *word, const GPtrArray *tests, GError **error)
{
    g_autoptr(GHashTable) methods = table_by_text(NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    for (EACH(const Test, test, tests)) {
        char *line =
            g_strdup_printf("\n  %s.%s  in %s", test->class_name, test->method, test->suite->label);
        if (g_hash_table_add(methods, line) && g_hash_table_size(methods) <= MOST_LISTED)
            g_string_append(list, line);
    }
    return g_hash_table_size(methods) == 1 ||
           fail(error, EXIT_USAGE,
                "\"%s\" names %u tests; give more of the name, or its suite as the target:%s", word,
                g_hash_table_size(methods), list->str);
}

bool test_lookup_find(const char *word, const GPtrArray *tests, const char *suite, Target *out,
                      GError **error)
{
    *out = (Target){g_ptr_array_new()};
    /* Discovery may know a row only by its method. */
    g_autofree char *method = g_strchomp(g_strndup(word, strcspn(word, "(")));
    const char *words[] = {word, method};
    int best = 0;
    for (size_t w = 0; w < G_N_ELEMENTS(words) && best == 0; w++) {
        out->is_row = w > 0;
        for (EACH(Test, test, tests)) {
            Match match = test_lookup_match(words[w], test->name, test->class_name, test->method);
            int rank = 2 * (int)match + (g_strcmp0(suite, test->suite->label) == 0);
            if (match == MATCH_NONE || rank < best ||
                (w > 0 && (match == MATCH_PART || !test->has_live_data)))
                continue;
            if (rank > best)
                g_ptr_array_set_size(out->tests, 0);
            best = rank;
            g_ptr_array_add(out->tests, test);
        }
    }
    if (best == 0)
        return refuse_unknown(word, tests, error);
    const Test *first = out->tests->pdata[0];
    out->name = out->is_row            ? test_full_name(first->class_name, word)
                : out->tests->len == 1 ? g_strdup(first->name)
                                       : test_method_key(first);
    return check_one_method(word, out->tests, error);
}
