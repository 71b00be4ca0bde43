/* The files of records in a folder. A suite may have several, from other machines or from runs at
 * the same time: reading joins them, and writing puts one in their place. */
#pragma once

#include "affected/records.h"
#include "base/error.h"

/* In the state folder, and in the results of a shard or a worker. */
#define RECORDS_FOLDER "affected"
#define RECORDS_MAX_BYTES (64 << 20)

typedef struct {
    char *folder, *prefix;
    GPtrArray *paths; /* that it has read */
    int unreadable;   /* how many of those were damaged, or from another version */
} RecordStore;

/* Adds what the folder has for that suite to `records`. */
RecordStore record_store_read(const char *folder, const char *suite_key, Records *records);
void record_store_clear(RecordStore *store);

/* `copy_folder` gets the file too, unless it is NULL. Fails past RECORDS_MAX_BYTES. Either way, the
 * files that were read are gone, as are those of other suites that no run has written for two
 * months. */
bool record_store_write(RecordStore *store, const Records *records, const char *copy_folder,
                        GError **error);

/* Adds the paths of the files of records in the results at or below `folder`. */
void record_files_find(const char *folder, GPtrArray *paths);
/* Makes those the state folder's. They take the place of what it has for their suites, which the
 * runs that wrote them started from. */
void record_files_adopt(const GPtrArray *paths, const char *state_folder);
