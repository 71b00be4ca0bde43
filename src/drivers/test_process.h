/* A process that an adapter starts to run the tests in. When xUnit v3's crashes, its adapter waits
 * for a minute or for ever, by version. */
#pragma once
#include <glib.h>
#include <stdint.h>

typedef struct TestProcess TestProcess;

/* `death` is "exited with code 3". The call may free the test process. */
typedef void (*TestProcessLost)(const char *death, void *data);

/* Follows the children of the test host that has that mark, and borrows both strings. Free it when
 * the request is answered. If the test process exits and the adapter falls silent, it is lost. */
TestProcess *test_process_watch(const char *mark, const char *testhost, TestProcessLost lost,
                                void *data);
void test_process_free(TestProcess *test_process);

/* The tests have begun, so the latest child is the test process. Those before it only gave facts.
 */
void test_process_settle(TestProcess *test_process);

/* The adapter has sent something. */
void test_process_note_message(TestProcess *test_process);

/* When it exited, on the monotonic clock; 0 while it runs. */
int64_t test_process_exited_at(const TestProcess *test_process);
