#include "report/console/text.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define ELLIPSIS "..."
#define EMOJI_SELECTOR 0xFE0F

static int character_cells(gunichar character)
{
    /* It widens the character before it. Counting too much only cuts a line early. */
    if (character == EMOJI_SELECTOR)
        return 1;
    if (g_unichar_iszerowidth(character))
        return 0;
    return g_unichar_iswide(character) ? 2 : 1;
}

int console_text_cells(const char *text)
{
    int cells = 0;
    for (; *text != '\0'; text = g_utf8_next_char(text))
        cells += character_cells(g_utf8_get_char(text));
    return cells;
}

/* Cuts the middle out, since the end of a test's name tells the most. */
static void shorten(GString *text, int room)
{
    int cells = console_text_cells(text->str);
    if (cells <= room)
        return;
    const char *mark = room > 2 * (int)strlen(ELLIPSIS) ? ELLIPSIS : "";
    room -= strlen(mark);
    const char *start = text->str;
    for (int kept = 0; (kept += character_cells(g_utf8_get_char(start))) <= room / 3;)
        start = g_utf8_next_char(start);
    const char *end = start;
    for (; *end != '\0' && cells > room; end = g_utf8_next_char(end))
        cells -= character_cells(g_utf8_get_char(end));
    gssize position = start - text->str;
    g_string_erase(text, position, end - start);
    g_string_insert(text, position, mark);
}

static void append_styled(ConsoleText *out, Style style, const char *text, size_t length)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",      [STYLE_GOOD] = "\033[32m",
        [STYLE_BAD] = "\033[1;31m", [STYLE_WARNING] = "\033[33m",
    };
    bool styled = out->colour && style != STYLE_PLAIN && length > 0;
    if (styled)
        g_string_append(out->text, codes[style]);
    g_string_append_len(out->text, text, length);
    if (styled)
        g_string_append(out->text, "\033[0m");
}

G_GNUC_PRINTF(3, 0)
static void add_formatted(ConsoleText *out, Style style, const char *format, va_list arguments)
{
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autoptr(GString) text = g_string_new(NULL);
    text_append_printable(text, raw, TEXT_LINE);
    if (out->width > 0) {
        int room = out->width - out->column;
        bool fits = console_text_cells(text->str) <= room;
        shorten(text, room);
        out->column = fits ? out->column + console_text_cells(text->str) : out->width;
    }
    append_styled(out, style, text->str, text->len);
}

void console_text_add(ConsoleText *out, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(out, style, format, arguments);
    va_end(arguments);
}

void console_text_add_line(ConsoleText *out, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(out, style, format, arguments);
    va_end(arguments);
    console_text_end_line(out);
}

void console_text_add_duration(ConsoleText *out, Style style, int64_t usec)
{
    g_autofree char *duration = text_duration(MAX(usec, 0));
    console_text_add(out, style, "%s", duration);
}

static void add_count(ConsoleText *out, Style style, int64_t count, const char *what)
{
    if (count > 0) {
        console_text_add(out, STYLE_PLAIN, ", ");
        console_text_add(out, style, "%" PRId64 " %s", count, what);
    }
}

void console_text_add_tally(ConsoleText *out, const Tally *tally)
{
    console_text_add(out, tally->passed > 0 ? STYLE_GOOD : STYLE_PLAIN, "%" PRId64 " passed",
                     tally->passed);
    add_count(out, STYLE_BAD, tally->failed, "failed");
    add_count(out, STYLE_WARNING, tally->skipped, "skipped");
    add_count(out, STYLE_BAD, tally->not_run, "not run");
    add_count(out, STYLE_PLAIN, tally->unaffected, "unaffected");
    if (tally->flaky > 0)
        console_text_add(out, STYLE_WARNING, " (%" PRId64 " flaky)", tally->flaky);
    if (tally->quarantined > 0)
        console_text_add(out, STYLE_WARNING, " (%" PRId64 " failed in quarantine)",
                         tally->quarantined);
}

void console_text_end_line(ConsoleText *out)
{
    g_string_append_c(out->text, '\n');
    out->column = 0;
}

static void add_lines(ConsoleText *out, Style style, int first_indent, int indent, const char *text)
{
    g_autofree char *printable = g_strchomp(text_printable(text, TEXT_BLOCK));
    int blanks = first_indent;
    for (const char *line = printable + strspn(printable, "\n");; line++) {
        size_t length = strcspn(line, "\n");
        if (length > 0)
            g_string_append_printf(out->text, "%*s", blanks, "");
        append_styled(out, style, line, length);
        console_text_end_line(out);
        blanks = indent;
        line += length;
        if (*line == '\0')
            return;
    }
}

void console_text_add_block(ConsoleText *out, Style style, int indent, const char *text)
{
    add_lines(out, style, indent, indent, text);
}

void console_text_add_hanging(ConsoleText *out, Style style, int indent, const char *text)
{
    add_lines(out, style, 0, indent, text);
}

void console_text_add_section(ConsoleText *out, const char *title, const char *text)
{
    if (text_is_blank(text))
        return;
    console_text_add_line(out, STYLE_DIM, "%s", title);
    console_text_add_block(out, STYLE_PLAIN, CONSOLE_INDENT, text);
}
