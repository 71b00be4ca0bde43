/* Reads a report of any known format as the events of a run. */
#pragma once
#include "import/read_request.h"

/* RUN_STARTED comes first, and RUN_FINISHED only if the run got that far. Attachments are relative
 * to the report's folder, and are not checked. The error does not name the file. It is
 * EXIT_INCOMPLETE for one that is cut short, and else EXIT_USAGE. */
bool read_report(ReadRequest *request, GError **error);
