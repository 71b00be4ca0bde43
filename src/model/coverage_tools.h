/* One assembly that both coverlet and Microsoft's tool have watched, for different suites. They
 * name classes and methods differently, so their reports agree only on files and line numbers. */
#pragma once
#include "model/coverage.h"

/* Marks the packages of a report as those of Microsoft's tool, which keeps them apart in a sum. */
void coverage_credit_microsoft(Coverage *coverage);

/* Leaves one package for each assembly. A file that both tools watched keeps coverlet's lines, with
 * the hits of both. */
void coverage_reconcile_tools(Coverage *coverage);
