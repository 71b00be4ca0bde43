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
    g_autofree char *spelled = target_spell(name);
    return g_str_equal(word, spelled)                            ? MATCH_SPELLED
           : g_str_equal(word, name) || g_str_equal(word, shown) ? MATCH_NAME
           : g_str_equal(word, key)                              ? MATCH_METHOD
           : ends_at_dot(shown, word)                            ? MATCH_NAME_END
           : ends_at_dot(key, word)                              ? MATCH_METHOD_END
           : strcasestr(shown, word) != NULL                     ? MATCH_PART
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

/* Tests of one name cannot be told apart, whatever their methods. */
static bool are_namesakes(const GPtrArray *tests)
{
    const Test *first = tests->pdata[0];
    for (EACH(const Test, test, tests))
        if (test->suite != first->suite || !g_str_equal(test->name, first->name))
            return false;
    return true;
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
    return g_hash_table_size(methods) == 1 || are_namesakes(tests) ||
           fail(error, EXIT_USAGE,
                "\"%s\" names %u tests; give more of the name, or write SUITE" SUITE_SEPARATOR
                "NAME:%s",
                word, g_hash_table_size(methods), list->str);
}

size_t test_lookup_suite_length(const char *word, const char *suite_name, const char *label)
{
    for (const char *const *prefix = WORDS("", suite_name, label); *prefix != NULL; prefix++) {
        size_t length = strlen(*prefix) + strlen(SUITE_SEPARATOR);
        if (g_str_has_prefix(word, *prefix) &&
            g_str_has_prefix(word + strlen(*prefix), SUITE_SEPARATOR))
            return word[length] != '\0' ? length : 0;
    }
    return 0;
}

/* The tests that are named best so far. */
typedef struct {
    GPtrArray *tests;
    const Suite *preferred;
    int rank;
} Best;

static void consider(Best *best, Test *test, Match match)
{
    int rank = 2 * (int)match + (test->suite == best->preferred);
    if (match == MATCH_NONE || rank < best->rank)
        return;
    if (rank > best->rank)
        g_ptr_array_set_size(best->tests, 0);
    best->rank = rank;
    g_ptr_array_add(best->tests, test);
}

static Match match_test(const char *word, const Test *test)
{
    return test_lookup_match(word, test->name, test->class_name, test->method);
}

/* How well `stem`, which is a row's name without its arguments, names a test that may give it. */
static Match match_stem(const char *stem, const Test *test)
{
    g_autofree char *spelled = target_spell(test->name);
    if (test->has_live_data && g_str_has_prefix(spelled, stem) && spelled[strlen(stem)] == '(')
        return MATCH_METHOD;
    Match match = match_test(stem, test);
    bool is_whole_name = match >= MATCH_NAME || match == MATCH_NAME_END;
    return is_whole_name || (match > MATCH_PART && test->has_live_data) ? match : MATCH_NONE;
}

/* Discovery may know a row only by its method, or under other arguments. Returns its name. */
static char *find_row(Best *best, const char *word, const GPtrArray *tests,
                      const PastTest *recorded)
{
    for (EACH(Test, test, recorded != NULL ? tests : NULL))
        if (g_str_equal(test->class_name, recorded->class_name) &&
            g_str_equal(test->method, recorded->method))
            consider(best, test, MATCH_METHOD);
    if (best->rank > 0)
        return g_strdup(recorded->name);
    for (size_t cut = strlen(word); cut-- > 1;) {
        if (word[cut] != '(' && word[cut] != '<')
            continue;
        g_autofree char *stem = g_strchomp(g_strndup(word, cut));
        for (EACH(Test, test, tests))
            consider(best, test, match_stem(stem, test));
        if (best->rank == 0)
            continue;
        const Test *first = best->tests->pdata[0];
        Match match = match_test(stem, first);
        g_autofree char *key = test_method_key(first);
        g_autofree char *whole = g_strconcat(match == MATCH_NAME_END     ? first->name
                                             : match == MATCH_METHOD_END ? key
                                                                         : stem,
                                             word + strlen(stem), NULL);
        return target_unspell(whole);
    }
    return NULL;
}

/* Leaves `out` without tests where none matches. */
static void find_among(const char *word, const GPtrArray *tests, LookupHints hints, Target *out)
{
    Best best = {out->tests, hints.suite};
    for (EACH(Test, test, tests))
        consider(&best, test, match_test(word, test));
    /* A row's whole name may be a part of another's. */
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    out->name = best.rank / 2 <= MATCH_PART && (best.rank == 0 || hints.recorded != NULL)
                    ? find_row(&(Best){rows, hints.suite}, word, tests, hints.recorded)
                    : NULL;
    out->is_row = out->name != NULL;
    if (out->is_row) {
        g_ptr_array_set_size(out->tests, 0);
        g_ptr_array_extend(out->tests, rows, NULL, NULL);
    } else if (out->tests->len > 0) {
        const Test *first = out->tests->pdata[0];
        out->name = are_namesakes(out->tests) ? g_strdup(first->name) : test_method_key(first);
    }
}

bool test_lookup_find(const char *word, const GPtrArray *tests, LookupHints hints, Target *out,
                      GError **error)
{
    *out = (Target){g_ptr_array_new()};
    g_autoptr(GPtrArray) of_suite = g_ptr_array_new();
    size_t name_at = 0;
    for (EACH(Test, test, tests)) {
        size_t length = test_lookup_suite_length(word, test->suite->name, test->suite->label);
        if (length > 0 && (name_at == 0 || length == name_at)) {
            name_at = length;
            g_ptr_array_add(of_suite, test);
        }
    }
    find_among(word + name_at, of_suite, hints, out);
    if (out->tests->len == 0)
        find_among(word, tests, hints, out);
    return out->tests->len > 0 ? check_one_method(word, out->tests, error)
                               : refuse_unknown(word, tests, error);
}
