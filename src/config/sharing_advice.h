/* The lines of lanes.ini that let units which share something run side by side. */
#pragma once
#include "config/service.h"
#include "model/event.h"

typedef struct {
    /* A section that gives each lane its own; NULL when there is none. */
    char *own;
    Preset preset;   /* that it uses */
    bool is_partial; /* the user has to fill it in */
    char *shared;    /* a section that declares it safe; NULL when there is none */
} SharingAdvice;

/* Paths are relative to `folder`, which holds lanes.ini, where they lie below it. `names` has the
 * section names that are in use, and gets the new one. */
SharingAdvice sharing_advice_make(const SharingFound *found, const char *folder, GHashTable *names);
void sharing_advice_clear(SharingAdvice *advice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SharingAdvice, sharing_advice_clear)

typedef enum {
    DATABASE_SQL_SERVER,
    DATABASE_MYSQL,
} DatabaseKind;

/* A section that gives each lane a database on such a server, once the user has checked its login.
 */
char *sharing_advice_database(DatabaseKind kind, const char *name, const char *host, int port);
