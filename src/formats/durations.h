/* How long classes and their methods take, and the file that keeps that. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define DURATIONS_VERSION 1

typedef struct {
    int64_t usec; /* of all its rows */
    int tests;
    int samples, last_sample; /* for whoever measures it */
} MethodDuration;

typedef struct {
    const char *suite, *name;
    int64_t usec; /* with its fixtures, where those were measured */
    int64_t tests;
    int64_t cpu_usec, peak_bytes; /* 0 when unknown */
    GHashTable *methods;          /* name -> MethodDuration; a file has only the longer ones */
} ClassDuration;

typedef struct {
    GPtrArray *classes;
    GHashTable *by_name; /* -> GSList of ClassDuration */
    GStringChunk *texts;
} Durations;

Durations *durations_new(void);
void durations_free(Durations *durations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Durations, durations_free)

/* These two add it when it is missing. */
ClassDuration *durations_class(Durations *durations, const char *suite, const char *name);
MethodDuration *durations_method(Durations *durations, ClassDuration *class, const char *name);

/* Removes the classes that have no test. */
void durations_drop_empty(Durations *durations);

/* The class in the suite with that label, or else with that name, or else in any; or NULL. Other
 * tools' reports name suites in their own ways. */
const ClassDuration *durations_find(const Durations *durations, const char *label,
                                    const char *suite_name, const char *class_name);

/* Sorts the classes, and appends the file. */
void durations_append(GString *out, Durations *durations);

/* Fails with EXIT_USAGE. */
Durations *durations_parse(const char *bytes, size_t length, GError **error);
