/* The coverage of some hosts, added up for one report. */
#pragma once
#include "drivers/coverage/host.h"
#include "drivers/coverage/plan.h"

typedef struct {
    Coverage *coverage;
    GPtrArray *binaries; /* paths of the hosts' reports in Microsoft's format, not yet in the sum */
    const char *tool_folder; /* of the tool that wrote those */
    char *scratch;
} CoverageSum;

CoverageSum *coverage_sum_new(void);
void coverage_sum_free(CoverageSum *sum);

bool coverage_sum_add(CoverageSum *sum, const CoveragePlan *plan, const CoverageFiles *files,
                      GError **error);

/* Has Microsoft's tool add up the binaries, and takes them into the sum. The tool's own formats go
 * to `binary_path` and `xml_path`, if they were asked for. */
bool coverage_sum_complete(CoverageSum *sum, const Dotnet *dotnet, const char *binary_path,
                           const char *xml_path, int cancel_fd, GError **error);
