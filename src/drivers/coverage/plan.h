/* Which tool collects a suite's coverage, and with what settings. */
#pragma once
#include "config/collect.h"
#include "formats/xml.h"
#include "model/coverage.h"
#include "model/test.h"
#include "project/dotnet.h"
#include "project/threshold.h"

typedef enum {
    COVERAGE_COLLECTOR, /* data collectors, in a process beside a VSTest host */
    COVERAGE_COVERLET,  /* coverlet.MTP */
    COVERAGE_MICROSOFT, /* Microsoft.Testing.Extensions.CodeCoverage */
    COVERAGE_MSBUILD,   /* only coverlet.msbuild, which reports by itself after the tests */
} CoverageTool;

/* What the command line and lanes.ini say. */
typedef struct {
    bool is_asked;
    bool coverlet, microsoft;     /* the extension that a suite with both is to use */
    const Collectors *collectors; /* from --collect */
    const GPtrArray *arguments;   /* for an extension */
    bool names_cobertura;         /* with --coverage-output */
} CoverageOptions;

typedef struct {
    CoverageTool tool;
    char *datacollector;
    Collectors collectors;          /* under MTP, coverlet's holds what becomes its arguments */
    char *folders[COLLECTOR_KINDS]; /* of each tool's assemblies; NULL for one that is not used */
    unsigned formats;               /* of CoverageFormat */
    bool has_microsoft_format;      /* something has named one, be it Cobertura */
    GPtrArray *arguments;           /* of an extension, less those about its report */
    Threshold threshold;
    char *report_name; /* that the suite's own arguments give; may be NULL */
} CoveragePlan;

/* Whether the suite's project or its runsettings ask for coverage. */
bool coverage_is_configured(const Suite *suite, const XmlNode *settings);

/* Fails with EXIT_SETUP when the suite has no tool, and with EXIT_USAGE for a setting that cannot
 * be honoured. Adds to `warnings` a text for each setting that is another tool's. */
CoveragePlan *coverage_plan_new(const Suite *suite, const XmlNode *settings, const Dotnet *dotnet,
                                const CoverageOptions *options, GPtrArray *warnings,
                                GError **error);

/* Whether Microsoft's tool has each host write its binary format, which only that tool can add up.
 */
static inline bool coverage_plan_is_binary(const CoveragePlan *plan)
{
    return (plan->formats & (COVERAGE_BINARY | COVERAGE_XML)) != 0;
}

/* For a suite whose only tool is coverlet.msbuild. */
CoveragePlan *coverage_plan_for_msbuild(void);

void coverage_plan_free(CoveragePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CoveragePlan, coverage_plan_free)
