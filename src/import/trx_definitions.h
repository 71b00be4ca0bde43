/* A TRX file's definitions, which may come after the results that need them. They wait in a
 * temporary file, so that each takes 16 bytes of memory. */
#pragma once
#include "import/xml_report.h"

typedef struct Definitions Definitions;

/* Takes those that come before any fault in the file; reading the results tells of that. */
Definitions *definitions_read(const char *path, GError **error);
void definitions_free(Definitions *definitions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Definitions, definitions_free)

/* Fills in the assembly, the class, the method and the categories, where the id has any. */
void definitions_fill(const Definitions *definitions, const char *test_id, Case *item);
