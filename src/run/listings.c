#include "run/listings.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/filter.h"
#include "formats/query.h"

#include <fcntl.h>
#include <unistd.h>

/* A file is a line with its key and its number of tests, and then a line of JSON for each test. */
#define FORMAT "1 " LANES_VERSION

/* NULL where none is kept: nothing vouches for it, or it could spare no host. */
static char *path_of(const Run *run, const Subject *subject)
{
    if (run->state_folder == NULL || run->subjects->len < 2 || subject->fingerprint == NULL ||
        fingerprint_of_all(subject->fingerprint) == 0 ||
        subject->suite->framework == FRAMEWORK_OTHER)
        return NULL;
    g_autofree char *name = hash_spelled(hash_text(subject->suite->path, 0));
    return g_build_filename(run->state_folder, "listings", name, NULL);
}

static uint64_t hash_words(const char *const *words, uint64_t hash)
{
    for (; words != NULL && *words != NULL; words++)
        hash = hash_text(*words, hash);
    return hash;
}

static char *key_of(const Run *run, const Subject *subject)
{
    g_autofree char *settings = xml_to_string(subject->catalog->settings);
    uint64_t hash =
        hash_text(settings, hash_text(FORMAT, fingerprint_of_all(subject->fingerprint)));
    hash = hash_words((const char *const *)subject->suite->arguments, hash);
    return hash_spelled(hash_words(run->request->variables, hash));
}

static bool has_key(const char *path, const char *key)
{
    autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
    char start[32] = {0};
    return read(fd, start, sizeof start - 1) > 0 && g_str_has_prefix(start, key);
}

static json_t *describe(const Test *test)
{
    json_t *traits = json_array();
    for (size_t i = 0; i < test->traits->len; i++) {
        const Trait *trait = &g_array_index(test->traits, Trait, i);
        json_array_append_new(traits,
                              json_pack("[o, o]", json_text(trait->name), json_text(trait->value)));
    }
    return json_pack("[o, o, o, o, o, o, b, b, o]", json_text(test->id), json_text(test->name),
                     json_text(test->display_name), json_text(test->qualified_name),
                     json_text(test->class_name), json_text(test->method), test->is_explicit,
                     test->has_live_data, traits);
}

void listing_store(const Run *run, const Subject *subject)
{
    g_autofree char *path = path_of(run, subject);
    if (path == NULL || subject->discovery_errors->len > 0 || subject->catalog->has_live_names)
        return;
    g_autofree char *key = key_of(run, subject), *folder = g_path_get_dirname(path);
    if (has_key(path, key))
        return;
    const GPtrArray *tests = subject->catalog->tests;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %u\n", key, tests->len);
    for (size_t i = 0; i < tests->len; i++) {
        g_autoptr(json_t) line = describe(tests->pdata[i]);
        json_append_for_host(text, line);
        g_string_append_c(text, '\n');
    }
    if (folder_make(folder, NULL))
        g_file_set_contents_full(path, text->str, (gssize)text->len,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0666, NULL);
}

static Test *read_test(const Suite *suite, const char *line, size_t length)
{
    g_autoptr(json_t) value = json_parse(line, length, NULL);
    const char *names[6];
    int is_explicit, has_live_data;
    json_t *traits;
    if (json_unpack(value, "[s, s, s, s, s, s, b, b, o]", &names[0], &names[1], &names[2],
                    &names[3], &names[4], &names[5], &is_explicit, &has_live_data, &traits) != 0)
        return NULL;
    Test *test = test_new(suite);
    char **members[] = {&test->id,         &test->name,  &test->display_name, &test->qualified_name,
                        &test->class_name, &test->method};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        *members[i] = g_strdup(names[i]);
    test->is_explicit = is_explicit;
    test->has_live_data = has_live_data;
    for (size_t i = 0; i < json_array_size(traits); i++)
        if (json_unpack(json_array_get(traits, i), "[s, s]", &names[0], &names[1]) == 0)
            test_add_trait(test, names[0], names[1]);
    return test;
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

/* NULL when the listing is stale or damaged, or the filter may select one of its tests. */
static GPtrArray *read_unselected(const char *text, const char *key, const Suite *suite,
                                  const Filter *filter)
{
    if (!g_str_has_prefix(text, key))
        return NULL;
    g_autoptr(GPtrArray) tests = g_ptr_array_new_with_free_func((GDestroyNotify)test_free);
    bool ignores_rows = asks_only_for_methods(filter);
    for (const char *at = strchr(text, '\n'), *end;
         at != NULL && (end = strchr(++at, '\n')) != NULL; at = end) {
        g_autoptr(Test) test = read_test(suite, at, end - at);
        if (test == NULL || filter_matches(filter, test) ||
            (!ignores_rows && (test->has_live_data || suite->framework == FRAMEWORK_TUNIT)))
            return NULL;
        g_ptr_array_add(tests, g_steal_pointer(&test));
    }
    return tests->len > 0 && tests->len == strtoul(text + strlen(key), NULL, 10)
               ? g_steal_pointer(&tests)
               : NULL;
}

bool listing_stands_in(Run *run, Subject *subject)
{
    g_autofree char *path = path_of(run, subject), *text = NULL;
    if (path == NULL || text_is_blank(run->settings->filter) ||
        !g_file_get_contents(path, &text, NULL, NULL))
        return false;
    g_autoptr(Filter) filter = filter_parse(run->settings->filter, NULL);
    g_autofree char *key = key_of(run, subject);
    g_autoptr(GPtrArray) tests = read_unselected(text, key, subject->suite, filter);
    for (size_t i = 0; tests != NULL && i < tests->len; i++)
        catalog_restore(subject->catalog, g_steal_pointer(&tests->pdata[i]));
    return tests != NULL;
}
