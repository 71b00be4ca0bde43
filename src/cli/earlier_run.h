/* Earlier runs, for the commands that go back to one. */
#pragma once

#include "cli/options.h"
#include "diagnose/past_run.h"

/* The path of one file for each run, the newest first: in `place`, which is a results folder or a
 * report, or for NULL in this work tree. */
GPtrArray *earlier_run_files(const char *place, GError **error);

bool earlier_run_read(const char *path, EventSink sink, void *data, GError **error);

/* Parses `arguments` anew, behind the flags that a run of this folder was given. */
bool earlier_run_options(Options *options, char **arguments, const char *command,
                         const PastRun *past_run, GError **error);

/* For a run from a results folder, whose flags could make lanes run anything. */
void earlier_run_mention_options(const Options *options, const PastRun *past_run);
