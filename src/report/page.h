/* Text for people, built up before it is written. Whatever it is given comes out printable. */
#pragma once
#include "model/event.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_BAD,
    STYLE_WARNING,
} Style;

typedef struct {
    GString *text;
    bool colour;
    int width;  /* lines are cut to this many cells; 0 for no limit */
    int column; /* cells in the current line; kept only under a limit */
} Page;

/* Adds to the current line. Line breaks in the text are spelled out. */
void page_add(Page *page, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void page_add_duration(Page *page, Style style, int64_t usec);

/* "5 passed, 1 failed", without the counts that are zero. */
void page_add_tally(Page *page, const Tally *tally);

void page_end_line(Page *page);

/* Adds every line of `text` behind `indent` blanks, without the empty lines around it. */
void page_add_block(Page *page, Style style, int indent, const char *text);

/* Ends the current line with the first line of `text`, and adds the rest as a block. */
void page_add_hanging(Page *page, Style style, int indent, const char *text);

/* The cells that printable text takes on a terminal. */
int page_cells(const char *text);
