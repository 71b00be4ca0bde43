#include "report/timings.h"

#include "base/collections.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_UNITS = 200,
    MAX_ROWS = 5000, /* of any other table */
};

typedef struct {
    int64_t usec;
    char *text;
} Row;

struct Timings {
    GArray *tables[SPAN_KINDS]; /* of Row */
    int64_t counts[SPAN_KINDS];
};

static void row_clear(void *row)
{
    g_free(((Row *)row)->text);
}

Timings *timings_new(void)
{
    Timings *timings = g_new0(Timings, 1);
    for (SpanKind kind = 0; kind < SPAN_KINDS; kind++)
        timings->tables[kind] = array_new(sizeof(Row), row_clear);
    return timings;
}

void timings_free(Timings *timings)
{
    for (SpanKind kind = 0; kind < SPAN_KINDS; kind++)
        g_array_unref(timings->tables[kind]);
    g_free(timings);
}

/* A backslash makes any punctuation plain text in Markdown. */
static void append_plain(GString *out, const char *text)
{
    g_autofree char *printable = text_printable(text, TEXT_LINE);
    for (const char *at = printable; *at != '\0'; at++) {
        if (strchr("\\`*_[]<>|&~$@#", *at) != NULL)
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

static void add_text(GString *row, const char *text)
{
    append_plain(g_string_append_c(row, ' '), text);
    g_string_append(row, " |");
}

static void add_time(GString *row, const char *sign, int64_t usec)
{
    g_autofree char *time = text_duration(usec);
    g_string_append_printf(row, " %s%s |", sign, time);
}

static char *row_for(const Span *span, int64_t lane)
{
    GString *row = g_string_new("|");
    if (span->kind == SPAN_STEP || span->kind == SPAN_UNIT)
        add_text(row, span->kind == SPAN_STEP ? span->owner : span->suite);
    add_text(row, span->name);
    if (span->kind != SPAN_PREPARE)
        g_string_append_printf(row, " %" PRId64 " |", lane);
    if (span->kind == SPAN_UNIT) {
        add_time(row, "", span->queue_usec);
        add_time(row, "", span->service_usec);
    }
    add_time(row, "", span->duration_usec);
    int64_t change = span->duration_usec - span->previous_usec;
    if (span->unfinished || span->previous_usec < 0)
        add_text(row, span->unfinished ? "not finished" : "new");
    else
        add_time(row, change < 0 ? "-" : "+", ABS(change));
    return g_string_free(row, false);
}

void timings_add(Timings *timings, const Event *event)
{
    const Span *span = &event->span;
    if (event->kind != EVENT_SPAN)
        return;
    GArray *table = timings->tables[span->kind];
    timings->counts[span->kind]++;
    unsigned location = table->len, most = span->kind == SPAN_UNIT ? MAX_UNITS : MAX_ROWS;
    while (span->kind == SPAN_UNIT && location > 0 &&
           g_array_index(table, Row, location - 1).usec < span->duration_usec)
        location--;
    if (location >= most)
        return;
    Row row = {span->duration_usec, row_for(span, event->lane)};
    g_array_insert_val(table, location, row);
    g_array_set_size(table, MIN(table->len, most));
}

void timings_append(GString *out, const Timings *timings, const Totals *totals)
{
    static const char *const heads[] = {
        [SPAN_UNIT] = "Units, the longest first\n\n"
                      "| Suite | Unit | Lane | Queue wait | Service start | Tests | Change |\n"
                      "|---|---|--:|--:|--:|--:|--:|",
        [SPAN_STEP] = "Steps\n\n| Test | Step | Lane | Time | Change |\n|---|---|--:|--:|--:|",
        [SPAN_SERVICE] = "Service starts\n\n| Service | Lane | Time | Change |\n|---|--:|--:|--:|",
        [SPAN_PREPARE] = "Preparing\n\n| Service | Time | Change |\n|---|--:|--:|"};
    g_autofree char *wall = text_duration(totals->usec);
    g_autofree char *tests = text_duration(totals->tally.test_usec);
    append_plain(g_string_append(out, "# Timings of run "), totals->id);
    g_string_append_printf(out,
                           "\n\nVerdict: %s. %s for %s of test time, on %" PRId64 " lane%s.%s\n",
                           verdict_names[totals->verdict], wall, tests, totals_lanes(totals),
                           text_plural(totals_lanes(totals)),
                           totals->crowded ? " Other programs kept the machine busy, so these "
                                             "times are not comparable."
                                           : "");
    for (SpanKind kind = 0; kind < SPAN_KINDS; kind++) {
        const GArray *table = timings->tables[kind];
        if (table->len > 0)
            g_string_append_printf(out, "\n## %s\n", heads[kind]);
        for (size_t i = 0; i < table->len; i++)
            g_string_append_printf(out, "%s\n", g_array_index(table, Row, i).text);
        if (timings->counts[kind] > table->len)
            g_string_append_printf(out, "\nAnd %" PRId64 " more, in events.jsonl.\n",
                                   timings->counts[kind] - table->len);
    }
}
