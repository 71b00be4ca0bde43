/* Which tool collects a suite's coverage, and with what settings. */
#pragma once
#include "formats/xml.h"
#include "model/test.h"
#include "project/dotnet.h"
#include "project/threshold.h"

typedef enum {
    COVERAGE_COLLECTOR, /* coverlet.collector, in a process beside a VSTest host */
    COVERAGE_COVERLET,  /* coverlet.MTP */
    COVERAGE_MICROSOFT, /* Microsoft.Testing.Extensions.CodeCoverage */
    COVERAGE_MSBUILD,   /* only coverlet.msbuild, which reports by itself after the tests */
} CoverageTool;

/* What the command line and lanes.ini say. */
typedef struct {
    bool is_asked;
    bool coverlet, microsoft;     /* the extension that a suite with both is to use */
    const XmlNode *configuration; /* from --collect; may be NULL */
    const GPtrArray *arguments;   /* for an extension */
} CoverageOptions;

typedef struct {
    CoverageTool tool;
    char *datacollector, *collector_folder;
    XmlNode *configuration; /* of the collector */
    GPtrArray *arguments;   /* of an extension, less those about its report */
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

/* For a suite whose only tool is coverlet.msbuild. */
CoveragePlan *coverage_plan_for_msbuild(void);

void coverage_plan_free(CoveragePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CoveragePlan, coverage_plan_free)
