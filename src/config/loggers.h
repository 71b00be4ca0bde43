/* The loggers of `dotnet test`, as options for the reports that lanes writes itself. */
#pragma once
#include "base/error.h"
#include "model/outputs.h"

/* Applies one value of --logger, such as "trx;LogFileName=x.trx". `folder` is the current one. */
bool logger_apply(Outputs *outputs, const char *text, const char *folder, GError **error);

/* The logger for an option of Microsoft.Testing.Platform such as "report-xunit-trx", with the value
 * of its -filename or NULL. Gives NULL for any other option. */
char *logger_of_option(const char *option, const char *file_name);

/* A level of dotnet, in full or short. */
bool verbosity_parse(const char *text, Verbosity *out, GError **error);

bool outputs_set_name(Outputs *outputs, OutputKind kind, const char *name, GError **error);
void outputs_clear(Outputs *outputs);

/* Splits "NAME;KEY=VALUE;..." into the name, and then each key and its value. */
char **extension_split(const char *text, GError **error);
