/* results.trx, in VSTest's layout. */
#pragma once
#include "report/spool.h"
#include "report/totals.h"
#include "report/xml_events.h"

typedef struct Trx Trx;

/* Writes into `file`, which is empty, with scratch files in `location`. Borrows its arguments.
 * Failures go to `error` as report/spool.h says. */
Trx *trx_new(Spool *file, const Totals *totals, const XmlEvents *xml_events,
             ReportLocation location, GError **error);
void trx_free(Trx *trx);

/* Adds a TEST_FINISHED. */
void trx_add(Trx *trx, const Event *event);
void trx_finish(Trx *trx);
