#include "run/plan/discovery_cache.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/private_files.h"
#include "base/text.h"
#include "drivers/frameworks/framework.h"
#include "formats/filter/filter.h"
#include "formats/filter/query.h"

#include <inttypes.h>
#include <unistd.h>

/* Each field of a file ends with a NUL. The first has its key, the hash of the rest and the time of
 * its discovery. A test is its marks, its names, and a name and a value for each trait. */
#define FORMAT "1 " LANES_VERSION
#define TRAIT_MARK '+'

static const glong names[] = {offsetof(Test, id),           offsetof(Test, name),
                              offsetof(Test, display_name), offsetof(Test, qualified_name),
                              offsetof(Test, class_name),   offsetof(Test, method)};

/* NULL where none is kept: nothing would vouch for it. */
static char *path_of(const Plan *plan, const PlannedSuite *planned)
{
    if (plan->info->state_folder == NULL || planned->fingerprint == NULL ||
        fingerprint_of_all(planned->fingerprint) == 0 ||
        planned->suite->framework == FRAMEWORK_OTHER)
        return NULL;
    g_autofree char *name = hash_spelled(hash_text(planned->suite->path, 0));
    return g_build_filename(plan->info->state_folder, "listings", name, NULL);
}

static void append_field(GString *text, const char *field)
{
    g_string_append_len(text, field, (gssize)strlen(field) + 1);
}

static void append_words(GString *text, const char *const *words)
{
    for (; words != NULL && *words != NULL; words++)
        append_field(text, *words);
}

/* A plain hash of the values would let whoever reads the work tree test guesses at them. */
static char *key_of(const Plan *plan, const PlannedSuite *planned)
{
    g_autoptr(GString) given = g_string_new(NULL);
    g_autofree char *settings = xml_to_string(planned->catalog->settings);
    if (planned->catalog->settings->children->len > 0)
        append_field(given, settings);
    const json_t *config = planned->catalog->given->config;
    g_autofree char *config_text = config != NULL ? json_dumps(config, JSON_COMPACT) : NULL;
    append_words(given, KEYS(config_text));
    append_words(given, (const char *const *)planned->catalog->given->file_variables);
    append_words(given, (const char *const *)planned->suite->arguments);
    append_words(given, (const char *const *)planned->suite->variables);
    append_words(given, (const char *const *)plan->info->config->variables);
    append_words(given, plan->info->request->variables);
    g_autofree char *digest =
        given->len > 0 ? private_digest(plan->info->root, given->str, given->len) : g_strdup("");
    return hash_spelled(
        hash_text(digest, hash_text(FORMAT, fingerprint_of_all(planned->fingerprint))));
}

static void append_test(GString *text, const Test *test)
{
    append_field(text, (char[]){test->is_explicit ? 'x' : '-', test->has_live_data ? 'l' : '-', 0});
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        append_field(text, G_STRUCT_MEMBER(char *, test, names[i]));
    for (EACH_AT(const Trait, trait, test->traits)) {
        append_field(g_string_append_c(text, TRAIT_MARK), trait->name);
        append_field(text, trait->value);
    }
}

GString *discovery_format(const GPtrArray *tests)
{
    GString *text = g_string_new(NULL);
    for (EACH(const Test, test, tests))
        append_test(text, test);
    return text;
}

void discovery_cache_store(const Plan *plan, const PlannedSuite *planned, int64_t discovery_usec)
{
    g_autofree char *path = path_of(plan, planned);
    if (path == NULL || planned->discovery_errors->len > 0)
        return;
    g_autofree char *key = key_of(plan, planned), *folder = g_path_get_dirname(path);
    g_autoptr(GString) text = discovery_format(planned->catalog->tests);
    g_autofree char *hash = hash_spelled(hash_bytes(text->str, text->len, 0));
    g_autofree char *head = g_strdup_printf("%s %s %" PRId64, key, hash, discovery_usec);
    g_string_prepend_len(text, head, (gssize)strlen(head) + 1);
    if (folder_make(folder, NULL))
        g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_CONSISTENT,
                                 0666, NULL);
}

void discovery_cache_remove(const Plan *plan, const PlannedSuite *planned)
{
    g_autofree char *path = path_of(plan, planned);
    if (path != NULL)
        unlink(path);
}

typedef struct {
    const char *at, *end; /* a NUL stands at `end` */
} Fields;

static const char *next_field(Fields *fields)
{
    const char *field = fields->at;
    fields->at = MIN(field + strlen(field) + 1, fields->end);
    return field;
}

static Test *read_test(const Suite *suite, Fields *fields)
{
    Test *test = test_new(suite);
    const char *marks = next_field(fields);
    test->is_explicit = strchr(marks, 'x') != NULL;
    test->has_live_data = strchr(marks, 'l') != NULL;
    test->is_unconfirmed = true;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        G_STRUCT_MEMBER(char *, test, names[i]) = g_strdup(next_field(fields));
    while (*fields->at == TRAIT_MARK) {
        const char *name = next_field(fields) + 1;
        test_add_trait(test, name, next_field(fields));
    }
    return test;
}

GPtrArray *discovery_parse(const Suite *suite, const char *text, size_t length)
{
    GPtrArray *tests = g_ptr_array_new_with_free_func((GDestroyNotify)test_free);
    for (Fields fields = {text, text + length}; fields.at < fields.end;)
        g_ptr_array_add(tests, read_test(suite, &fields));
    return tests;
}

CachedDiscovery *discovery_cache_read(const Plan *plan, const PlannedSuite *planned)
{
    g_autofree char *path = path_of(plan, planned), *text = NULL;
    size_t length;
    if (path == NULL || !g_file_get_contents(path, &text, &length, NULL))
        return NULL;
    Fields fields = {text, text + length};
    const char *head = next_field(&fields);
    g_autofree char *key = key_of(plan, planned),
                    *hash = hash_spelled(hash_bytes(fields.at, fields.end - fields.at, 0)),
                    *start = g_strdup_printf("%s %s ", key, hash);
    if (!g_str_has_prefix(head, start) || fields.at == fields.end)
        return NULL;
    return NEW(CachedDiscovery, discovery_parse(planned->suite, fields.at, fields.end - fields.at),
               (int)g_ascii_strtoll(head + strlen(start), NULL, 10));
}

void discovery_cache_free(CachedDiscovery *cached)
{
    g_ptr_array_unref(cached->tests);
    g_free(cached);
}

/* A row that code makes may get another display name or category, but no other class or method. */
static bool asks_only_for_methods(const Filter *filter)
{
    for (size_t i = 0; i < filter->properties->len; i++)
        if (g_ascii_strcasecmp(filter->properties->pdata[i], FILTER_QUALIFIED_NAME) != 0 &&
            g_ascii_strcasecmp(filter->properties->pdata[i], FILTER_CLASS) != 0)
            return false;
    return true;
}

bool discovery_cache_rules_out(const CachedDiscovery *cached, const Catalog *catalog,
                               const char *filter_text)
{
    if (text_is_blank(filter_text) || catalog->has_live_names)
        return false;
    g_autoptr(Filter) filter = catalog_parse_filter(catalog, filter_text);
    if (filter == NULL)
        return false;
    bool ignores_rows = asks_only_for_methods(filter);
    for (EACH(const Test, test, cached->tests))
        if (filter_matches(filter, test) ||
            (!ignores_rows && (test->has_live_data || catalog->framework->has_live_traits)))
            return false;
    return true;
}
