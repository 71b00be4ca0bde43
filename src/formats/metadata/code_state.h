/* What a Code holds, for the files that implement it. */
#pragma once

#include "formats/metadata/image.h"

typedef struct {
    uint64_t key, digest; /* 0 until they are needed */
    GArray *mentions;
    uint8_t traits; /* of a type, or a method's reflection; with TRAITS_ARE_KNOWN */
} Part;

#define TRAITS_ARE_KNOWN 0x80

struct Code {
    Image image;
    Part *parts[2];        /* by PartKind and row */
    GHashTable *rows[2];   /* by key; NULL until needed */
    uint64_t summaries[6]; /* by SummaryKind */
};
