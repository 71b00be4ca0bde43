/* Which lines and branches of the product ran, in the shape of a Cobertura report. */
#pragma once
#include "base/json.h"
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

/* What a run writes beside Cobertura, as bits. */
typedef enum {
    COVERAGE_OPENCOVER = 1,
    COVERAGE_LCOV = 2,
    COVERAGE_JSON = 4, /* coverlet's own */
    COVERAGE_TEAMCITY = 8,
    COVERAGE_BINARY = 16, /* these two are Microsoft's */
    COVERAGE_XML = 32,
} CoverageFormat;

/* As the tools spell them, from the lowest bit. Ends in NULL. */
extern const char *const coverage_format_names[];

typedef struct {
    CoveredPart *root;
    bool has_sources; /* its report names files relative to a folder */
    bool at_least;    /* merging had to guess that two hosts took the same branches */
    unsigned formats; /* of CoverageFormat */
    json_t *coverlet; /* coverlet's own report, with COVERAGE_JSON; may be NULL */
} Coverage;

Coverage *coverage_new(void);
void coverage_free(Coverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_free)

/* Finds or adds it. */
CoveredPart *covered_part(CoveredPart *parent, const char *name, const char *detail);

/* The result lasts until the next line is added. */
CoveredLine *covered_part_add_line(CoveredPart *part, int64_t number, int64_t hits);
void covered_line_add_condition(CoveredLine *line, Condition condition);

/* One way out of a condition. */
typedef struct {
    int64_t condition, path;
    bool is_taken;
} CoveredBranch;

/* Where the tool does not say which were taken, the first ones count as that. */
GArray *covered_line_branches(const CoveredLine *line);

/* Returns whether the branches were merged exactly. */
bool covered_part_merge(CoveredPart *own, CoveredPart *other);

/* Adds the hits of `other`, and frees that. */
void coverage_merge(Coverage *coverage, Coverage *other);

/* Of a part and all below it. `at_least` and `file` are left empty. */
CoverageWritten coverage_count(const CoveredPart *part);

typedef struct {
    int64_t all, covered;
} PartCount;

/* Of the parts that lie `depth` levels below it, and of those that have a line with a hit. */
PartCount covered_parts_count(const CoveredPart *part, int depth);
