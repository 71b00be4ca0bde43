/* What matters in MSBuild's output: its errors, and the files that evaluation depended on. */
#pragma once
#include <glib.h>

/* Each owns its strings. */
typedef struct {
    GPtrArray *errors;     /* once each, in order */
    GPtrArray *tail;       /* the last lines */
    GHashTable *imports;   /* set of paths that were read */
    GHashTable *importers; /* each of those -> a GPtrArray of the files that import it */
    GHashTable *probes;    /* set of paths that would have been read, had they been there */
} BuildLog;

BuildLog *build_log_new(void);
void build_log_free(BuildLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildLog, build_log_free)

/* A line of the console. */
void build_log_add(BuildLog *log, const char *line);

/* A line of a detailed log, in English, with MSBUILDLOGIMPORTS=1. */
void build_log_add_detail(BuildLog *log, const char *line);

/* The errors or, if it has none, the tail: each line indented, after a line break. */
char *build_log_failure(const BuildLog *log);

/* The name of the project whose output a line of the console announces, or NULL. */
char *build_log_built_project(const char *line);
