/* failed.json in the state folder: what --failed takes, and which runs' logs are in that. */
#pragma once
#include "schedule/rerun.h"

typedef struct {
    char *path;
    int lock_fd;
    Rerun *rerun;
    GHashTable *runs; /* the ids of those that it has taken in, and whose logs may still exist */
    char *last_run;   /* the id of the last that counted; or NULL */
    char *problem;    /* why it starts anew, as a sentence; or NULL */
    bool is_foreign;  /* a newer version's, which is left alone */
} FailedFile;

/* Empty where there is none. No other process changes it until it is cleared. */
FailedFile failed_file_open(const char *state_folder);
void failed_file_clear(FailedFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FailedFile, failed_file_clear)

/* As rerun_add. */
void failed_file_add(FailedFile *file, const char *run_id, const RunResults *results,
                     GHashTable *listings);

bool failed_file_save(const FailedFile *file);
