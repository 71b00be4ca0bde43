/* Which lines and branches of the product ran, in the shape of a Cobertura report. */
#pragma once
#include "model/event.h"

/* One jump or switch in a line. */
typedef struct {
    int64_t number;
    bool is_switch;
    double percent;
    char *taken; /* a '0' or a '1' for each of its branches; NULL when the tool does not say */
} Condition;

typedef struct {
    int64_t number, hits;
    int64_t branches, covered_branches;
    GArray *conditions; /* of Condition; may be NULL */
} CoveredLine;

/* A package, a class in one file, or a method. */
typedef struct {
    char *name;
    char *detail; /* a class's file, a method's signature, or a package's tool if not coverlet */
    double complexity;
    GPtrArray *parts; /* its packages, classes or methods, in the order in which they came */
    GHashTable *index;
    GArray *lines; /* of CoveredLine; a number may repeat */
} CoveredPart;

typedef struct {
    CoveredPart *root;
    bool has_sources; /* its report names files relative to a folder */
    bool at_least;    /* merging had to guess that two hosts took the same branches */
} Coverage;

Coverage *coverage_new(void);
void coverage_free(Coverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_free)

/* Finds or adds it. */
CoveredPart *covered_part(CoveredPart *parent, const char *name, const char *detail);

/* The result lasts until the next line is added. */
CoveredLine *covered_part_add_line(CoveredPart *part, int64_t number, int64_t hits);
void covered_line_add_condition(CoveredLine *line, Condition condition);

/* Returns whether the branches were merged exactly. */
bool covered_part_merge(CoveredPart *own, CoveredPart *other);

/* Adds the hits of `other`, and frees that. */
void coverage_merge(Coverage *coverage, Coverage *other);

/* Of a part and all below it. `at_least` and `file` are left empty. */
CoverageWritten coverage_count(const CoveredPart *part);
