/* The coverage tools that a suite was built with. Starts no process. */
#pragma once
#include "model/test.h"

/* The folder of coverlet.collector.dll, which a build leaves in its package; or NULL. */
char *collector_folder(const Suite *suite);

/* The same for Microsoft.CodeCoverage, which Microsoft.NET.Test.Sdk brings. */
char *microsoft_collector_folder(const Suite *suite);

/* Whether an MTP application has that package. */
bool suite_has_extension(const Suite *suite, const char *package);

/* Whether its coverlet.MTP is one that checks a threshold. */
bool suite_has_thresholds(const Suite *suite);

/* A setting of coverlet.MTP in the suite's testconfig.json or coverlet.mtp.appsettings.json; or
 * NULL. */
char *coverlet_file_setting(const Suite *suite, const char *name);
