/* What a slot's services make outside its lane: containers, and databases on a shared server. Their
 * commands run in a lane without isolation. The one that removes the thing is set up before the one
 * that makes it starts, and outlasts the slot's lane and lanes itself. */
#pragma once
#include "run/slot/slot.h"

/* Where that service's `prepare` runs. */
const ServiceSite *outside_open_site(Slot *slot, unsigned index, GError **error);

/* Where it starts, once its removal is set up. NULL without an error while an earlier one is still
 * being removed. After an error it is not worth another try. */
const ServiceSite *outside_begin(Slot *slot, unsigned index, GError **error);

/* Its start has ended, well or by a failure of its own. */
void outside_note_start(Slot *slot, unsigned index, bool is_ready);

/* Fails, with the fix, when it is a database whose server takes no connection. */
bool outside_check_server(const ServiceConfig *config, GError **error);

/* Begins its `stop` or `drop` if one is due, and returns whether that is over. */
bool outside_remove(Slot *slot, unsigned index);

/* Ends what runs in its site, once its Service is freed. */
void outside_close_site(Slot *slot, unsigned index);

/* Once its lane has ended: begins every removal that is due. */
void outside_remove_all(Slot *slot);

/* Each waits for the end of its removals: the slot's own, and those of what earlier runs left. */
void outside_finish_slot(Slot *slot);
void outside_finish_pool(SlotPool *pool);

/* Those among `services` that give a lane a database or a container of its own at that server, as a
 * Claim names it. */
uint64_t outside_services_at(const SlotPool *pool, uint64_t services, const char *server);

/* Whether the slot's work has one of those. */
bool outside_is_own_server(const Slot *slot, const char *server);
