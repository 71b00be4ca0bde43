/* Accounts for the tests of one request: which have a result, whatever their ids have become. */
#pragma once
#include "model/request.h"

typedef struct ResultMatcher ResultMatcher;

/* `discovered` has the suite's Tests by id. Both must outlive it. */
ResultMatcher *matcher_new(GHashTable *discovered, const Request *request);
void matcher_free(ResultMatcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultMatcher, matcher_free)

/* Whether the test is a discovered one that the request does not hold. */
bool matcher_is_dependency(const ResultMatcher *matcher, const Test *test);

/* Matches a result that is no dependency's. Returns the requested test that it answers, or `test`
 * itself for a row that discovery did not find. */
const Test *matcher_match(ResultMatcher *matcher, const Test *test, const char *display_name);

/* How many requested tests have no result under their own id or name. */
size_t matcher_open_count(const ResultMatcher *matcher);

/* The requested tests that have no result, in the request's order. A row that came under a new name
 * takes the place of one of its method, and of only one. */
GPtrArray *matcher_missing(const ResultMatcher *matcher);

/* The requested tests whose place such a row has taken. */
GPtrArray *matcher_renamed(const ResultMatcher *matcher);
