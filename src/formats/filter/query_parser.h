/* The part of parsing that the filter languages share: precedence, parentheses and errors. */
#pragma once
#include "base/error.h"
#include "formats/filter/query.h"

typedef struct {
    Query *query;
    const char *at; /* in Query.text, which is valid UTF-8 */
    size_t depth;
    const char *property; /* for a language whose terms do not name theirs */
    const char *advice;   /* ends an error about misplaced punctuation */
    GError **error;
} QueryParser;

/* Each function that returns a node returns NULL after it has set the parser's error. */
typedef QueryNode *(*QueryRule)(QueryParser *parser);

typedef struct {
    bool skips_blanks;
    /* Consumes the operator for QUERY_ANY, QUERY_ALL or QUERY_NOT, if it is next. */
    bool (*take_operator)(QueryParser *parser, QueryKind kind);
    QueryRule term;
} QuerySyntax;

/* Parses all of `text`: as one term, if the syntax has no operators. The error is EXIT_USAGE. */
Query *query_parse(const QueryLanguage *language, const QuerySyntax *syntax, const char *advice,
                   const char *text, GError **error);

QueryNode *query_parse_expression(QueryParser *parser, const QuerySyntax *syntax);

bool query_take(QueryParser *parser, const char *symbol);
void query_skip_blanks(QueryParser *parser);

/* `node`, or its negation, with the text from `start` up to where the parser is. */
QueryNode *query_complete(QueryParser *parser, QueryNode *node, bool negated, const char *start);

/* Set the error, which shows the text around `at`, and return NULL. */
void *query_fail(QueryParser *parser, const char *at, const char *format, ...) G_GNUC_PRINTF(3, 4);
void *query_expected(QueryParser *parser, const char *what);
