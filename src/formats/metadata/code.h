/* Digests of the parts of an assembly, which stay the same when another part is edited, when a
 * comment moves a line, and in another checkout. docs/affected.md lists what they leave out.
 *
 * Methods and types go by their rows, from 1, in one build, and by their keys from one build to the
 * next. A part that is damaged has the digest of the whole file. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Code Code;

typedef enum {
    PART_METHOD, /* its declaration and its body */
    PART_TYPE,   /* its shape: bases, layout, members, constants and attributes */
    PART_KINDS,
} PartKind;

typedef enum {
    SUMMARY_OUTLINE,  /* name, version, attributes, forwarders, resources and module initializer */
    SUMMARY_VERSIONS, /* its file version and informational version, which no other digest has */
    SUMMARY_NAMES,    /* those of its types, and of the assemblies that it refers to */
    SUMMARY_SHARED_TYPES, /* the shapes of all but its test classes */
    SUMMARY_ALL_TYPES,
    SUMMARY_WHOLE,
    SUMMARY_KINDS,
} SummaryKind;

/* NULL for what is no assembly. `root` is the work tree in which it was built. */
Code *code_read(GBytes *bytes, const char *root);
void code_free(Code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, code_free)

/* Its methods may run without being compiled, and so unseen. */
bool code_is_precompiled(const Code *code);
/* Whether no two parts have one key. */
bool code_has_distinct_keys(Code *code);

uint32_t code_count(const Code *code, PartKind kind);
uint64_t code_key(Code *code, PartKind kind, uint32_t row);
/* Both give 0 when there is none. */
uint32_t code_find(Code *code, PartKind kind, uint64_t key);
uint32_t code_find_type(Code *code, const char *name);
/* "Ns.Type.Method". A lambda or a state machine goes by the method that it was written in. */
char *code_name(Code *code, PartKind kind, uint32_t row);

uint64_t code_digest(Code *code, PartKind kind, uint32_t row);
uint64_t code_summary(Code *code, SummaryKind kind);
/* The rows, as uint32_t, of the types that a part names. The Code owns them. Type 0 stands for the
 * assembly itself. */
const GArray *code_mentions(Code *code, PartKind kind, uint32_t row);
uint32_t code_owner(const Code *code, uint32_t method);

/* What a type is. */
enum {
    TYPE_IS_GENERATED = 1,    /* by the compiler, for the code that names it */
    TYPE_IS_REGISTRATION = 2, /* by a test framework. It is in no digest. */
    TYPE_STARTS_TESTS = 4,    /* either that, or the generated entry point of a test program */
    TYPE_IS_TEST_CLASS = 8,   /* or is inside one; and has no hook for the tests of other classes */
    TYPE_IS_PUBLIC = 16,
    TYPE_IS_GENERIC = 32,
};

unsigned code_type_traits(Code *code, uint32_t type);

/* How a method reaches what it does not name: types, bodies, or the versions of assemblies. */
enum {
    REFLECTS_BY_NAME = 1,
    REFLECTS_ON_ALL = 2,
    REFLECTS_ON_VERSIONS = 4,
    REFLECTS_ON_BODIES = 8,
};

/* With 0, how any of its methods may. */
unsigned code_reflection(Code *code, uint32_t method);
/* Adds those of a method's string literals that could name a variable, such as "BUILD_ID", to a
 * set that owns them. */
void code_add_variable_names(Code *code, uint32_t method, GHashTable *names);
