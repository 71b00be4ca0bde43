/* Most of a VSTest message is the descriptions of its test cases' properties, which are the same
 * for each case. They are cut down to their ids before a message is parsed or a case is kept. */
#pragma once
#include <glib.h>

/* A table_by_text(g_free): id -> the description that followed it the first time. */
typedef GHashTable VstestKeys;

/* Both append compact JSON to `out`. The second undoes the first. */
void vstest_keys_shorten(VstestKeys *keys, const char *json, size_t length, GString *out);
void vstest_keys_restore(VstestKeys *keys, const char *json, size_t length, GString *out);
