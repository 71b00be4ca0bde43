/* What the files of the frameworks have in common. */
#pragma once
#include "base/json.h"
#include "drivers/setup.h"

#define DISABLE_PARALLELIZATION "RunConfiguration/DisableParallelization"

/* The rules of the class that has or inherits the attribute. */
ClassRules *framework_class_rules(Catalog *catalog, const Attribute *attribute);

/* Ties the attribute's class to the class that it names, if any. */
void framework_add_dependency(Catalog *catalog, const Attribute *attribute);

/* Marks each discovered test that the attribute stands on: through its method, its class or the
 * assembly. */
void framework_mark_explicit(Catalog *catalog, const Attribute *attribute);

/* Marks the tests that an attribute of that very type skips. With an `argument`, it does so only
 * when that is set and no condition is. */
void framework_mark_ignored(Catalog *catalog, const char *type, const char *argument);

/* Marks the tests with an attribute that derives from `source`, other than `constant`. A row that
 * is sent back as it was discovered is rebuilt from text, which can lose an object's state, and
 * may name what only the discovering process had. */
void framework_mark_live_data(Catalog *catalog, const char *source, const char *constant);

/* A filter for the request's methods. Single rows are named by `row_property`; without one, a
 * request that holds part of a method gives NULL. */
char *framework_filter(const Request *request, const char *row_property);

/* Marks the attribute's class, or the assembly, as not in parallel. */
void framework_mark_serial(Catalog *catalog, const Attribute *attribute);

/* The whole number at a path of the user's runsettings, or `fallback`. */
int framework_setting(const Catalog *catalog, const char *path, int fallback);

/* Whether the text at that path is that word, in any case. */
bool framework_setting_is(const Catalog *catalog, const char *path, const char *word);

/* Makes the first failure stop the suite. `setting` names what asks for that. */
void framework_stop_at_failure(Catalog *catalog, const char *setting);

bool framework_older_than(const Suite *suite, const char *version);
