/* Microsoft's own merger, for reports in its binary format. */
#pragma once
#include "base/error.h"
#include "project/dotnet.h"

/* Where the sum is to go in each format. Any may be NULL. */
typedef struct {
    const char *cobertura, *binary, *xml;
} MergerOutputs;

/* `tool_folder` holds the tool's assemblies, and `scratch` is for files of its own. Blocks. */
bool merger_run(const Dotnet *dotnet, const char *tool_folder, const GPtrArray *inputs,
                MergerOutputs outputs, const char *scratch, int cancel_fd, GError **error);
