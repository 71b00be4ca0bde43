/* The formats of results that a run writes only when asked. */
#pragma once
#include "report/case_groups.h"
#include "report/totals.h"

typedef struct {
    /* Appends a TEST_FINISHED, which is the report's `number`th, from 1. */
    void (*append_case)(GString *out, const Event *event, const Totals *totals, int64_t number);
    void (*write)(Spool *file, CaseGroups *cases, const Totals *totals);
} ResultFormat;

extern const ResultFormat nunit_format, xunit_format, ctrf_format;

/* The suite's assembly, or else its label. */
static inline const char *totals_assembly(const Totals *totals, const char *label)
{
    const SuiteTotals *suite = totals_suite(totals, label);
    return suite != NULL && suite->path != NULL ? suite->path : label;
}
