/* What a suite's tests used when they last ran, and how they fared. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Of several that have changed, the earliest here explains most. */
typedef enum {
    INPUT_SETTINGS, /* with the variables. It has no name. */
    INPUT_METHOD,   /* of the assembly at `name`; `key` is as in code.h */
    INPUT_TYPE,
    INPUT_CONTENT,
    INPUT_SIZE,
    INPUT_STATUS,   /* whether anything is at that path, and of what kind */
    INPUT_SUMMARY,  /* `key` is a SummaryKind */
    INPUT_LISTING,  /* `key` tells whether only the files of code count */
    INPUT_PORT,     /* nothing on the machine listens at `key` */
    INPUT_VARIABLE, /* one that INPUT_SETTINGS leaves out */
    INPUT_KINDS,
} InputKind;

typedef struct {
    InputKind kind;
    const char *name; /* interned. A path is as places.h writes it. */
    uint64_t key;
    uint64_t value; /* 0 for what is absent */
} Input;

/* All that one host used, from its start until a request was over. */
typedef struct {
    GPtrArray *inputs; /* borrowed */
    char *fault;       /* why they are not all: "it uses the server at localhost:5432"; or NULL */
} Trace;

/* One execution of a unit, or a discovery. Times are from the Unix epoch. */
typedef struct {
    GPtrArray *traces; /* borrowed */
    bool has_failed;
    bool is_skipped; /* its tests were, in a unit that has another record for the rest */
    int64_t at;
    int64_t flaky_at;  /* when it last passed with the inputs of a failure; or 0 */
    int64_t mended_at; /* the same, with other inputs */
} Record;

/* It owns every Input, Trace and Record that is made for it. */
typedef struct {
    GHashTable *inputs;
    GPtrArray *traces, *records;
    GHashTable *by_test; /* records_key -> its latest Record */
    Record *discovery;   /* may be NULL, as is `listing` then */
    GBytes *listing;     /* of the tests that it found */
} Records;

Records *records_new(void);
void records_free(Records *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Records, records_free)

/* Equal inputs are one. */
const Input *records_input(Records *records, Input input);
Trace *records_add_trace(Records *records);
Record *records_add_record(Records *records, int64_t at);
/* The first fault holds. */
void trace_spoil(Trace *trace, const char *fault);

void *records_key(const char *test_name);
/* Both keep a later record that is there already. */
void records_assign(Records *records, void *key, Record *record);
void records_assign_discovery(Records *records, Record *record, GBytes *listing);
