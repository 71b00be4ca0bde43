/* junit.xml: one testsuite for each class of each suite. */
#pragma once
#include "report/spool.h"
#include "report/totals.h"
#include "report/xml_events.h"

typedef struct Junit Junit;

/* Writes into `file`, which is empty, with a scratch file in `location`. Borrows its arguments.
 * Failures go to `error` as report/spool.h says. */
Junit *junit_new(Spool *file, const Totals *totals, const XmlEvents *xml_events,
                 ReportLocation location, GError **error);
void junit_free(Junit *junit);

/* Adds a TEST_FINISHED. */
void junit_add(Junit *junit, const Event *event);
void junit_finish(Junit *junit);
