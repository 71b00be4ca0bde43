/* Earlier runs, for the commands that go back to one. */
#pragma once

#include "cli/options.h"
#include "diagnose/record.h"

/* The path of one file for each run, the newest first: in `place`, which is a results folder or a
 * report, or for NULL in this work tree. */
GPtrArray *recall_files(const char *place, GError **error);

bool recall_read(const char *path, EventSink sink, void *data, GError **error);

/* Parses `arguments` anew, behind the flags that a run of this folder was given. */
bool recall_options(Options *options, char **arguments, const char *command, const Record *record,
                    GError **error);

/* For a run from a results folder, whose flags could make lanes run anything. */
void recall_mention_options(const Options *options, const Record *record);
