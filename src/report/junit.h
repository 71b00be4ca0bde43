/* junit.xml: one testsuite for each class of each suite. */
#pragma once
#include "report/digest.h"
#include "report/spool.h"

typedef struct Junit Junit;

/* Writes into `file`, which is empty, with a scratch file in `folder`. Borrows `file` and `digest`.
 * Failures go to `error` as report/spool.h says. */
Junit *junit_new(Spool *file, const Digest *digest, const char *folder, GError **error);
void junit_free(Junit *junit);

/* Adds a TEST_FINISHED. */
void junit_add(Junit *junit, const Event *event);
void junit_finish(Junit *junit);
