/* The reports and dumps that settings ask for, on either protocol. */
#pragma once
#include "drivers/settings/given.h"
#include "model/test.h"

/* Takes a logger, in the syntax of --logger. */
void suite_add_logger(Suite *suite, char *logger);

/* "None", "Mini", "Heap", "Triage" or else a full dump, as the runtime numbers them. */
int dump_type_number(const char *name);

/* The user's name for it, or else `otherwise`, with {pid} and {time} filled in. */
char *dump_file_name(const Dump *dump, const char *otherwise, const char *pid, const char *time);

/* Its path in that folder, as the runtime takes it: with %p for the process. */
char *crash_dump_path(const Dump *dump, const char *folder);
