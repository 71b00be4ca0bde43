/* Most of a VSTest message is the descriptions of its test cases' properties, which are the same
 * for each case. They are cut down to their ids before a message is parsed or a case is kept. */
#pragma once
#include <glib.h>

typedef struct VstestKeys VstestKeys;

VstestKeys *vstest_keys_new(void);
void vstest_keys_free(VstestKeys *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VstestKeys, vstest_keys_free)

/* Both append compact JSON to `out`. The second undoes the first. */
void vstest_keys_shorten(VstestKeys *keys, const char *json, size_t length, GString *out);
void vstest_keys_restore(const VstestKeys *keys, const char *json, size_t length, GString *out);
