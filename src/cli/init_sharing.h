/* The part of a new lanes.ini that comes from what earlier runs found to be shared. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Appends the sections to `file`, and a line about each to `told`. `folder` holds the file. Returns
 * a bit for each Preset that has got a section. */
unsigned init_add_sharing(GString *file, GString *told, const char *folder);

/* Appends a section, as comments unless it `is_on`, and tells of it. */
void init_add_section(GString *file, GString *told, const char *section, bool is_on,
                      const char *reason);
