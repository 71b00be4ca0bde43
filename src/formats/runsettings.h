/* A .runsettings file, and the settings that follow `--` on the command line. */
#pragma once
#include "formats/xml.h"

/* The error (EXIT_USAGE) does not name the file; the caller prefixes it. */
XmlNode *runsettings_parse(const char *bytes, size_t length, GError **error);

/* Applies `A.B.C=value` or `TestRunParameters.Parameter(name="n",value="v")`. On failure
 * (EXIT_USAGE) the settings stay as they were. */
bool runsettings_override(XmlNode *settings, const char *argument, GError **error);

/* NAME=value for each of RunConfiguration/EnvironmentVariables. Never NULL; g_strfreev it. */
char **runsettings_environment(const XmlNode *settings);

/* The names of the enabled data collectors and loggers, which lanes does not run. The array owns
 * them and is never NULL. */
GPtrArray *runsettings_unsupported(const XmlNode *settings);
