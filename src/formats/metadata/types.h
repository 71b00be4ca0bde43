/* A decoded type with its attributes. metadata.h says who owns them, and how types are named. */
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef struct {
    char *name; /* a named argument's, else NULL */
    enum {
        META_NULL,
        META_INTEGER, /* bool, char, integers and enums */
        META_STRING,
        META_TYPE,
        META_ARRAY,
        META_OTHER, /* float and double */
    } kind;
    int64_t integer;
    char *text;       /* META_STRING and META_TYPE, else NULL */
    GPtrArray *items; /* of MetaValue; empty unless META_ARRAY */
} MetaValue;

/* The width of another assembly's enum is not stored, and is taken as 32 bits. An attribute that
 * cannot be decoded to its end keeps the arguments that were read. */
typedef struct {
    char *type;                /* "Xunit.CollectionAttribute", "TUnit.Core.DependsOnAttribute`1" */
    char *assembly;            /* the simple name of the one that defines it; NULL for this one */
    GPtrArray *type_arguments; /* of char * */
    GPtrArray *arguments;      /* of MetaValue: positional, then named */
} MetaAttribute;

/* A method, property or field that has attributes. A parameter's count as its method's. */
typedef struct {
    char *name;
    bool is_method;
    GPtrArray *attributes; /* of MetaAttribute */
    int64_t wait_usec;     /* the sleeps and delays that a method's code spells out */
} MetaMember;

typedef struct {
    char *name;
    char *base;            /* NULL for none; a generic base gives its definition */
    char *base_assembly;   /* NULL for this one */
    GPtrArray *interfaces; /* of char * */
    GPtrArray *attributes; /* of MetaAttribute */
    GPtrArray *members;    /* of MetaMember */
} MetaType;
