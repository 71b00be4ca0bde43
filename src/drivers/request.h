/* The tests that a host is asked to run at once, and how they are named to it. */
#pragma once
#include "drivers/catalog.h"

typedef struct {
    HostMode mode;
    GPtrArray *tests; /* borrowed */
    /* The classes and methods (by test_method_key) of which it holds every test that is not
     * explicit. Selecting those by name reaches rows whose ids differ from process to process. */
    GHashTable *whole_classes;
    GHashTable *whole_methods;
    bool is_everything; /* the host runs what it finds, and `tests` are what that should be */
} Request;

/* Divides tests into as few Requests as their framework allows; usually one. */
GPtrArray *requests_for(const Catalog *catalog, const GPtrArray *tests);
Request *request_for_everything(GPtrArray *tests);
void request_free(Request *request);

bool request_has_class(const Request *request, const Test *test);
bool request_has_method(const Request *request, const Test *test);

/* What goes to the host. */
typedef struct {
    GPtrArray *tests;  /* borrowed: each is sent as it was discovered */
    GHashTable *names; /* a set of generated names and ids, which it owns */
} Selection;

void selection_make(Selection *selection, const Catalog *catalog, const Request *request);
void selection_clear(Selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)
