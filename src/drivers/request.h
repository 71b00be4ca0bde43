/* How tests are divided into requests, and named to a host. */
#pragma once
#include "drivers/catalog.h"

/* Divides tests into as few Requests as their framework allows; usually one. */
GPtrArray *requests_for(const Catalog *catalog, const GPtrArray *tests);

/* What goes to the host. */
typedef struct {
    GPtrArray *tests;  /* borrowed: each is sent as it was discovered */
    GHashTable *names; /* a set of generated names and ids, which it owns */
} Selection;

void selection_make(Selection *selection, const Catalog *catalog, const Request *request);
void selection_clear(Selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)
