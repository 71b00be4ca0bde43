/* Lines of the form "[SECONDS] begin NAME" and "[SECONDS] end [NAME]", and whose steps they are. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_STEPS = 1000, /* that wait for a result; later ones are dropped */
    MAX_STEP_LINE = 1000,
};

typedef struct {
    char *name;
    int depth;
    int64_t began_at;
    int64_t ended_at; /* 0 while it is open */
} Step;

typedef struct StepLog StepLog;

StepLog *step_log_new(void);
void step_log_free(StepLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepLog, step_log_free)

/* `now` is the time of a line that gives none. Other lines are ignored. */
void step_log_append(StepLog *log, const char *bytes, size_t length, int64_t now);

/* When its first step began; 0 when it has none. */
int64_t step_log_began_at(const StepLog *log);

/* Removes and returns the Steps of a test that had ended by `ended_at`. Its result may have come
 * late, so later steps stay for the next test. INT64_MAX takes all. */
GArray *step_log_take(StepLog *log, int64_t ended_at);
