/* The main loop, in turns: callbacks note what has happened, and a step then acts on it. */
#pragma once
#include <stdbool.h>

typedef struct {
    bool (*step)(void *data); /* returns whether the loop is to end */
    void (*tick)(void *data); /* ten times a second, and followed by a step */
    void (*before_wait)(void *data);
} LoopHooks;

/* Asks for another step. */
void loop_wake(void);

/* A `cancel_fd` that becomes readable causes a step too. */
void loop_run(const LoopHooks *hooks, int cancel_fd, void *data);
