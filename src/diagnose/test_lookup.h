/* Which test a word on the command line means. */
#pragma once

#include "model/replay.h"
#include "model/trial.h"

/* How well the word names a test; a higher one wins. */
typedef enum {
    MATCH_NONE,
    MATCH_PART,
    MATCH_METHOD_END,
    MATCH_NAME_END,
    MATCH_METHOD,
    MATCH_NAME,
    MATCH_SPELLED, /* as a printed command has it */
} Match;

Match test_lookup_match(const char *word, const char *name, const char *class_name,
                        const char *method);

/* What is known of the test beside the word. Each may be NULL. */
typedef struct {
    const Suite *suite;       /* the one to take, where several have the test */
    const PastTest *recorded; /* a failure of exactly that name, which no test may have now */
} LookupHints;

/* The one test, or the rows of the one method, that it names best. The word may start with a suite
 * and SUITE_SEPARATOR. Fails with EXIT_USAGE. */
bool test_lookup_find(const char *word, const GPtrArray *tests, LookupHints hints, Target *out,
                      GError **error);

/* How much of the word is the suite's name or label, or nothing, and then the separator. 0 unless
 * a test's name follows that. */
size_t test_lookup_suite_length(const char *word, const char *suite_name, const char *label);
