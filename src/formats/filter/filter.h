/* The --filter grammar of `dotnet test`, evaluated for every framework. */
#pragma once
#include "base/error.h"
#include "model/rules.h"
#include "model/test.h"

#define FILTER_QUALIFIED_NAME "FullyQualifiedName"
#define FILTER_DISPLAY_NAME "DisplayName"
#define FILTER_NAME "Name"
#define FILTER_CLASS "ClassName"
#define FILTER_ID "Id"

typedef struct Query Filter; /* formats/filter/query.h */

/* The error (EXIT_USAGE) points at the fault. Blank text is an error too. */
Filter *filter_parse(const char *text, GError **error);

/* The same, but it leaves out no test that `dotnet test` would run: a negation knows only the
 * properties of that framework's adapter, and matches case where that does. */
Filter *filter_parse_as(const char *text, FilterDialect dialect, GError **error);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

bool filter_matches(const Filter *filter, const Test *test);

/* A filter that selects every row of the test's method, and that a person can type. Where a name
 * cannot be typed, it may select similar names as well. The caller frees it. */
char *filter_for_test(const Test *test);

/* The text of one term, such as ("Name", "=", "Add(1)"), escaped. The caller frees it. */
char *filter_term(const char *property, const char *comparison, const char *value);
