#include "report/page.h"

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

int page_cells(const char *text)
{
    int cells = 0;
    for (; *text != '\0'; text = g_utf8_next_char(text))
        cells += character_cells(g_utf8_get_char(text));
    return cells;
}

/* Cuts the middle out, since the end of a test's name tells the most. */
static void shorten(GString *text, int room)
{
    int cells = page_cells(text->str);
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

static void append_styled(Page *page, Style style, const char *text, size_t length)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",      [STYLE_GOOD] = "\033[32m",
        [STYLE_BAD] = "\033[1;31m", [STYLE_WARNING] = "\033[33m",
    };
    bool styled = page->colour && style != STYLE_PLAIN && length > 0;
    if (styled)
        g_string_append(page->text, codes[style]);
    g_string_append_len(page->text, text, length);
    if (styled)
        g_string_append(page->text, "\033[0m");
}

void page_add(Page *page, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) text = g_string_new(NULL);
    text_append_printable(text, raw, TEXT_LINE);
    if (page->width > 0) {
        int room = page->width - page->column;
        bool fits = page_cells(text->str) <= room;
        shorten(text, room);
        page->column = fits ? page->column + page_cells(text->str) : page->width;
    }
    append_styled(page, style, text->str, text->len);
}

void page_add_duration(Page *page, Style style, int64_t usec)
{
    g_autofree char *duration = text_duration(MAX(usec, 0));
    page_add(page, style, "%s", duration);
}

static void add_count(Page *page, Style style, int64_t count, const char *what)
{
    if (count > 0) {
        page_add(page, STYLE_PLAIN, ", ");
        page_add(page, style, "%" PRId64 " %s", count, what);
    }
}

void page_add_tally(Page *page, const Tally *tally)
{
    page_add(page, tally->passed > 0 ? STYLE_GOOD : STYLE_PLAIN, "%" PRId64 " passed",
             tally->passed);
    add_count(page, STYLE_BAD, tally->failed, "failed");
    add_count(page, STYLE_WARNING, tally->skipped, "skipped");
    add_count(page, STYLE_BAD, tally->not_run, "not run");
    if (tally->flaky > 0)
        page_add(page, STYLE_WARNING, " (%" PRId64 " flaky)", tally->flaky);
    if (tally->quarantined > 0)
        page_add(page, STYLE_WARNING, " (%" PRId64 " failed in quarantine)", tally->quarantined);
}

void page_end_line(Page *page)
{
    g_string_append_c(page->text, '\n');
    page->column = 0;
}

static void add_lines(Page *page, Style style, int first_indent, int indent, const char *text)
{
    g_autofree char *printable = g_strchomp(text_printable(text, TEXT_BLOCK));
    int blanks = first_indent;
    for (const char *line = printable + strspn(printable, "\n");; line++) {
        size_t length = strcspn(line, "\n");
        if (length > 0)
            g_string_append_printf(page->text, "%*s", blanks, "");
        append_styled(page, style, line, length);
        page_end_line(page);
        blanks = indent;
        line += length;
        if (*line == '\0')
            return;
    }
}

void page_add_block(Page *page, Style style, int indent, const char *text)
{
    add_lines(page, style, indent, indent, text);
}

void page_add_hanging(Page *page, Style style, int indent, const char *text)
{
    add_lines(page, style, 0, indent, text);
}
