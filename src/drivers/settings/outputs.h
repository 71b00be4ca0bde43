/* The reports and dumps that settings ask for, on either protocol. */
#pragma once
#include "drivers/settings/given.h"
#include "model/test.h"

/* Takes a logger, in the syntax of --logger. */
void suite_add_logger(Suite *suite, char *logger);

/* "None", "Mini", "Heap", "Triage" or else a full dump, as the runtime numbers them. */
int dump_type_number(const char *name);

/* The path for a dump in that folder, as the runtime takes it: with %p for the process. `cause`
 * starts its name, unless the user has given one. */
char *dump_path_in(const Dump *dump, const char *folder, const char *cause);
