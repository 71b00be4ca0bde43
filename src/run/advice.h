/* Finds the unit that bounds a run, and what splitting it would gain. */
#pragma once
#include "model/event.h"
#include "model/unit.h"

typedef struct Advice Advice;

Advice *advice_new(void);
void advice_free(Advice *advice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Advice, advice_free)

/* An EventSink; `data` is the Advice. */
void advice_on_event(const Event *event, void *data);

/* NULL when no unit bounds a run that had up to `width` lanes and was split that way. Without
 * `can_split`, it is -j that keeps each suite whole. */
char *advice_text(const Advice *advice, int width, Split split, bool can_split);
