#include "run/slot/slot.h"

#include "base/collections.h"

Slot *slot_new(SlotPool *pool, int number)
{
    const Plan *plan = pool->plan;
    return NEW(Slot, pool, plan->info, plan->recorder, number,
               .work.needs.network = plan->info->settings->network,
               .services = g_array_new(false, false, sizeof(SlotService)));
}

void slot_begin_work(Slot *slot, SlotWork work)
{
    slot->work = work;
    slot->is_busy = true;
}

void slot_note_unit(Slot *slot, const Unit *unit)
{
    slot->work.unit_name = unit->name;
}

void slot_end_work(Slot *slot)
{
    slot->is_busy = false;
}

bool slot_has_usable_lane(const Slot *slot)
{
    return slot->lane != NULL && lane_is_alive(slot->lane) && !slot->is_dirty &&
           slot->lane_network == slot->work.needs.network &&
           slot->is_lane_outside == slot->work.options.is_outside;
}
