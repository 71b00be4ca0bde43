/* The parts of the names that frameworks give to tests. */
#pragma once
#include "model/test.h"

/* "Ns.Outer+Inner" from any spelling of a class: with fixture arguments, type arguments, an arity
 * or an assembly. Metadata and hosts spell generic classes differently; this makes them agree. */
char *name_of_class(const char *spelling);

/* "Add" from "Add(System.Int32)", "Add<Int32>(1)", "Add`1" or "Add (1)". */
char *name_of_method(const char *spelling);

/* Fills in every name of a test. `fixture` is its class as the host spells it. Any of the three
 * may be NULL or empty, and is then worked out from the others. */
void names_assign(Test *test, const char *fixture, const char *method, const char *qualified_name,
                  const char *display_name);
