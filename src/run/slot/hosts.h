/* The host that a slot uses, and a spare that is started ahead of need.
 *
 * The host in use must have exited before the next takes a request: it may hold the lane's ports.
 */
#pragma once
#include "run/slot/slot.h"

/* Kills both, as its lane ends, so the slot is no longer dirty. With `is_final`, it also counts
 * as never used. */
void hosts_kill(Slot *slot, bool is_final);

/* Asks a host that has taken a request to exit. Returns whether it is gone. */
bool hosts_dismiss(Slot *slot);

/* An idle host for the suite. While there is none yet, returns NULL and is to be called again,
 * after slot_open_lane. Sets `error` when one could not be started. */
Host *hosts_acquire(Slot *slot, const PlannedSuite *planned, HostMode mode, bool is_for_discovery,
                    GError **error);

/* The current host gets a request for tests, whose last Unit has that position. */
void hosts_count_request(Slot *slot, int64_t position);

/* Tells the monitors, as in SlotListener. */
void hosts_note_request(const Slot *slot, const GPtrArray *tests);
/* After a request: keeps the host for the next one where that is safe, or asks it to exit. */
void hosts_release(Slot *slot);

/* The caller deals with the end of the current host, so hosts_reap does not report it. */
void hosts_take_over_loss(Slot *slot);

/* Makes the slot dirty. */
void hosts_need_new_lane(Slot *slot);

/* That host has been held for this long, which counts toward no limit on its start or end. */
void hosts_pause(SlotHost *own, int64_t usec);

/* Starts the spare, unless there is one for that suite already or the lane is not usable. */
void hosts_prepare(Slot *slot, const PlannedSuite *planned, HostMode mode);

/* Clears away a host that has exited, and reports it if that was a crash. */
void hosts_reap(Slot *slot);

/* Gives up both hosts: politely, or with `at_once` by a signal. */
void hosts_retire(Slot *slot, bool at_once);

/* The suite for which it has a host ready or starting; NULL before its first request. */
const Suite *hosts_warm_suite(const Slot *slot);
