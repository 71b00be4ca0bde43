/* VSTest's TestCase and TestResult, in their compact JSON form. */
#pragma once
#include "base/json.h"
#include "drivers/host.h"

/* Never fails: a case that lacks a name is known by its id. */
Test *vstest_read_case(const Suite *suite, const json_t *object);

/* A result and the strings that it points to; it also borrows from the JSON. */
typedef struct {
    HostResult result;
    GString *output, *error_output;
    char **attachments;
} VstestResult;

void vstest_read_result(VstestResult *out, const Test *test, const json_t *object);
void vstest_result_clear(VstestResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VstestResult, vstest_result_clear)

/* A .NET TimeSpan, "[d.]hh:mm:ss[.fffffff]"; 0 for anything else. */
int64_t vstest_timespan_usec(const char *text);
