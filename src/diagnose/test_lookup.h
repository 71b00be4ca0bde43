/* Which test a word on the command line means. */
#pragma once

#include "model/trial.h"

/* How well the word names a test; a higher one wins. */
typedef enum {
    MATCH_NONE,
    MATCH_PART,
    MATCH_METHOD_END,
    MATCH_NAME_END,
    MATCH_METHOD,
    MATCH_NAME,
} Match;

Match test_lookup_match(const char *word, const char *name, const char *class_name,
                        const char *method);

/* The one test, or the rows of the one method, that it names best. Fails with EXIT_USAGE. Where
 * several suites have that method, `suite` may be the label of the one to take. */
bool test_lookup_find(const char *word, const GPtrArray *tests, const char *suite, Target *out,
                      GError **error);
