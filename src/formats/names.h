/* The names of tests, as .NET compares and divides them. Text is valid UTF-8. */
#pragma once
#include "model/test.h"

/* Text that is equal wherever .NET's OrdinalIgnoreCase finds it so. The caller frees it. */
char *name_fold(const char *name);
bool name_equal(const char *left, const char *right);

/* "Outer+Inner" and "Shop.Tests" for a test in Shop.Tests.Outer+Inner; "" where there is none.
 * The caller frees the namespace. */
const char *name_short_class(const Test *test);
char *name_namespace(const Test *test);

/* The full name less its class. A fixture's arguments stand between the two, and then it stays. */
const char *name_without_class(const char *name, const char *class_name);

/* Visits the suites that NUnit puts around a test, below the assembly: each level of the
 * namespace, the class, the fixture with its arguments, and the method. */
typedef void (*NunitSuiteVisitor)(const char *full_name, const char *name, void *data);
void name_visit_nunit_suites(const Test *test, NunitSuiteVisitor visitor, void *data);

/* Whether `text` is `pattern` with each `wildcard` replaced by any run of bytes. */
bool name_fits(const char *text, const char *pattern, char wildcard);
