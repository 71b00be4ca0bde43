/* Text for people, built up before it is written. Whatever it is given comes out printable. */
#pragma once
#include "model/event.h"

#define CONSOLE_INDENT 4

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
} ConsoleText;

/* Adds to the current line. Line breaks in the text are spelled out. */
void console_text_add(ConsoleText *out, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void console_text_add_duration(ConsoleText *out, Style style, int64_t usec);

/* "5 passed, 1 failed", without the counts that are zero. */
void console_text_add_tally(ConsoleText *out, const Tally *tally);

void console_text_end_line(ConsoleText *out);
void console_text_add_line(ConsoleText *out, Style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Adds every line of `text` behind `indent` blanks, without the empty lines around it. */
void console_text_add_block(ConsoleText *out, Style style, int indent, const char *text);

/* Ends the current line with the first line of `text`, and adds the rest as a block. */
void console_text_add_hanging(ConsoleText *out, Style style, int indent, const char *text);

/* A title, and the text as a block below it; nothing for a text that is NULL or blank. */
void console_text_add_section(ConsoleText *out, const char *title, const char *text);

/* The cells that printable text takes on a terminal. */
int console_text_cells(const char *text);
