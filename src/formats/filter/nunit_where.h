/* NUnit's test selection language, as the runsettings element NUnit/Where holds it. */
#pragma once
#include "base/error.h"
#include "formats/filter/query.h"

/* The error (EXIT_USAGE) points at the fault. */
Query *nunit_where_parse(const char *text, GError **error);
