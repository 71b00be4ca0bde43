#include "import/trx_definitions.h"

#include "base/collections.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_RECORD_BYTES = 1 << 20
};

/* A record is texts that end in NUL: the assembly, the class, the method, and any categories. */
typedef struct {
    uint64_t id;
    uint64_t offset : 43, length : 21;
} Entry;

struct Definitions {
    FILE *file;
    GArray *entries;
    uint64_t size;

    /* The definition that is open. */
    uint64_t id;
    GString *names, *categories;
};

static uint64_t hash_of(const char *id)
{
    g_autofree char *lower = g_ascii_strdown(id, -1);
    return hash_text(lower, 0);
}

static void add_text(GString *record, const char *text, size_t length)
{
    g_string_append_c(g_string_append_len(record, text, (gssize)length), '\0');
}

/* Old files have the assembly after the class: "Shop.CartTests, Shop, Version=1.0.0.0". */
static size_t class_length(const char *name)
{
    int depth = 0;
    const char *at = name;
    for (; *at != '\0' && (*at != ',' || depth > 0); at++)
        depth += (strchr("(<[", *at) != NULL) - (strchr(")>]", *at) != NULL);
    return at - name;
}

static void on_start(XmlStream *stream, const char *name, const char **attributes, void *data)
{
    Definitions *definitions = data;
    if (strcmp(xml_stream_parent(stream, 1), "TestDefinitions") == 0) {
        definitions->id = hash_of(xml_stream_attribute(attributes, "id", ""));
        g_string_truncate(definitions->names, 0);
        g_string_truncate(definitions->categories, 0);
    } else if (strcmp(name, "TestMethod") == 0 && definitions->names->len == 0) {
        const char *assembly = xml_stream_attribute(attributes, "codeBase", "");
        const char *class_name = xml_stream_attribute(attributes, "className", "");
        const char *method = xml_stream_attribute(attributes, "name", "");
        add_text(definitions->names, assembly, strlen(assembly));
        add_text(definitions->names, class_name, class_length(class_name));
        add_text(definitions->names, method, strlen(method));
    } else if (strcmp(name, "TestCategoryItem") == 0 &&
               definitions->categories->len < MAX_RECORD_BYTES) {
        const char *category = xml_stream_attribute(attributes, "TestCategory", "");
        add_text(definitions->categories, category, strlen(category));
    }
}

static void on_end(XmlStream *stream, const char *name, const char *text, void *data)
{
    Definitions *definitions = data;
    GString *record = definitions->names;
    if (record->len == 0 || strcmp(xml_stream_parent(stream, 1), "TestDefinitions") != 0)
        return;
    g_string_append_len(record, definitions->categories->str, (gssize)definitions->categories->len);
    Entry entry = {definitions->id, definitions->size, MIN(record->len, MAX_RECORD_BYTES)};
    definitions->size += fwrite(record->str, 1, entry.length, definitions->file);
    g_array_append_val(definitions->entries, entry);
}

static int by_id(const void *left, const void *right)
{
    uint64_t a = ((const Entry *)left)->id, b = ((const Entry *)right)->id;
    return (a > b) - (a < b);
}

Definitions *definitions_read(const char *path, GError **error)
{
    g_autoptr(Definitions) definitions =
        NEW(Definitions, file_scratch(error), g_array_new(false, false, sizeof(Entry)),
            .names = g_string_new(NULL), .categories = g_string_new(NULL));
    if (definitions->file == NULL)
        return NULL;
    xml_stream_read(path, &(XmlListener){on_start, on_end}, definitions, NULL);
    if (fflush(definitions->file) != 0 || ferror(definitions->file)) {
        fail_errno(error, EXIT_SETUP, "cannot write in %s", g_get_tmp_dir());
        return NULL;
    }
    g_array_sort(definitions->entries, by_id);
    return g_steal_pointer(&definitions);
}

void definitions_free(Definitions *definitions)
{
    g_clear_pointer(&definitions->file, fclose);
    g_array_unref(definitions->entries);
    g_string_free(definitions->names, true);
    g_string_free(definitions->categories, true);
    g_free(definitions);
}

void definitions_fill(const Definitions *definitions, const char *test_id, Case *item)
{
    unsigned index;
    if (!g_array_binary_search(definitions->entries, &(Entry){hash_of(test_id)}, by_id, &index))
        return;
    const Entry *entry = &g_array_index(definitions->entries, Entry, index);
    g_autofree char *record = g_malloc0(entry->length + 1);
    ssize_t length = pread(fileno(definitions->file), record, entry->length, (off_t)entry->offset);
    char **names[] = {&item->storage, &item->class_name, &item->method};
    size_t field = 0;
    for (const char *at = record; at < record + length; at += strlen(at) + 1, field++) {
        if (*at != '\0' && field < G_N_ELEMENTS(names))
            *names[field] = g_strdup(at);
        else if (*at != '\0')
            g_strv_builder_add(item->categories, at);
    }
}
