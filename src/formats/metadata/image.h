/* Private to code*.c and digest*.c: an assembly's tables, with the rows that belong to each row. */
#pragma once

#include "formats/metadata/names.h"

typedef struct {
    Token row;
    uint32_t next; /* in `links`; 0 at the end */
} Link;

typedef struct {
    GBytes *bytes;
    char *root; /* the work tree, which literals may spell out */
    Streams streams;
    Pool pool;
    uint64_t allowance; /* of the pool, for one digest */
    Tables tables;
    Names names;
    uint32_t *method_owners, *field_owners; /* TypeDef rows */
    /* NULL until needed. */
    GArray *links;
    uint32_t *first_links[TABLE_COUNT];
} Image;

/* Clear it on failure too. */
bool image_open(Image *image, GBytes *bytes, const char *root);
void image_clear(Image *image);

/* The column by which rows of that table name the row that they belong to, such as an attribute's
 * target; or -1. */
int image_parent_column(TableId table);
/* The rows that name `parent` so, in the order of their tables. Both give NULL at the end. */
const Link *image_first_child(Image *image, Token parent);
const Link *image_next_child(const Image *image, const Link *link);

/* "" when damaged. They point into the file or the pool. */
const char *image_text(const Image *image, Column column, uint32_t row);
const char *image_type_name(Image *image, Token type);
/* The type of a Method or a MemberRef. For an instance of a generic type, that is its definition.
 */
const char *image_owner_name(Image *image, Token method);
const char *image_attribute_name(Image *image, uint32_t attribute);

/* Whether the compiler has made up the type, or one around it. */
bool image_is_generated(Image *image, uint32_t type);
/* Whether a test framework has generated it from the tests' declarations, which say as much. */
bool image_is_registration(Image *image, uint32_t type);
