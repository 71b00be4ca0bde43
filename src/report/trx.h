/* results.trx, in VSTest's layout. */
#pragma once
#include "report/digest.h"
#include "report/spool.h"
#include "report/stamps.h"

typedef struct Trx Trx;

/* Writes into `file`, which is empty, with scratch files in `place`. Borrows its arguments.
 * Failures go to `error` as report/spool.h says. */
Trx *trx_new(Spool *file, const Digest *digest, const Stamps *stamps, Place place, GError **error);
void trx_free(Trx *trx);

/* Adds a TEST_FINISHED. */
void trx_add(Trx *trx, const Event *event);
void trx_finish(Trx *trx);
