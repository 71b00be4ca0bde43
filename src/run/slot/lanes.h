/* A slot's lane: opening it with its network, ports and variables, and closing it. */
#pragma once
#include "run/slot/slot.h"

/* Makes its folder in the results, unless it has one. */
bool slot_make_folder(Slot *slot, GError **error);

/* Gives it a lane, unless it has a usable one. Does not replace one in which a host is at work. */
bool slot_open_lane(Slot *slot, GError **error);

/* Kills its hosts and services, and lets its lane begin to end. */
void slot_empty_lane(Slot *slot);

/* Ends its lane at once, so that the next is a new one. */
void slot_close_lane(Slot *slot);

/* The same for a lane whose host is withdrawn. The files that were made in it from `since` on, by
 * the real clock, are not written back, but kept in the results. */
void slot_discard_lane(Slot *slot, int64_t since);

/* After slot_close_lane. Waits until its containers and databases are gone. */
void slot_free(Slot *slot);
