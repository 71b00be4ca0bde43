/* Emits results with what their lane knows: attachments, steps, a screenshot, and hints. */
#pragma once
#include "run/slot/slot.h"

/* `unit` may be NULL. */
void slot_emit_result(Slot *slot, const HostResult *result, const Unit *unit);
void slot_emit_error(Slot *slot, const Suite *suite, const SuiteError *error);

/* As a batch starts: what the lane was refused so far concerns no later failure. */
void details_forget_refusals(Slot *slot);

/* While a request runs: looks at its display, if it has one, five times a second. */
void details_watch_screen(Slot *slot);

/* Takes the picture now, for the failures that come when a hung host has been ended. */
void details_hold_screen(Slot *slot);

/* When a request has ended. */
void details_forget_screen(Slot *slot);
