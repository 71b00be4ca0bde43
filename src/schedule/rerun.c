#include "schedule/rerun.h"

#include "base/collections.h"

#include <string.h>

#define ANY_CLASS ""

typedef struct {
    char *history_key;
    char *folder;
    bool may_have_moved;
    GHashTable *failed, *not_run; /* a result's name -> its method's key */
    /* A class, or ANY_CLASS, whose tests are not known by name -> the set of those that have had a
     * good result since. */
    GHashTable *doubts;
} OpenSuite;

struct Rerun {
    GPtrArray *suites; /* of OpenSuite; none is empty */
};

static void open_suite_free(void *data)
{
    OpenSuite *suite = data;
    g_free(suite->history_key);
    g_free(suite->folder);
    g_hash_table_unref(suite->failed);
    g_hash_table_unref(suite->not_run);
    g_hash_table_unref(suite->doubts);
    g_free(suite);
}

Rerun *rerun_new(void)
{
    return NEW(Rerun, g_ptr_array_new_with_free_func(open_suite_free));
}

void rerun_free(Rerun *rerun)
{
    g_ptr_array_unref(rerun->suites);
    g_free(rerun);
}

/* Above `bin`, so that it is the same in every configuration. */
static char *folder_of(const char *path)
{
    const char *bin = path != NULL ? g_strrstr(path, "/bin/") : NULL;
    return path == NULL  ? g_strdup("")
           : bin != NULL ? g_strndup(path, bin - path)
                         : g_path_get_dirname(path);
}

static bool stands_for(const OpenSuite *suite, const char *history_key, const char *folder)
{
    return g_str_equal(suite->history_key, history_key) &&
           (suite->may_have_moved || g_str_equal(suite->folder, folder));
}

static OpenSuite *suite_for(Rerun *rerun, const char *history_key, const char *folder)
{
    for (EACH(OpenSuite, suite, rerun->suites))
        if (g_str_equal(suite->history_key, history_key) && g_str_equal(suite->folder, folder))
            return suite;
    OpenSuite *added =
        NEW(OpenSuite, g_strdup(history_key), g_strdup(folder), false, table_by_text(g_free),
            table_by_text(g_free), table_by_text((GDestroyNotify)g_hash_table_unref));
    g_ptr_array_add(rerun->suites, added);
    return added;
}

static void drop_empty_suites(Rerun *rerun)
{
    for (size_t i = rerun->suites->len; i-- > 0;) {
        const OpenSuite *suite = rerun->suites->pdata[i];
        if (g_hash_table_size(suite->failed) + g_hash_table_size(suite->not_run) +
                g_hash_table_size(suite->doubts) ==
            0)
            g_ptr_array_remove_index(rerun->suites, i);
    }
}

/* Tests by their names and by their methods' keys, each in a GPtrArray. */
typedef struct {
    GHashTable *by_name, *by_method;
} Index;

static void add_to_index(GHashTable *table, const char *text, Test *test)
{
    g_autofree char *key = g_utf8_make_valid(text, -1);
    GPtrArray *tests = g_hash_table_lookup(table, key);
    if (tests == NULL)
        g_hash_table_insert(table, g_steal_pointer(&key), tests = g_ptr_array_new());
    g_ptr_array_add(tests, test);
}

static Index index_make(const GPtrArray *tests)
{
    Index index = {table_by_text((GDestroyNotify)g_ptr_array_unref),
                   table_by_text((GDestroyNotify)g_ptr_array_unref)};
    for (EACH(Test, test, tests)) {
        g_autofree char *method = test_method_key(test);
        add_to_index(index.by_name, test->name, test);
        add_to_index(index.by_method, method, test);
    }
    return index;
}

static void index_clear(Index *index)
{
    g_hash_table_unref(index->by_name);
    g_hash_table_unref(index->by_method);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Index, index_clear)

/* A row that is named only as it runs, or whose arguments differ now, takes its method. NULL for a
 * test that is gone. */
static const GPtrArray *tests_behind(const Index *index, const char *name, const char *method)
{
    const GPtrArray *named = g_hash_table_lookup(index->by_name, name);
    return named != NULL ? named : g_hash_table_lookup(index->by_method, method);
}

static bool is_in_doubt(const OpenSuite *suite, const Test *test)
{
    for (const char *const *scope = WORDS(ANY_CLASS, test->class_name); *scope != NULL; scope++) {
        GHashTable *cleared = g_hash_table_lookup(suite->doubts, *scope);
        if (cleared != NULL && !test->is_explicit && !g_hash_table_contains(cleared, test->name))
            return true;
    }
    return false;
}

static bool is_good(unsigned seen, Seen enough)
{
    return (seen & enough) != 0 && (seen & (SAW_FAILURE | SAW_NO_RESULT)) == 0;
}

/* What a run can settle of one suite. */
typedef struct {
    const SuiteResults *results;
    const RerunListing *listing; /* may be NULL */
    const Index *index;
    Seen enough;
} Settling;

static bool is_unaffected(const SuiteResults *results, const char *name)
{
    return results_seen(results->names, name) == 0 && g_hash_table_contains(results->names, name);
}

static gboolean is_settled(void *name, void *method, void *data)
{
    const Settling *settling = data;
    unsigned seen = results_seen(settling->results->names, name);
    if (seen != 0 || settling->listing == NULL)
        return is_good(seen, settling->enough);
    const GPtrArray *tests = tests_behind(settling->index, name, method);
    for (EACH(const Test, test, tests))
        if ((!test->is_explicit && !g_hash_table_contains(settling->listing->selected, test)) ||
            is_unaffected(settling->results, test->name))
            return false;
    /* Its method has run under other names. Those that failed take its place. */
    seen = results_seen(settling->results->methods, method);
    return tests == NULL ||
           ((seen & (settling->enough | SAW_FAILURE)) != 0 && (seen & SAW_NO_RESULT) == 0);
}

static void add_good_names(GHashTable *set, const SuiteResults *results)
{
    TABLE_FOREACH(results->names, name, seen)
        if (is_good(GPOINTER_TO_UINT(seen), SAW_PASS | SAW_SKIP))
            g_hash_table_add(set, g_strdup(name));
}

static void settle(OpenSuite *suite, const SuiteResults *results, const RerunListing *listing)
{
    const GPtrArray *tests = listing != NULL ? listing->tests : NULL;
    for (EACH(const Test, test, tests))
        if (is_in_doubt(suite, test))
            g_hash_table_insert(suite->not_run, g_strdup(test->name), test_method_key(test));
    if (listing != NULL)
        g_hash_table_remove_all(suite->doubts);
    TABLE_FOREACH_VALUE(suite->doubts, cleared)
        add_good_names(cleared, results);
    g_auto(Index) index = index_make(tests);
    g_hash_table_foreach_remove(suite->failed, is_settled,
                                &(Settling){results, listing, &index, SAW_PASS});
    g_hash_table_foreach_remove(suite->not_run, is_settled,
                                &(Settling){results, listing, &index, SAW_PASS | SAW_SKIP});
}

static GHashTable *add_doubt(OpenSuite *suite, const char *scope)
{
    GHashTable *cleared = table_by_text(NULL);
    g_hash_table_insert(suite->doubts, g_strdup(scope), cleared);
    return cleared;
}

static void add_red(OpenSuite *suite, const SuiteResults *results, bool was_killed)
{
    TABLE_FOREACH(results->red, name, method) {
        bool has_failed = (results_seen(results->names, name) & SAW_FAILURE) != 0;
        g_hash_table_insert(has_failed ? suite->failed : suite->not_run, g_strdup(name),
                            g_strdup(method));
    }
    TABLE_FOREACH_KEY(suite->failed, name)
        g_hash_table_remove(suite->not_run, name);
    if (was_killed)
        add_good_names(add_doubt(suite, ANY_CLASS), results);
    TABLE_FOREACH_KEY(results->troubled, lane) {
        GHashTable *classes = g_hash_table_lookup(results->ran, lane);
        if (lane == NULL)
            add_doubt(suite, ANY_CLASS);
        else if (classes != NULL)
            TABLE_FOREACH_KEY(classes, class_name)
                add_doubt(suite, class_name);
    }
}

void rerun_add(Rerun *rerun, const RunResults *results, GHashTable *listings)
{
    if (results->is_void || results->is_replay)
        return;
    TABLE_FOREACH(results->suites, label, value) {
        const SuiteResults *own = value;
        g_autofree char *folder = folder_of(own->path);
        for (EACH(OpenSuite, suite, rerun->suites))
            if (stands_for(suite, own->history_key, folder))
                settle(suite, own, listings != NULL ? g_hash_table_lookup(listings, label) : NULL);
    }
    TABLE_FOREACH_VALUE(results->suites, value) {
        const SuiteResults *own = value;
        g_autofree char *folder = folder_of(own->path);
        if (results->has_selection)
            add_red(suite_for(rerun, own->history_key, folder), own, !results->is_finished);
    }
    drop_empty_suites(rerun);
}

bool rerun_is_empty(const Rerun *rerun)
{
    return rerun->suites->len == 0;
}

static void select_named(GHashTable *names, const Index *index, GHashTable *chosen, size_t *gone)
{
    TABLE_FOREACH(names, name, method) {
        const GPtrArray *tests = tests_behind(index, name, method);
        *gone += tests == NULL;
        for (EACH(Test, test, tests))
            g_hash_table_add(chosen, test);
    }
}

GHashTable *rerun_select(const Rerun *rerun, const char *history_key, const char *path,
                         const GPtrArray *tests, size_t *gone)
{
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    g_autofree char *folder = folder_of(path);
    for (EACH(const OpenSuite, suite, rerun->suites)) {
        if (!stands_for(suite, history_key, folder))
            continue;
        g_auto(Index) index = index_make(tests);
        select_named(suite->failed, &index, chosen, gone);
        select_named(suite->not_run, &index, chosen, gone);
        for (EACH(Test, test, tests))
            if (is_in_doubt(suite, test))
                g_hash_table_add(chosen, test);
    }
    return chosen;
}

void rerun_check_folders(Rerun *rerun, bool (*exists)(const char *folder))
{
    for (EACH(OpenSuite, suite, rerun->suites))
        suite->may_have_moved = suite->folder[0] != '\0' && !exists(suite->folder);
}

/* As pairs, since a name need not be a valid key. */
static json_t *names_to_json(GHashTable *names)
{
    json_t *pairs = json_array();
    TABLE_FOREACH(names, name, method)
        json_array_append_new(pairs, json_pack("[o, o]", json_text(name), json_text(method)));
    return pairs;
}

json_t *rerun_to_json(const Rerun *rerun)
{
    json_t *suites = json_array();
    for (EACH(const OpenSuite, suite, rerun->suites)) {
        json_t *doubts = json_array();
        TABLE_FOREACH(suite->doubts, scope, cleared) {
            json_t *names = json_array();
            TABLE_FOREACH_KEY(cleared, name)
                json_array_append_new(names, json_text(name));
            json_array_append_new(
                doubts, json_pack("{s:o, s:o}", "class", json_text(scope), "except", names));
        }
        json_array_append_new(suites, json_pack("{s:o, s:o, s:o, s:o, s:o}", "key",
                                                json_text(suite->history_key), "folder",
                                                json_text(suite->folder), "failed",
                                                names_to_json(suite->failed), "not_run",
                                                names_to_json(suite->not_run), "doubts", doubts));
    }
    return suites;
}

static void names_from_json(GHashTable *names, json_t *pairs)
{
    const char *name, *method;
    for (EACH_ITEM(pair, pairs))
        if (json_unpack(pair, "[s, s]", &name, &method) == 0)
            g_hash_table_insert(names, g_strdup(name), g_strdup(method));
}

static void doubt_from_json(OpenSuite *suite, json_t *doubt)
{
    const char *scope = json_get_string(doubt, "class");
    GHashTable *cleared = add_doubt(suite, scope != NULL ? scope : ANY_CLASS);
    for (EACH_ITEM(name, json_object_get(doubt, "except")))
        if (json_is_string(name))
            g_hash_table_add(cleared, g_strdup(json_string_value(name)));
}

Rerun *rerun_from_json(json_t *suites)
{
    Rerun *rerun = rerun_new();
    for (EACH_ITEM(object, suites)) {
        const char *key = json_get_string(object, "key"),
                   *folder = json_get_string(object, "folder");
        if (key == NULL || folder == NULL)
            continue;
        OpenSuite *suite = suite_for(rerun, key, folder);
        names_from_json(suite->failed, json_object_get(object, "failed"));
        names_from_json(suite->not_run, json_object_get(object, "not_run"));
        for (EACH_ITEM(doubt, json_object_get(object, "doubts")))
            doubt_from_json(suite, doubt);
    }
    drop_empty_suites(rerun);
    return rerun;
}
