/* Private to code*.c and digest*.c: hashes rows by what they mean, so that a token or an offset
 * that the compiler has renumbered changes nothing. */
#pragma once

#include "formats/metadata/image.h"

typedef struct {
    Image *image;
    uint64_t value;
    GArray *mentions; /* gets the TypeDef row of each type that is named; may be NULL */
    unsigned depth;
    bool is_damaged;
} Digest;

Digest digest_begin(Image *image, GArray *mentions);
/* Where anything could not be read, it is that of the whole file. */
uint64_t digest_end(const Digest *digest);

void digest_number(Digest *digest, uint64_t number);
void digest_bytes(Digest *digest, Span bytes);
/* What a token stands for, by names and signatures. */
void digest_reference(Digest *digest, Token token);
/* A row with all that belongs to it, but for code, and for the members that a compiler makes up. */
void digest_row(Digest *digest, Token row);
void digest_children(Digest *digest, Token parent);

/* digest_body.c: the instructions, locals and exception clauses of a method. */
void digest_body(Digest *digest, uint32_t method);
/* The UTF-16 of a string literal; broken when there is none at that offset. */
Span digest_literal_at(const Image *image, uint32_t offset);

/* digest_attribute.c: the arguments of an attribute, but for those that tell where its source is,
 * and for the versions that many builds count up. */
void digest_attribute_value(Digest *digest, uint32_t attribute);
/* Those versions, without the commit that follows a plus sign. */
void digest_versions(Digest *digest);
bool attribute_is_version(const char *type_name);
