/* Folders outside a lane that go with it, however it ends. Its scratch folder has a link to each.
 */
#pragma once
#include <stdbool.h>

bool removals_add(const char *scratch, const char *folder);

/* For a folder that has gone, and whose path another lane may take. */
void removals_forget(const char *scratch, const char *folder);

void removals_carry_out(const char *scratch);
