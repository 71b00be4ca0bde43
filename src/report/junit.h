/* junit.xml: one testsuite for each class of each suite. */
#pragma once
#include "report/digest.h"
#include "report/spool.h"
#include "report/stamps.h"

typedef struct Junit Junit;

/* Writes into `file`, which is empty, with a scratch file in `place`. Borrows its arguments.
 * Failures go to `error` as report/spool.h says. */
Junit *junit_new(Spool *file, const Digest *digest, const Stamps *stamps, Place place,
                 GError **error);
void junit_free(Junit *junit);

/* Adds a TEST_FINISHED. */
void junit_add(Junit *junit, const Event *event);
void junit_finish(Junit *junit);
