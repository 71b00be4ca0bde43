/* Finds the unit that bounds a run, and what splitting it would gain. */
#pragma once
#include "model/event.h"
#include "model/unit.h"

typedef struct Bottleneck Bottleneck;

Bottleneck *bottleneck_new(void);
void bottleneck_free(Bottleneck *bottleneck);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bottleneck, bottleneck_free)

/* An EventSink; `data` is the Bottleneck. */
void bottleneck_on_event(const Event *event, void *data);

/* NULL when no unit bounds a run that had up to `width` lanes and was split that way. Without
 * `can_split`, it is -j that keeps each suite whole. */
char *bottleneck_advice(const Bottleneck *bottleneck, int width, Split split, bool can_split);
