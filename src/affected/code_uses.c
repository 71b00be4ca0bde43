#include "affected/code_uses.h"

#include "affected/environment.h"
#include "base/collections.h"
#include "base/files.h"
#include "formats/metadata/tables.h"
#include "model/test.h"

#include <unistd.h>

enum {
    /* A search loads every public type, but for those that cannot be loaded. */
    SEARCHED_PERCENT = 75,
};

/* What is known of a type. */
enum {
    IS_LOADED = 1,
    IS_NAMED = 2, /* by code that ran, or by the shape of another such type */
};

typedef struct {
    const char *name; /* as in an Input */
    Code *code;
    bool is_built, is_tested, is_loaded;
    bool is_read;        /* as a file, for certain */
    GHashTable *methods; /* row -> its Input, or NULL in a package */
    uint8_t *types;      /* by row */
} Assembly;

typedef struct {
    bool is_platform, is_nunit;
    bool has_run_user_code, has_run_it_for_request;
    GHashTable *modules; /* id -> Assembly, or NULL for one of no interest */
    GHashTable *early;   /* id -> the entries that came before its LOG_MODULE */
    GHashTable *opens;   /* Assembly -> how many no load has explained */
} Process;

struct CodeUses {
    Current *current;
    const char *test_assembly;
    GHashTable *assemblies; /* by name */
    GPtrArray *processes;
    GHashTable *by_pid;
    GHashTable *classes, *variables; /* names */
    unsigned reflection;
    bool is_inconsistent;
};

static void assembly_free(void *data)
{
    Assembly *assembly = data;
    g_hash_table_unref(assembly->methods);
    g_free(assembly->types);
    g_free(assembly);
}

static void process_free(void *data)
{
    Process *process = data;
    g_hash_table_unref(process->modules);
    g_hash_table_unref(process->early);
    g_hash_table_unref(process->opens);
    g_free(process);
}

CodeUses *code_uses_new(Current *current, const char *test_assembly)
{
    return NEW(CodeUses, current, test_assembly,
               g_hash_table_new_full(NULL, NULL, NULL, assembly_free),
               g_ptr_array_new_with_free_func(process_free), g_hash_table_new(NULL, NULL),
               table_by_text(NULL), table_by_text(NULL));
}

void code_uses_free(CodeUses *uses)
{
    g_hash_table_unref(uses->assemblies);
    g_ptr_array_unref(uses->processes);
    g_hash_table_unref(uses->by_pid);
    g_hash_table_unref(uses->classes);
    g_hash_table_unref(uses->variables);
    g_free(uses);
}

static Assembly *assembly_at(CodeUses *uses, const char *path, Code *code, bool is_built)
{
    const char *name = places_shorten(&uses->current->places, path);
    Assembly *assembly = g_hash_table_lookup(uses->assemblies, name);
    if (assembly == NULL)
        g_hash_table_insert(uses->assemblies, (char *)name,
                            assembly = NEW(Assembly, name, code, is_built,
                                           g_strcmp0(path, uses->test_assembly) == 0,
                                           .methods = g_hash_table_new(NULL, NULL),
                                           .types = g_malloc0(code_count(code, PART_TYPE) + 1)));
    return assembly;
}

static void name_types(Assembly *assembly, const GArray *first)
{
    g_autoptr(GArray) waiting = g_array_copy((GArray *)first);
    for (size_t i = 0; i < waiting->len; i++) {
        uint32_t type = g_array_index(waiting, uint32_t, i);
        if ((assembly->types[type] & IS_NAMED) != 0)
            continue;
        assembly->types[type] |= IS_NAMED;
        const GArray *more = code_mentions(assembly->code, PART_TYPE, type);
        g_array_append_vals(waiting, more->data, more->len);
    }
}

static void name_type(Assembly *assembly, uint32_t type)
{
    g_autoptr(GArray) one = g_array_append_val(g_array_new(false, false, sizeof type), type);
    name_types(assembly, one);
}

static void add_method(CodeUses *uses, Process *process, Assembly *assembly, uint32_t row)
{
    Code *code = assembly->code;
    unsigned traits =
        assembly->is_built ? code_type_traits(code, code_owner(code, row)) : TYPE_STARTS_TESTS;
    if ((traits & TYPE_STARTS_TESTS) == 0)
        process->has_run_user_code = process->has_run_it_for_request = true;
    if ((traits & TYPE_IS_REGISTRATION) != 0 ||
        g_hash_table_contains(assembly->methods, GUINT_TO_POINTER(row)))
        return;
    /* The user's own code is likelier to look up a test class than a library is. */
    unsigned reflection = code_reflection(code, row);
    uses->reflection |=
        reflection |
        ((reflection & REFLECTS_BY_NAME) != 0 && assembly->is_tested ? REFLECTS_ON_ALL : 0);
    const Input *input = NULL;
    if (assembly->is_built) {
        name_type(assembly, code_owner(code, row));
        name_types(assembly, code_mentions(code, PART_METHOD, row));
        code_add_variable_names(code, row, uses->variables);
        input = current_input(uses->current, INPUT_METHOD, assembly->name,
                              code_key(code, PART_METHOD, row));
    }
    g_hash_table_insert(assembly->methods, GUINT_TO_POINTER(row), (Input *)input);
}

static void add_part(CodeUses *uses, Process *process, const InputLogEntry *entry)
{
    void *id = GSIZE_TO_POINTER(entry->module), *found;
    if (!g_hash_table_lookup_extended(process->modules, id, NULL, &found)) {
        if (!g_hash_table_contains(process->early, id))
            g_hash_table_insert(process->early, id, g_array_new(false, false, sizeof *entry));
        g_array_append_vals(g_hash_table_lookup(process->early, id), entry, 1);
        return;
    }
    Assembly *assembly = found;
    uint32_t row = token_unpack(entry->token).row;
    if (assembly == NULL || row == 0)
        return;
    if (row > code_count(assembly->code, entry->kind == LOG_METHOD ? PART_METHOD : PART_TYPE))
        uses->is_inconsistent |= assembly->is_built;
    else if (entry->kind == LOG_METHOD)
        add_method(uses, process, assembly, row);
    else
        assembly->types[row] |= IS_LOADED;
}

static void count_opens(Process *process, Assembly *assembly, int more)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(process->opens, assembly)) + more;
    g_hash_table_insert(process->opens, assembly, GINT_TO_POINTER(MAX(count, 0)));
}

/* Of a package, only what it may search matters: its file counts whole. */
static Assembly *load(CodeUses *uses, Process *process, const char *path)
{
    FileCache *files = uses->current->files;
    process->is_platform |= path_is_test_platform(path);
    process->is_nunit |= g_str_has_suffix(path, "/NUnit3.TestAdapter.dll");
    Code *built = file_cache_built_code(files, path);
    Code *code =
        built != NULL || path_is_test_platform(path) ? built : file_cache_code(files, path);
    if (code == NULL || (built == NULL && code_reflection(code, 0) == 0))
        return NULL;
    if (built == NULL && code_is_precompiled(code))
        uses->reflection |= code_reflection(code, 0);
    Assembly *assembly = assembly_at(uses, path, code, built != NULL);
    assembly->is_loaded = true;
    count_opens(process, assembly, -1);
    return assembly;
}

void code_uses_add(CodeUses *uses, const InputLogEntry *entry, const char *path)
{
    if (entry->kind == LOG_PROFILED) {
        Process *process =
            NEW(Process, .modules = g_hash_table_new(NULL, NULL),
                .early = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                .opens = g_hash_table_new(NULL, NULL));
        g_ptr_array_add(uses->processes, process);
        g_hash_table_insert(uses->by_pid, GINT_TO_POINTER(entry->pid), process);
        return;
    }
    Process *process = g_hash_table_lookup(uses->by_pid, GINT_TO_POINTER(entry->pid));
    uses->is_inconsistent |= process == NULL;
    if (process != NULL && entry->kind != LOG_MODULE)
        add_part(uses, process, entry);
    if (process == NULL || entry->kind != LOG_MODULE)
        return;
    void *id = GSIZE_TO_POINTER(entry->module);
    g_hash_table_insert(process->modules, id, path != NULL ? load(uses, process, path) : NULL);
    for (EACH_AT(const InputLogEntry, early, g_hash_table_lookup(process->early, id)))
        add_part(uses, process, early);
    g_hash_table_remove(process->early, id);
}

bool code_uses_is_exploring(const CodeUses *uses, int pid, const char *folder)
{
    const Process *process = g_hash_table_lookup(uses->by_pid, GINT_TO_POINTER(pid));
    return process != NULL && process->is_nunit && !process->has_run_it_for_request &&
           uses->test_assembly != NULL && path_inside(uses->test_assembly, folder) != NULL;
}

void code_uses_add_read(CodeUses *uses, int pid, const char *path, Code *code)
{
    Process *process = g_hash_table_lookup(uses->by_pid, GINT_TO_POINTER(pid));
    Assembly *assembly = assembly_at(uses, path, code, true);
    if (process == NULL)
        assembly->is_read = true;
    else if (!process->is_platform ||
             (assembly->is_tested ? process->has_run_it_for_request : process->has_run_user_code))
        count_opens(process, assembly, 1);
}

/* An adapter may read the test assembly at the start of each request. No test of a new class can
 * run before some of its code is compiled, and NUnit runs all data sources in its first request. */
void code_uses_begin_request(CodeUses *uses, const GPtrArray *tests)
{
    bool are_all_new = tests != NULL;
    for (EACH(const Test, test, tests))
        are_all_new &= !g_hash_table_contains(uses->classes, test->class_name);
    for (EACH(const Test, test, tests))
        g_hash_table_add(uses->classes, g_strdup(test->class_name));
    for (EACH(Process, process, are_all_new ? uses->processes : NULL))
        process->has_run_it_for_request = false;
}

static bool is_read_as_file(const CodeUses *uses, const Assembly *assembly)
{
    for (EACH(const Process, process, uses->processes))
        if (g_hash_table_lookup(process->opens, assembly) != NULL)
            return true;
    return assembly->is_read || (uses->reflection & REFLECTS_ON_BODIES) != 0;
}

/* This also shows a search by the shared frameworks, whose code is not logged. */
static bool seems_searched(const Assembly *assembly)
{
    uint32_t public = 0, loaded = 0;
    for (uint32_t type = 1; type <= code_count(assembly->code, PART_TYPE); type++) {
        bool is_public = (code_type_traits(assembly->code, type) &
                          (TYPE_IS_PUBLIC | TYPE_IS_GENERIC)) == TYPE_IS_PUBLIC;
        public += is_public;
        loaded += is_public && (assembly->types[type] & IS_LOADED) != 0;
    }
    return loaded * 100 >= public * SEARCHED_PERCENT;
}

/* A test that is skipped runs no code that would name its class. Returns whether each was found. */
static bool name_own_classes(const CodeUses *uses, Assembly *assembly)
{
    bool are_found = true;
    TABLE_FOREACH_KEY(uses->classes, name) {
        uint32_t type = code_find_type(assembly->code, name);
        are_found &= type != 0;
        name_type(assembly, type);
    }
    return are_found;
}

static void add_summary(const CodeUses *uses, const Assembly *assembly, SummaryKind kind,
                        Trace *trace)
{
    g_ptr_array_add(trace->inputs,
                    (Input *)current_input(uses->current, INPUT_SUMMARY, assembly->name, kind));
}

/* A framework loads every test class. Another unit's counts only where the host's other code names
 * it, or could search for it. No profiler is told when reflection loads a generic type without its
 * type arguments, so each of those counts as loaded. */
static bool is_used(const Assembly *assembly, uint32_t type, bool has_test_classes)
{
    unsigned state = assembly->types[type], traits = code_type_traits(assembly->code, type);
    bool is_loaded = (state & IS_LOADED) != 0 || (traits & TYPE_IS_GENERIC) != 0;
    if ((traits & TYPE_IS_REGISTRATION) != 0)
        return false;
    if ((state & IS_NAMED) != 0)
        return is_loaded || assembly->is_tested;
    return is_loaded &&
           (traits & (TYPE_IS_GENERATED | (has_test_classes ? 0 : TYPE_IS_TEST_CLASS))) == 0;
}

static void add_types(const CodeUses *uses, Assembly *assembly, bool is_discovery, Trace *trace)
{
    unsigned reflection = uses->reflection;
    bool has_all = !assembly->is_tested || is_discovery || (reflection & REFLECTS_ON_ALL) != 0 ||
                   !name_own_classes(uses, assembly);
    bool is_searched = (reflection & REFLECTS_ON_ALL) != 0 ||
                       (!assembly->is_tested &&
                        ((reflection & REFLECTS_BY_NAME) != 0 || seems_searched(assembly)));
    name_type(assembly, 0);
    for (uint32_t type = 1; type <= code_count(assembly->code, PART_TYPE); type++)
        if (is_used(assembly, type, has_all))
            g_ptr_array_add(trace->inputs,
                            (Input *)current_input(uses->current, INPUT_TYPE, assembly->name,
                                                   code_key(assembly->code, PART_TYPE, type)));
    if (assembly->is_tested)
        add_summary(uses, assembly, has_all ? SUMMARY_ALL_TYPES : SUMMARY_SHARED_TYPES, trace);
    if (is_searched)
        add_summary(uses, assembly, SUMMARY_NAMES, trace);
}

void code_uses_collect(CodeUses *uses, bool is_discovery, Trace *trace)
{
    if (uses->is_inconsistent)
        trace_spoil(trace, "it ran code that is not in the files of its assemblies");
    TABLE_FOREACH_VALUE(uses->assemblies, value) {
        Assembly *assembly = value;
        if (!assembly->is_built)
            continue;
        TABLE_FOREACH_VALUE(assembly->methods, input)
            g_ptr_array_add(trace->inputs, input);

        if (is_read_as_file(uses, assembly))
            add_summary(uses, assembly, SUMMARY_WHOLE, trace);
        add_summary(uses, assembly, SUMMARY_OUTLINE, trace);
        if ((uses->reflection & REFLECTS_ON_VERSIONS) != 0)
            add_summary(uses, assembly, SUMMARY_VERSIONS, trace);
        if (assembly->is_loaded || assembly->is_tested)
            add_types(uses, assembly, is_discovery, trace);
    }
    TABLE_FOREACH_KEY(uses->variables, name)
        if (!g_str_has_prefix(name, "LANES_") && variable_is_volatile(name, environ))
            g_ptr_array_add(trace->inputs, (Input *)current_input(uses->current, INPUT_VARIABLE,
                                                                  g_intern_string(name), 0));
}
