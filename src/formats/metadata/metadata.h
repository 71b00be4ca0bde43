/* The types and custom attributes of a .NET assembly (ECMA-335), read without loading it.
 *
 * Everything returned belongs to the Metadata. No array is NULL, and every string is valid UTF-8
 * (base/text.h). A type's name is "Ns.Outer+Inner" or "Ns.Generic`1": no assembly, no type
 * arguments. Attributes in and below System.Runtime.CompilerServices, System.Diagnostics and
 * Microsoft.FSharp.Core are left out.
 */
#pragma once
#include "formats/metadata/types.h"

typedef struct Metadata Metadata;

/* Keeps a reference to `image`, and decodes it as it is asked. Fails (EXIT_SETUP) unless the
 * headers and the extent of the tables are sound; a damaged row is left out. */
Metadata *metadata_read(GBytes *image, GError **error);
void metadata_free(Metadata *metadata);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metadata, metadata_free)

/* Of MetaAttribute: those of the assembly itself. */
const GPtrArray *metadata_attributes(Metadata *metadata);

/* Of MetaType, in the file's order. */
const GPtrArray *metadata_types(Metadata *metadata);

/* NULL when this assembly defines no such type. */
const MetaType *metadata_find_type(Metadata *metadata, const char *name);

/* Whether the assembly refers to a type of another: a cheap test before walking all types. */
bool metadata_references_type(Metadata *metadata, const char *name);

/* NULL when absent. Positions count from 0, and never reach a named argument. */
const MetaValue *meta_argument(const MetaAttribute *attribute, size_t position);
const MetaValue *meta_named_argument(const MetaAttribute *attribute, const char *name);
