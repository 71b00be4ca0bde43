/* A host's coverage: the report that it leaves. */
#pragma once
#include "drivers/host.h"

/* Whether it collects any. */
bool host_is_covered(const Host *host);

typedef struct {
    /* Each is NULL where its tool is not used. */
    char *cobertura, *branches; /* coverlet's, the second being its JSON */
    char *microsoft;            /* binary or Cobertura, as the plan says */
} CoverageFiles;

/* Removes the files too. */
void coverage_files_clear(CoverageFiles *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CoverageFiles, coverage_files_clear)

/* For a host that has exited. Fails when its report is missing, or lacks what the host counted. */
bool host_find_coverage(const Host *host, CoverageFiles *out, GError **error);

/* What its tool has warned of; may be "". */
const char *host_coverage_warnings(const Host *host);
