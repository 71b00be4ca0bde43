#include "run/core/result_matcher.h"

#include "base/collections.h"

#include <string.h>

struct ResultMatcher {
    GHashTable *discovered;
    const Request *request;
    GHashTable *open;    /* the requested Tests that have no result */
    GHashTable *by_id;   /* -> GQueue of requested Tests, from which matched ones drop out */
    GHashTable *by_name; /* the same; made when the first new id comes */
    /* How many new rows have come: by test_method_key, or by class where the method is unknown. */
    GHashTable *new_in_method, *new_in_class;
    GHashTable *methods; /* the test_method_key of every requested test; made with by_name */
};

static GHashTable *index_by(const GPtrArray *tests, size_t field)
{
    GHashTable *index =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free);
    for (size_t i = 0; i < tests->len; i++) {
        char *key = G_STRUCT_MEMBER(char *, tests->pdata[i], field);
        GQueue *queue = g_hash_table_lookup(index, key);
        if (queue == NULL)
            g_hash_table_insert(index, key, queue = g_queue_new());
        g_queue_push_tail(queue, tests->pdata[i]);
    }
    return index;
}

ResultMatcher *matcher_new(GHashTable *discovered, const Request *request)
{
    ResultMatcher *matcher = NEW(
        ResultMatcher, .discovered = discovered, .request = request,
        .open = g_hash_table_new(NULL, NULL), .by_id = index_by(request->tests, offsetof(Test, id)),
        .new_in_method = table_by_text(NULL), .new_in_class = table_by_text(NULL),
        .methods = table_by_text(NULL));
    for (size_t i = 0; i < request->tests->len; i++)
        g_hash_table_add(matcher->open, request->tests->pdata[i]);
    return matcher;
}

void matcher_free(ResultMatcher *matcher)
{
    g_hash_table_unref(matcher->open);
    g_hash_table_unref(matcher->by_id);
    g_clear_pointer(&matcher->by_name, g_hash_table_unref);
    g_hash_table_unref(matcher->new_in_method);
    g_hash_table_unref(matcher->new_in_class);
    g_hash_table_unref(matcher->methods);
    g_free(matcher);
}

bool matcher_is_dependency(const ResultMatcher *matcher, const Test *test)
{
    return !g_hash_table_contains(matcher->by_id, test->id) &&
           g_hash_table_contains(matcher->discovered, test->id);
}

/* Closes the open test with that display name, or else the first open one. */
static const Test *close_one(ResultMatcher *matcher, GQueue *candidates, const char *display_name)
{
    if (candidates == NULL)
        return NULL;
    while (!g_queue_is_empty(candidates) &&
           !g_hash_table_contains(matcher->open, g_queue_peek_head(candidates)))
        g_queue_pop_head(candidates);
    const Test *chosen = g_queue_peek_head(candidates);
    for (GList *link = candidates->head; link != NULL; link = link->next) {
        const Test *test = link->data;
        if (g_hash_table_contains(matcher->open, test) &&
            strcmp(test->display_name, display_name) == 0) {
            chosen = test;
            break;
        }
    }
    g_hash_table_remove(matcher->open, chosen);
    return chosen;
}

static int count_of(GHashTable *counts, const char *key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(counts, key));
}

static void count_one(GHashTable *counts, const char *key)
{
    g_hash_table_insert(counts, g_strdup(key), GINT_TO_POINTER(count_of(counts, key) + 1));
}

static const Test *match_new_id(ResultMatcher *matcher, const Test *test, const char *display_name)
{
    const GPtrArray *tests = matcher->request->tests;
    if (matcher->by_name == NULL) {
        matcher->by_name = index_by(tests, offsetof(Test, name));
        for (size_t i = 0; i < tests->len; i++)
            g_hash_table_add(matcher->methods, test_method_key(tests->pdata[i]));
    }
    g_autofree char *name = test_row_name(test, display_name);
    const Test *same =
        close_one(matcher, g_hash_table_lookup(matcher->by_name, name), display_name);
    if (same != NULL)
        return same;
    g_autofree char *method = test_method_key(test);
    if (g_hash_table_contains(matcher->methods, method))
        count_one(matcher->new_in_method, method);
    else
        count_one(matcher->new_in_class, test->class_name);
    return test;
}

const Test *matcher_match(ResultMatcher *matcher, const Test *test, const char *display_name)
{
    GQueue *candidates = g_hash_table_lookup(matcher->by_id, test->id);
    if (candidates == NULL)
        return match_new_id(matcher, test, display_name);
    /* Rows known only at run time all come under the id of their method. */
    const Test *closed = close_one(matcher, candidates, display_name);
    return closed != NULL ? closed : test;
}

size_t matcher_open_count(const ResultMatcher *matcher)
{
    return g_hash_table_size(matcher->open);
}

static bool take_place(GHashTable *new_rows, GHashTable *taken, const char *key)
{
    if (count_of(taken, key) >= count_of(new_rows, key))
        return false;
    count_one(taken, key);
    return true;
}

/* Of the open tests, either those whose place a new row has taken, or the others. */
static GPtrArray *open_tests(const ResultMatcher *matcher, bool renamed)
{
    GPtrArray *tests = g_ptr_array_new();
    g_autoptr(GHashTable) in_method = table_by_text(NULL);
    g_autoptr(GHashTable) in_class = table_by_text(NULL);
    for (EACH(Test, test, matcher->request->tests)) {
        if (!g_hash_table_contains(matcher->open, test))
            continue;
        g_autofree char *method = test_method_key(test);
        if (renamed == (take_place(matcher->new_in_method, in_method, method) ||
                        take_place(matcher->new_in_class, in_class, test->class_name)))
            g_ptr_array_add(tests, test);
    }
    return tests;
}

GPtrArray *matcher_missing(const ResultMatcher *matcher)
{
    return open_tests(matcher, false);
}

GPtrArray *matcher_renamed(const ResultMatcher *matcher)
{
    return open_tests(matcher, true);
}
