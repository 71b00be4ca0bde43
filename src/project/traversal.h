/* Traversal projects, such as dirs.proj, which only refer to other projects. */
#pragma once
#include "base/error.h"
#include "project/dotnet.h"
#include "project/request.h"

/* Builds it, unless the request says not to. Adds the path of each project that it would test to
 * `projects`, which owns them, through any traversal projects among those. */
bool traversal_expand(const ProjectRequest *request, const Dotnet *dotnet, const char *path,
                      GPtrArray *projects, GError **error);
