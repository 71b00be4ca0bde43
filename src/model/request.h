/* The tests that a host is asked to run at once. */
#pragma once
#include "model/test.h"

typedef enum {
    HOST_MODE_ROWS,     /* a data row has its own id */
    HOST_MODE_METHODS,  /* a method has one id for all its rows, for rows whose ids do not last */
    HOST_MODE_EXPLICIT, /* it runs explicit tests */
} HostMode;

typedef struct {
    HostMode mode;
    GPtrArray *tests; /* borrowed */
    /* The classes and methods (by test_method_key) of which it holds every test that is not
     * explicit. Selecting those by name reaches rows whose ids differ from process to process. */
    GHashTable *whole_classes;
    GHashTable *whole_methods;
    bool is_everything; /* the host runs what it finds, and `tests` are what that should be */
} Request;

/* It has no whole class or method yet. */
Request *request_new(HostMode mode, GPtrArray *tests);
Request *request_for_everything(GPtrArray *tests);
void request_free(Request *request);

bool request_has_class(const Request *request, const Test *test);
bool request_has_method(const Request *request, const Test *test);
