/* report.html: the page of src/report/html, with a run's events inside it. */
#pragma once
#include "report/spool.h"
#include "report/totals.h"

typedef struct Html Html;

/* Borrows all. Attachments are read from the place's folder. */
Html *html_new(Spool *file, const Totals *totals, ReportLocation location);
void html_free(Html *html);

void html_add(Html *html, const Event *event);
void html_finish(Html *html);
