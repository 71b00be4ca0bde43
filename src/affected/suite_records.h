/* One suite's records in a run, with what they are compared to. */
#pragma once

#include "affected/current.h"
#include "affected/store.h"

typedef struct {
    Records *records;
    RecordStore store;
    Current current;
    GHashTable *flaky; /* name -> when the history last saw it fail flakily, as an int64_t */
    bool is_changed;   /* since they were read */
} SuiteRecords;

/* Reads them from `folder`, and takes `flaky`. The rest is as for current_make. */
SuiteRecords *suite_records_open(const char *folder, const char *suite_key, Places places,
                                 FileCache *files, uint64_t settings, GHashTable *flaky);
void suite_records_free(SuiteRecords *suite);
