/* What a project tells `dotnet test` about starting a Microsoft.Testing.Platform application. */
#pragma once
#include "project/project.h"

/* Fills in the suite from TestingPlatformCommandLineArguments, and from the first launch profile
 * where global.json makes `dotnet test` use one. Says which options it leaves out. */
bool launch_read(const ProjectRequest *request, Suite *suite, const char *arguments,
                 GError **error);
