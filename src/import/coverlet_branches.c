/* The JSON nests modules, files, classes and methods. A method has Lines and Branches. */
#include "import/coverlet_branches.h"

#include "base/collections.h"
#include "base/json.h"

#include <inttypes.h>

/* Several methods of a class can share a line, as constructors do that of a field. */
typedef struct {
    GPtrArray *methods; /* the array of Branches of each */
    size_t next[2];     /* for the lines of the class, and of its methods */
} BranchSite;

struct CoverletBranches {
    json_t *document;
    GHashTable *places;
};

static void site_free(void *site)
{
    g_ptr_array_unref(((BranchSite *)site)->methods);
    g_free(site);
}

static char *key_of(const char *package, const char *class_name, int64_t line)
{
    return g_strdup_printf("%s\n%s\n%" PRId64, package, class_name, line);
}

static void add_method(GHashTable *places, const char *package, const char *class_name,
                       const json_t *method)
{
    json_t *branches = json_object_get(method, "Branches");
    for (size_t i = 0; i < json_array_size(branches); i++) {
        int64_t line = json_get_integer(json_array_get(branches, i), "Line");
        g_autofree char *key = key_of(package, class_name, line);
        if (json_object_get(json_object_get(method, "Lines"), strrchr(key, '\n') + 1) == NULL)
            continue;
        BranchSite *site = g_hash_table_lookup(places, key);
        if (site == NULL)
            g_hash_table_insert(places, g_steal_pointer(&key),
                                site = NEW(BranchSite, g_ptr_array_new()));
        if (!g_ptr_array_find(site->methods, branches, NULL))
            g_ptr_array_add(site->methods, branches);
    }
}

static void add_module(GHashTable *places, const char *file_name, json_t *files)
{
    const char *dot = strrchr(file_name, '.');
    g_autofree char *package =
        dot != NULL ? g_strndup(file_name, dot - file_name) : g_strdup(file_name);
    const char *file, *class_name, *signature;
    json_t *classes, *methods, *method;
    json_object_foreach(files, file, classes)
    {
        json_object_foreach(classes, class_name, methods)
        {
            json_object_foreach(methods, signature, method)
            {
                add_method(places, package, class_name, method);
            }
        }
    }
}

CoverletBranches *coverlet_branches_read(const char *path, GError **error)
{
    json_t *document = json_parse_file(path, error);
    if (document == NULL)
        return NULL;
    CoverletBranches *branches = NEW(CoverletBranches, document, table_by_text(site_free));
    const char *module;
    json_t *files;
    json_object_foreach(document, module, files)
    {
        add_module(branches->places, module, files);
    }
    return branches;
}

void coverlet_branches_free(CoverletBranches *branches)
{
    g_hash_table_unref(branches->places);
    json_decref(branches->document);
    g_free(branches);
}

/* The branches that leave one instruction are a condition. */
static Condition condition_at(const GPtrArray *branches, int64_t offset)
{
    GString *taken = g_string_new(NULL);
    double covered = 0;
    for (size_t i = 0; i < branches->len; i++) {
        if (json_get_integer(branches->pdata[i], "Offset") != offset)
            continue;
        bool is_taken = json_get_integer(branches->pdata[i], "Hits") > 0;
        g_string_append_c(taken, is_taken ? '1' : '0');
        covered += is_taken;
    }
    Condition condition = {offset, taken->len > 2, 100 * covered / (double)taken->len};
    condition.taken = g_string_free(taken, false);
    return condition;
}

bool coverlet_branches_fill(CoverletBranches *branches, const char *package, const char *class_name,
                            bool is_in_method, CoveredLine *line)
{
    g_autofree char *key = key_of(package, class_name, line->number);
    BranchSite *site = g_hash_table_lookup(branches->places, key);
    if (site == NULL || site->next[is_in_method] == site->methods->len)
        return false;
    const json_t *all = site->methods->pdata[site->next[is_in_method]++];
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(all); i++)
        if (json_get_integer(json_array_get(all, i), "Line") == line->number)
            g_ptr_array_add(own, json_array_get(all, i));
    if (own->len != line->branches)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < own->len; i++) {
        int64_t offset = json_get_integer(own->pdata[i], "Offset");
        if (g_hash_table_add(seen, GSIZE_TO_POINTER(offset)))
            covered_line_add_condition(line, condition_at(own, offset));
    }
    return true;
}
