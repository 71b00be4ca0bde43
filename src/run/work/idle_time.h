/* Why units waited while the machine had CPU to spare. */
#pragma once
#include "run/plan/plan.h"
#include "schedule/scheduler.h"

typedef struct {
    int64_t usec;
    int64_t by_limit[LIMIT_COUNT];
    int64_t by_resource[RESOURCE_COUNT];
} IdleTime;

/* For the time that has just passed. */
void idle_time_add(IdleTime *idle, const Scheduler *scheduler, const Admission *admission,
                   int64_t usec);

/* Names each cause that held the round back for long. */
void idle_time_report(const IdleTime *idle, const Plan *plan, int64_t memory_bytes);
