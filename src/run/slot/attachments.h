/* The files that go with a result. */
#pragma once
#include "report/attachments.h"
#include "run/slot/slot.h"

/* Copies those that its host attached out of the lane. A result holds only the start and the end of
 * a long text, so a failure also gets each such text as a file. */
void attachments_keep(const Slot *slot, const char *test_name, const HostResult *result,
                      AttachmentFolder *folder);
