/* The attributes of a test assembly, with inheritance followed into the assemblies beside it. */
#pragma once
#include "formats/metadata/metadata.h"

typedef struct Reflection Reflection;

typedef struct {
    const MetaAttribute *meta;
    /* Its type, and that type's bases and interfaces, with no arity:
     * "TUnit.Core.DependsOnAttribute". */
    const char *const *lineage;
    const MetaType *type;     /* the type that has or inherits it; NULL for the assembly's own */
    const MetaMember *member; /* NULL for the type's own */
} Attribute;

Reflection *reflection_open(const char *path, GError **error);
void reflection_free(Reflection *reflection);

/* Of Attribute: the assembly's, then each type's and its members', nearest base first. */
const GArray *reflection_attributes(Reflection *reflection);

/* The same, for the other assemblies in the folder that refer to `type`. The caller frees it. */
GArray *reflection_neighbour_attributes(Reflection *reflection, const char *type);

/* Of MetaType, for the caller to free: the assembly's types that may inherit members of which
 * reflection_attributes knows nothing, from an interface or from a base that it cannot read. */
GPtrArray *reflection_partly_known_types(Reflection *reflection);

/* Whether the assembly defines that type. */
bool reflection_has_type(Reflection *reflection, const char *name);

/* Whether it refers to that type of another assembly. */
bool reflection_uses_type(Reflection *reflection, const char *name);

/* Whether it or any assembly beside it does. */
bool reflection_folder_uses_type(Reflection *reflection, const char *name);

/* Whether the attribute is of that type, or derives from it. */
bool attribute_is(const Attribute *attribute, const char *type);

/* An integer, enum or bool argument, by name or else by position; `fallback` when it is absent.
 * `name` may be NULL and `position` -1. */
int64_t attribute_integer(const Attribute *attribute, const char *name, int position,
                          int64_t fallback);

/* The first type that it names, as a type argument or with typeof; or NULL. */
const char *attribute_named_type(const Attribute *attribute);
