/* A process that an adapter starts to run the tests in. When xUnit v3's crashes, its adapter waits
 * for a minute or for ever, by version. */
#pragma once
#include <glib.h>
#include <stdint.h>

typedef struct Worker Worker;

/* `death` is "exited with code 3". The call may free the worker. */
typedef void (*WorkerLost)(const char *death, void *data);

/* Follows the children of the test host that has that mark, and borrows both strings. Free it when
 * the request is answered. If the worker exits and the adapter falls silent, it is lost. */
Worker *worker_watch(const char *mark, const char *testhost, WorkerLost lost, void *data);
void worker_free(Worker *worker);

/* The tests have begun, so the latest child is the worker. Those before it only gave facts. */
void worker_settle(Worker *worker);

/* The adapter has sent something. */
void worker_note_news(Worker *worker);

/* When it exited, on the monotonic clock; 0 while it runs. */
int64_t worker_exited_at(const Worker *worker);
