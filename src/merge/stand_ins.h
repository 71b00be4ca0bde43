/* Where the attempt that counts has left a test out as unaffected, and another attempt has run it,
 * the result of that one stands in. */
#pragma once
#include "merge/completeness.h"

typedef struct StandIns StandIns;

/* Reads the taken Reports, unless none is replaced or none has an unaffected test. */
StandIns *stand_ins_find(const Completeness *completeness, GError **error);
void stand_ins_free(StandIns *stand_ins);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StandIns, stand_ins_free)

/* As completeness_counts, and true for a stand-in too. */
bool stand_ins_counts(const StandIns *stand_ins, const ReportFile *report,
                      const TestFinished *result);

/* Whether a result that counts gives way to a stand-in. Each of those takes the place of one result
 * at most, so ask once for each. */
bool stand_ins_displace(StandIns *stand_ins, const TestFinished *result);
