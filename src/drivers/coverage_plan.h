/* Which tool collects a suite's coverage, and with what settings. */
#pragma once
#include "formats/xml.h"
#include "model/test.h"
#include "project/dotnet.h"

typedef enum {
    COVERAGE_COLLECTOR, /* coverlet.collector, in a process beside a VSTest host */
    COVERAGE_COVERLET,  /* coverlet.MTP */
    COVERAGE_MICROSOFT, /* Microsoft.Testing.Extensions.CodeCoverage */
} CoverageTool;

/* What the command line and lanes.ini say. */
typedef struct {
    bool is_asked;
    bool coverlet, microsoft;     /* the extension that a suite with both is to use */
    const XmlNode *configuration; /* from --collect; may be NULL */
    const GPtrArray *arguments;   /* for an extension */
} CoverageWish;

typedef struct {
    CoverageTool tool;
    char *datacollector, *collector_folder;
    XmlNode *configuration; /* of the collector */
    GPtrArray *arguments;   /* of an extension, less those about its report */
} CoveragePlan;

/* Whether the suite's project or its runsettings ask for coverage. */
bool coverage_is_configured(const Suite *suite, const XmlNode *settings);

/* Fails with EXIT_SETUP when the suite has no tool, and with EXIT_USAGE for a setting that is not
 * safe. Adds to `warnings` a text for each setting that does not apply. */
CoveragePlan *coverage_plan_new(const Suite *suite, const XmlNode *settings, const Dotnet *dotnet,
                                const CoverageWish *wish, GPtrArray *warnings, GError **error);
void coverage_plan_free(CoveragePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CoveragePlan, coverage_plan_free)
