/* NUnit's test selection language, as the runsettings element NUnit/Where holds it. */
#pragma once
#include "base/error.h"
#include "model/test.h"

typedef struct Query NunitWhere; /* formats/filter/query.h */

/* The error (EXIT_USAGE) points at the fault. */
NunitWhere *nunit_where_parse(const char *text, GError **error);
void nunit_where_free(NunitWhere *where);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NunitWhere, nunit_where_free)

bool nunit_where_matches(const NunitWhere *where, const Test *test);
