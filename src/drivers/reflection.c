#include "drivers/reflection.h"

#include "base/collections.h"
#include "drivers/test_names.h"

enum {
    /* Ends the walk in files whose types inherit from each other. */
    MAX_INHERITANCE = 64
};

struct Reflection {
    char *folder;
    Metadata *main;
    GHashTable *assemblies; /* file name -> Metadata, or NULL for one that cannot be read */
    GHashTable *lineages;   /* attribute type -> GStrv */
    GArray *attributes;
};

static Metadata *load(const char *path, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    if (file == NULL)
        return NULL;
    g_autoptr(GBytes) image = g_mapped_file_get_bytes(file);
    return metadata_read(image, error);
}

Reflection *reflection_open(const char *path, GError **error)
{
    Metadata *main = load(path, error);
    if (main == NULL) {
        g_prefix_error(error, "cannot read the attributes in %s: ", path);
        return NULL;
    }
    Reflection *reflection = NEW(
        Reflection, g_path_get_dirname(path), main, table_by_text((GDestroyNotify)metadata_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev));
    g_hash_table_insert(reflection->assemblies, g_path_get_basename(path), main);
    return reflection;
}

void reflection_free(Reflection *reflection)
{
    if (reflection == NULL)
        return;
    g_clear_pointer(&reflection->attributes, g_array_unref);
    g_hash_table_unref(reflection->lineages);
    g_hash_table_unref(reflection->assemblies);
    g_free(reflection->folder);
    g_free(reflection);
}

static Metadata *assembly_in(Reflection *reflection, const char *file_name)
{
    void *metadata;
    if (!g_hash_table_lookup_extended(reflection->assemblies, file_name, NULL, &metadata)) {
        g_autofree char *path = g_build_filename(reflection->folder, file_name, NULL);
        metadata = load(path, NULL);
        g_hash_table_insert(reflection->assemblies, g_strdup(file_name), metadata);
    }
    return metadata;
}

/* Follows a reference made in *owner, which becomes the assembly that defines the type. */
static const MetaType *resolve(Reflection *reflection, Metadata **owner, const char *assembly,
                               const char *name)
{
    if (name != NULL && assembly != NULL) {
        g_autofree char *file_name = g_strconcat(assembly, ".dll", NULL);
        *owner = assembly_in(reflection, file_name);
    }
    return name == NULL || *owner == NULL ? NULL : metadata_find_type(*owner, name);
}

static void add_type_name(GStrvBuilder *names, const char *type)
{
    g_autofree char *plain = name_of_class(type);
    g_strv_builder_add(names, plain);
}

static const char *const *lineage_of(Reflection *reflection, Metadata *owner,
                                     const MetaAttribute *attribute)
{
    char **lineage = g_hash_table_lookup(reflection->lineages, attribute->type);
    if (lineage != NULL)
        return (const char *const *)lineage;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    add_type_name(names, attribute->type);
    const MetaType *type = resolve(reflection, &owner, attribute->assembly, attribute->type);
    for (int depth = 0; type != NULL && type->base != NULL && depth < MAX_INHERITANCE; depth++) {
        add_type_name(names, type->base);
        for (EACH(const char, interface, type->interfaces))
            add_type_name(names, interface);
        type = resolve(reflection, &owner, type->base_assembly, type->base);
    }
    lineage = g_strv_builder_end(names);
    g_hash_table_insert(reflection->lineages, attribute->type, lineage);
    return (const char *const *)lineage;
}

static void add_all(Reflection *reflection, GArray *out, Metadata *owner, const GPtrArray *metas,
                    const MetaType *type, const MetaMember *member)
{
    for (EACH(const MetaAttribute, meta, metas)) {
        Attribute attribute = {meta, lineage_of(reflection, owner, meta), type, member};
        g_array_append_val(out, attribute);
    }
}

static void add_assembly(Reflection *reflection, GArray *out, Metadata *assembly)
{
    add_all(reflection, out, assembly, metadata_attributes(assembly), NULL, NULL);
    const GPtrArray *types = metadata_types(assembly);
    for (size_t i = 0; i < types->len; i++) {
        const MetaType *derived = types->pdata[i], *type = derived;
        Metadata *owner = assembly;
        for (int depth = 0; type != NULL && depth < MAX_INHERITANCE; depth++) {
            add_all(reflection, out, owner, type->attributes, derived, NULL);
            for (EACH(const MetaMember, member, type->members))
                add_all(reflection, out, owner, member->attributes, derived, member);
            type = resolve(reflection, &owner, type->base_assembly, type->base);
        }
    }
}

const GArray *reflection_attributes(Reflection *reflection)
{
    if (reflection->attributes == NULL) {
        reflection->attributes = g_array_new(false, false, sizeof(Attribute));
        add_assembly(reflection, reflection->attributes, reflection->main);
    }
    return reflection->attributes;
}

static bool may_define_tests(const char *type)
{
    return type != NULL && !g_str_has_prefix(type, "System.") && !g_str_has_prefix(type, "Xunit.");
}

static bool is_partly_known(Reflection *reflection, const MetaType *type)
{
    Metadata *owner = reflection->main;
    for (int depth = 0; depth < MAX_INHERITANCE; depth++) {
        for (EACH(const char, interface, type->interfaces))
            if (may_define_tests(interface))
                return true;
        const char *base = type->base;
        if ((type = resolve(reflection, &owner, type->base_assembly, base)) == NULL)
            return may_define_tests(base);
    }
    return true;
}

GPtrArray *reflection_partly_known_types(Reflection *reflection)
{
    GPtrArray *types = g_ptr_array_new();
    for (EACH(MetaType, type, metadata_types(reflection->main)))
        if (is_partly_known(reflection, type))
            g_ptr_array_add(types, type);
    return types;
}

/* Of Metadata: the other assemblies in the folder that refer to the type. */
static GPtrArray *neighbours_using(Reflection *reflection, const char *type)
{
    GPtrArray *users = g_ptr_array_new();
    g_autoptr(GDir) folder = g_dir_open(reflection->folder, 0, NULL);
    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        Metadata *other = g_str_has_suffix(name, ".dll") ? assembly_in(reflection, name) : NULL;
        if (other != NULL && other != reflection->main && metadata_references_type(other, type))
            g_ptr_array_add(users, other);
    }
    return users;
}

GArray *reflection_neighbour_attributes(Reflection *reflection, const char *type)
{
    GArray *attributes = g_array_new(false, false, sizeof(Attribute));
    g_autoptr(GPtrArray) users = neighbours_using(reflection, type);
    for (EACH(Metadata, other, users))
        add_assembly(reflection, attributes, other);
    return attributes;
}

bool attribute_is(const Attribute *attribute, const char *type)
{
    return g_strv_contains(attribute->lineage, type);
}

int64_t attribute_integer(const Attribute *attribute, const char *name, int position,
                          int64_t fallback)
{
    const MetaValue *value = name != NULL ? meta_named_argument(attribute->meta, name) : NULL;
    if (value == NULL && position >= 0)
        value = meta_argument(attribute->meta, position);
    return value != NULL && value->kind == META_INTEGER ? value->integer : fallback;
}

const char *attribute_named_type(const Attribute *attribute)
{
    const MetaAttribute *meta = attribute->meta;
    if (meta->type_arguments->len > 0)
        return meta->type_arguments->pdata[0];
    for (EACH(const MetaValue, value, meta->arguments))
        if (value->kind == META_TYPE)
            return value->text;
    return NULL;
}

bool reflection_has_type(Reflection *reflection, const char *name)
{
    return metadata_find_type(reflection->main, name) != NULL;
}

bool reflection_uses_type(Reflection *reflection, const char *name)
{
    return metadata_references_type(reflection->main, name);
}

bool reflection_folder_uses_type(Reflection *reflection, const char *name)
{
    g_autoptr(GPtrArray) users = neighbours_using(reflection, name);
    return users->len > 0 || reflection_uses_type(reflection, name);
}
