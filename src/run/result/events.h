/* Turns results into events. `lane` is a lane's number, or 0. */
#pragma once
#include "model/host_result.h"
#include "run/result/recorder.h"

/* A result that a lane may still add to. */
typedef struct {
    TestFinished finished;
    const Test *test;
    const Unit *unit;
    GPtrArray *owned; /* what `finished` points to */
} ResultEvent;

/* `unit` may be NULL. */
ResultEvent event_of_result(const RunInfo *info, const HostResult *result, const Unit *unit);
ResultEvent event_of_error(const Suite *suite, const SuiteError *error);

/* Returns `memory`, which is freed when the event is emitted. */
void *event_keep(ResultEvent *event, void *memory);
void event_emit(ResultEvent *event, Recorder *recorder, int lane);

/* These have nothing from a lane. The first is for a test that no host reported on. */
void emit_outcome(Recorder *recorder, int lane, const Test *test, const Unit *unit, Outcome outcome,
                  const char *message);
void emit_unaffected(Recorder *recorder, const Unit *unit);
void emit_error(Recorder *recorder, const Suite *suite, const SuiteError *error);

/* Fills in what the span took last time. */
void emit_span(Recorder *recorder, int lane, Span span);
