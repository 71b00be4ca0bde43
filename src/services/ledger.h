/* A file for each database or container that a run makes, from before it is made until it is gone.
 * The run keeps the file locked, so one that is not locked stands for something left behind. It
 * holds no command and no value: a later run uses its own. */
#pragma once
#include "base/error.h"

/* Whose it is. Only a run with the same two may remove what it stands for. */
typedef struct {
    const char *service;
    const char *place; /* the server, or the folder of lanes.ini */
} LedgerKey;

typedef struct {
    char *run;
    int lane;
    bool is_made; /* otherwise its making has only begun */
    char *path;
    int fd; /* holds the lock */
} LedgerEntry;

/* The entry is on the disk when this returns. */
LedgerEntry *ledger_add(const char *folder, LedgerKey key, const char *run, int lane,
                        GError **error);

void ledger_mark_made(LedgerEntry *entry);

/* Locks and returns up to `most` LedgerEntries with that key that no process holds. */
GPtrArray *ledger_take_abandoned(const char *folder, LedgerKey key, size_t most);

/* Leaves the file. Accepts NULL. */
void ledger_entry_free(LedgerEntry *entry);
