#include "formats/durations.h"

#include "base/collections.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

#define LEAST_METHOD_USEC (250 * G_TIME_SPAN_MILLISECOND)
#define MAX_NUMBER 1e7
#define MIB (1 << 20)

static void class_duration_free(void *data)
{
    ClassDuration *class = data;
    g_hash_table_unref(class->methods);
    g_free(class);
}

Durations *durations_new(void)
{
    return NEW(Durations, g_ptr_array_new_with_free_func(class_duration_free),
               g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_slist_free),
               g_string_chunk_new(16384));
}

void durations_free(Durations *durations)
{
    g_hash_table_unref(durations->by_name);
    g_ptr_array_unref(durations->classes);
    g_string_chunk_free(durations->texts);
    g_free(durations);
}

ClassDuration *durations_class(Durations *durations, const char *suite, const char *name)
{
    GSList *namesakes = g_hash_table_lookup(durations->by_name, name);
    for (const GSList *item = namesakes; item != NULL; item = item->next)
        if (strcmp(((ClassDuration *)item->data)->suite, suite) == 0)
            return item->data;
    ClassDuration *class =
        NEW(ClassDuration, g_string_chunk_insert_const(durations->texts, suite),
            g_string_chunk_insert(durations->texts, name),
            .methods = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free));
    g_ptr_array_add(durations->classes, class);
    g_hash_table_steal(durations->by_name, name);
    g_hash_table_insert(durations->by_name, (char *)class->name, g_slist_append(namesakes, class));
    return class;
}

MethodDuration *durations_method(Durations *durations, ClassDuration *class, const char *name)
{
    MethodDuration *method = g_hash_table_lookup(class->methods, name);
    if (method == NULL)
        g_hash_table_insert(class->methods, g_string_chunk_insert(durations->texts, name),
                            method = g_new0(MethodDuration, 1));
    return method;
}

void durations_drop_empty(Durations *durations)
{
    for (size_t i = durations->classes->len; i-- > 0;) {
        ClassDuration *class = durations->classes->pdata[i];
        if (class->tests > 0)
            continue;
        GSList *namesakes = g_hash_table_lookup(durations->by_name, class->name);
        g_hash_table_steal(durations->by_name, class->name);
        g_hash_table_insert(durations->by_name, (char *)class->name,
                            g_slist_remove(namesakes, class));
        g_ptr_array_remove_index_fast(durations->classes, i);
    }
}

const ClassDuration *durations_find(const Durations *durations, const char *label,
                                    const char *suite_name, const char *class_name)
{
    const ClassDuration *best = NULL;
    int best_fit = -1;
    for (GSList *item = g_hash_table_lookup(durations->by_name, class_name); item != NULL;
         item = item->next) {
        const ClassDuration *class = item->data;
        int fit = strcmp(class->suite, label) == 0
                      ? 2
                      : g_ascii_strcasecmp(class->suite, suite_name) == 0;
        if (fit > best_fit) {
            best = class;
            best_fit = fit;
        }
    }
    return best;
}

static void append_text(GString *out, const char *key, const char *text)
{
    g_autoptr(json_t) value = json_text(text);
    g_autofree char *dumped = json_dumps(value, JSON_ENCODE_ANY);
    g_string_append_printf(out, "\"%s\": %s, ", key, dumped);
}

/* To three digits and whole milliseconds, which is more than one run repeats. */
static void append_seconds(GString *out, const char *key, int64_t usec)
{
    int decimals = 3;
    for (int64_t limit = G_USEC_PER_SEC; decimals > 0 && usec >= limit; limit *= 10)
        decimals--;
    g_string_append_printf(out, "\"%s\": %.*f", key, decimals,
                           MIN((double)usec / G_USEC_PER_SEC, MAX_NUMBER));
}

static void append_class(GString *out, const ClassDuration *class)
{
    g_string_append(out, "  {");
    append_text(out, "suite", class->suite);
    append_text(out, "class", class->name);
    g_string_append_printf(out, "\"tests\": %" PRId64 ", ", class->tests);
    append_seconds(out, "seconds", class->usec);
    if (class->peak_bytes > 0) {
        append_seconds(g_string_append(out, ", "), "cpu_seconds", class->cpu_usec);
        g_string_append_printf(out, ", \"memory_mib\": %" PRId64, class->peak_bytes / MIB + 1);
    }

    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(class->methods), (GCompareFunc)strcmp);
    bool has_any = false;
    for (const GList *name = names; name != NULL; name = name->next) {
        const MethodDuration *method = g_hash_table_lookup(class->methods, name->data);
        if (method->usec < LEAST_METHOD_USEC || method->tests == class->tests)
            continue;
        g_string_append(out, has_any ? ",\n    {" : ", \"methods\": [\n    {");
        append_text(out, "method", name->data);
        g_string_append_printf(out, "\"tests\": %d, ", method->tests);
        append_seconds(out, "seconds", method->usec);
        g_string_append_c(out, '}');
        has_any = true;
    }
    g_string_append(out, has_any ? "\n  ]}" : "}");
}

static int by_names(const void *left, const void *right)
{
    const ClassDuration *a = *(ClassDuration *const *)left, *b = *(ClassDuration *const *)right;
    int order = strcmp(a->suite, b->suite);
    return order != 0 ? order : strcmp(a->name, b->name);
}

void durations_append(GString *out, Durations *durations)
{
    g_ptr_array_sort(durations->classes, by_names);
    g_string_append_printf(out, "{\"version\": %d, \"classes\": [", DURATIONS_VERSION);
    for (size_t i = 0; i < durations->classes->len; i++)
        append_class(g_string_append(out, i > 0 ? ",\n" : "\n"), durations->classes->pdata[i]);
    g_string_append(out, "\n]}\n");
}

/* An absent one is 0 unless it `is_needed`. */
static bool read_number(const json_t *object, const char *key, bool is_needed, double scale,
                        int64_t *out, GError **error)
{
    const json_t *value = json_object_get(object, key);
    double number = json_number_value(value);
    if ((json_is_number(value) || (value == NULL && !is_needed)) && number >= 0 &&
        number <= MAX_NUMBER) {
        *out = llround(number * scale);
        return true;
    }
    return fail(error, EXIT_USAGE, "expected \"%s\" with a number from 0 to %.0f, without quotes",
                key, MAX_NUMBER);
}

static bool read_method(Durations *durations, ClassDuration *class, const json_t *object,
                        GError **error)
{
    const char *name = json_get_string(object, "method");
    if (name == NULL || g_hash_table_contains(class->methods, name))
        return fail(error, EXIT_USAGE, "each of its methods needs a \"method\" of its own");
    MethodDuration *method = durations_method(durations, class, name);
    int64_t tests = 0;
    bool is_read = read_number(object, "tests", true, 1, &tests, error) &&
                   read_number(object, "seconds", true, G_USEC_PER_SEC, &method->usec, error);
    method->tests = (int)tests;
    return is_read;
}

static bool read_class(Durations *durations, const json_t *object, GError **error)
{
    const char *suite = json_get_string(object, "suite"), *name = json_get_string(object, "class");
    size_t known = durations->classes->len;
    if (suite == NULL || name == NULL)
        return fail(error, EXIT_USAGE, "entry %zu needs a \"suite\" and a \"class\"", known + 1);
    ClassDuration *class = durations_class(durations, suite, name);
    if (durations->classes->len == known)
        return fail(error, EXIT_USAGE, "%s is there twice; remove one", name);

    const json_t *methods = json_object_get(object, "methods");
    bool is_read =
        read_number(object, "tests", true, 1, &class->tests, error) &&
        read_number(object, "seconds", true, G_USEC_PER_SEC, &class->usec, error) &&
        read_number(object, "cpu_seconds", false, G_USEC_PER_SEC, &class->cpu_usec, error) &&
        read_number(object, "memory_mib", false, MIB, &class->peak_bytes, error) &&
        (methods == NULL || json_is_array(methods) ||
         fail(error, EXIT_USAGE, "expected a list of \"methods\""));
    for (size_t i = 0; is_read && i < json_array_size(methods); i++)
        is_read = read_method(durations, class, json_array_get(methods, i), error);
    if (!is_read)
        g_prefix_error(error, "%s: ", name);
    return is_read;
}

static bool read_document(Durations *durations, const json_t *document, GError **error)
{
    int64_t version = json_get_integer(document, "version");
    const json_t *classes = json_object_get(document, "classes");
    if (version > DURATIONS_VERSION)
        return fail(error, EXIT_USAGE, "it has format version %" PRId64 "; update lanes", version);
    if (version < 1 || !json_is_array(classes))
        return fail(error, EXIT_USAGE,
                    "it has no \"version\" and \"classes\"; `lanes durations -o FILE` writes them");
    for (EACH_ITEM(class, classes))
        if (!read_class(durations, class, error))
            return false;
    return true;
}

Durations *durations_parse(const char *bytes, size_t length, GError **error)
{
    size_t mark = text_bom_length(bytes, length);
    g_autoptr(GError) problem = NULL;
    g_autoptr(json_t) document = json_parse(bytes + mark, length - mark, &problem);
    if (document == NULL)
        return fail_null(error, EXIT_USAGE,
                         "%s. Save it as UTF-8, or write it anew with `lanes durations -o`",
                         problem->message);
    g_autoptr(Durations) durations = durations_new();
    return read_document(durations, document, error) ? g_steal_pointer(&durations) : NULL;
}
