#include "affected/suite_records.h"

#include "base/collections.h"

SuiteRecords *suite_records_open(const char *folder, const char *suite_key, Places places,
                                 FileCache *files, uint64_t settings, GHashTable *flaky)
{
    Records *records = records_new();
    return NEW(SuiteRecords, records, record_store_read(folder, suite_key, records),
               current_make(places, files, records, settings), flaky);
}

void suite_records_free(SuiteRecords *suite)
{
    current_clear(&suite->current);
    record_store_clear(&suite->store);
    records_free(suite->records);
    g_hash_table_unref(suite->flaky);
    g_free(suite);
}
