#include "run/result/held_results.h"

#include <string.h>

typedef struct {
    EventSink visit;
    void *data;
} Visitor;

static void pass_if_result(const Event *event, void *data)
{
    const Visitor *visitor = data;
    if (event->kind == EVENT_TEST_FINISHED)
        visitor->visit(event, visitor->data);
}

void held_results_visit(const char *lines, EventSink visit, void *data)
{
    for (const char *end; (end = strchr(lines, '\n')) != NULL; lines = end + 1)
        event_json_parse(lines, end - lines, pass_if_result, &(Visitor){visit, data}, NULL);
}
