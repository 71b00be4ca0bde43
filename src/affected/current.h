/* What the inputs of a suite's records are now, on this machine. */
#pragma once

#include "affected/file_cache.h"
#include "affected/places.h"
#include "affected/records.h"

typedef struct {
    Places places;
    FileCache *files;
    Records *records;
    uint64_t settings;
    GHashTable *codes;       /* by name */
    GHashTable *differences; /* Input -> whether it has changed */
    GHashTable *changes;     /* Trace -> what current_change gives */
} Current;

/* Borrows all. `settings` is the value of INPUT_SETTINGS. */
Current current_make(Places places, FileCache *files, Records *records, uint64_t settings);
void current_clear(Current *current);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Current, current_clear)

/* The input with the value that it has now. */
const Input *current_input(Current *current, InputKind kind, const char *name, uint64_t key);
/* The value of an INPUT_STATUS, for a path that leads to something of that `mode`, or with 0 to
 * nothing. */
uint64_t current_status(const Current *current, const char *path, unsigned mode, bool is_link);

/* The trace's fault, or a clause about an input that has changed; NULL when it holds. The first
 * answer lasts. */
const char *current_change(Current *current, const Trace *trace);
