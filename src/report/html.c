/* The page's data is a JSON value on each line. html/data.js reads them:
 *   an object   an event, as in events.jsonl
 *   ["unit", SUITE, NAME]   units are numbered from 0, in this order
 *   ["image", PATH, URL]    an attachment
 *   [LANE, USEC, DURATION, OUTCOME, HOST, UNIT, NAME]   a result that has no more to tell */
#include "report/html.h"

#include "base/collections.h"
#include "base/excerpt.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/event_json.h"
#include "formats/xml.h"

#include <inttypes.h>
#include <sys/stat.h>

extern const char page_html[], page_css[];
extern const char text_js[], data_js[], drawing_js[], timeline_js[], failures_js[], tests_js[],
    page_js[];

enum {
    TEXT_BYTES = 32 << 10,
    BRIEF_BYTES = 300,
    ALL_TEXTS_BYTES = 16 << 20,
    IMAGE_BYTES = 4 << 20,
    ALL_IMAGES_BYTES = 32 << 20,
};

struct Html {
    Spool *file;
    const Totals *totals;
    char *folder;
    GString *line;
    GHashTable *units; /* "SUITE\nNAME" -> its number, plus 1 */
    size_t text_bytes, image_bytes;
};

static char *whole_script(void)
{
    return g_strconcat(text_js, data_js, drawing_js, timeline_js, failures_js, tests_js, page_js,
                       NULL);
}

/* The one script that the page lets run, whatever its data holds. */
static char *script_hash(void)
{
    g_autofree char *script = whole_script();
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 totals[32];
    gsize length = sizeof totals;
    g_checksum_update(checksum, (const guchar *)script, -1);
    g_checksum_get_digest(checksum, totals, &length);
    return g_base64_encode(totals, length);
}

Html *html_new(Spool *file, const Totals *totals, ReportLocation location)
{
    g_autofree char *hash = script_hash();
    g_string_append_printf(
        spool_text(file),
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
        "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
        "<style>\n%s</style>\n<script id=\"data\" type=\"application/x-ndjson\">\n",
        hash, page_css);
    return NEW(Html, file, totals, g_strdup(location.folder), g_string_new(NULL),
               table_by_text(NULL));
}

void html_free(Html *html)
{
    g_free(html->folder);
    g_string_free(html->line, true);
    g_hash_table_unref(html->units);
    g_free(html);
}

/* Only a `<` could end the element that holds the data. */
static void write_line(Html *html)
{
    GString *out = spool_text(html->file);
    const char *rest = html->line->str;
    for (const char *at; (at = strchr(rest, '<')) != NULL; rest = at + 1)
        g_string_append(g_string_append_len(out, rest, at - rest), "\\u003C");
    g_string_append(out, rest);
    g_string_truncate(html->line, 0);
}

static void write_event(Html *html, const Event *event)
{
    event_json_append(html->line, event);
    write_line(html);
}

static void write_pair(Html *html, const char *kind, const char *first, const char *second)
{
    g_string_printf(html->line, "[\"%s\",", kind);
    json_append_text(html->line, first);
    json_append_text(g_string_append_c(html->line, ','), second);
    g_string_append(html->line, "]\n");
    write_line(html);
}

static size_t unit_number(Html *html, const TestFinished *result)
{
    const char *name = result->unit != NULL ? result->unit : "";
    g_autofree char *key = g_strconcat(result->suite, "\n", name, NULL);
    size_t location = GPOINTER_TO_SIZE(g_hash_table_lookup(html->units, key));
    if (location == 0) {
        location = g_hash_table_size(html->units) + 1;
        g_hash_table_insert(html->units, g_steal_pointer(&key), GSIZE_TO_POINTER(location));
        write_pair(html, "unit", result->suite, name);
    }
    return location - 1;
}

static void write_brief(Html *html, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    size_t unit = unit_number(html, result);
    g_string_printf(html->line, "[%" PRId64 ",%" PRId64 ",%" PRId64 ",%u,%" PRId64 ",%zu,",
                    event->lane, event->usec, result->duration_usec, result->outcome, result->host,
                    unit);
    json_append_text(html->line, result->name);
    g_string_append(html->line, "]\n");
    write_line(html);
}

static void write_image(Html *html, const char *name)
{
    g_autofree char *joined = g_build_filename(html->folder, name, NULL);
    g_autofree char *path = path_resolve(joined);
    g_autofree char *bytes = NULL;
    gsize length;
    struct stat status;
    if (!text_matches("\\.(png|jpe?g|gif|webp)$", name) ||
        path_inside(path, html->folder) == NULL || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode) || status.st_size > IMAGE_BYTES ||
        html->image_bytes + status.st_size > ALL_IMAGES_BYTES ||
        !g_file_get_contents(path, &bytes, &length, NULL))
        return;
    html->image_bytes += length;
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes, length);
    /* A browser tells the formats apart by their bytes. */
    g_autofree char *url = g_strconcat("data:image/png;base64,", encoded, NULL);
    write_pair(html, "image", name, url);
}

static void write_detail(Html *html, const Event *event)
{
    Event cut = *event;
    TestFinished *result = &cut.test_finished;
    bool has_failed = event->kind == EVENT_TEST_FINISHED && result_has_failed(result);
    bool has_room = has_failed && html->text_bytes < ALL_TEXTS_BYTES;
    const char **texts[] = {&result->message, &result->stack, &result->output,
                            &result->error_output};
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        char *text = has_failed || i == 0
                         ? excerpt_of(*texts[i], has_room ? TEXT_BYTES : BRIEF_BYTES)
                         : NULL;
        g_ptr_array_add(kept, text);
        html->text_bytes += has_room && text != NULL ? strlen(text) : 0;
        *texts[i] = text;
    }
    result->display_name = result->class_name = result->method = NULL;
    result->categories = NULL;
    for (const char *const *name = result->attachments; has_failed && name != NULL && *name != NULL;
         name++)
        write_image(html, *name);
    write_event(html, &cut);
}

static bool is_plain(const TestFinished *result)
{
    return !result_has_failed(result) && !result->was_held &&
           (result->attachments == NULL || result->attachments[0] == NULL) &&
           (result->outcome == OUTCOME_PASSED || text_is_empty(result->message));
}

void html_add(Html *html, const Event *event)
{
    Event slim = *event;
    switch (event->kind) {
    case EVENT_TEST_FINISHED:
    case EVENT_FAILURE_HELD:
        if (is_plain(&event->test_finished))
            write_brief(html, event);
        else
            write_detail(html, event);
        break;
    case EVENT_BATCH_FINISHED:
        slim.batch_finished.class_count = 0;
        write_event(html, &slim);
        break;
    case EVENT_SPAN:
        if (event->span.kind != SPAN_UNIT)
            write_event(html, event);
        break;
    case EVENT_RUN_STARTED:
    case EVENT_SOURCE_MERGED:
    case EVENT_TESTS_SELECTED:
    case EVENT_BATCH_STARTED:
    case EVENT_USAGE_SAMPLED:
    case EVENT_NOTICE:
    case EVENT_ROUND_STARTED:
    case EVENT_RUN_FINISHED:
        write_event(html, event);
        break;
    default:
        break;
    }
}

static void append_element(GString *out, const char *opening, const char *text, const char *tag)
{
    xml_append_text(g_string_append(out, opening), text != NULL ? text : "", TEXT_BLOCK);
    g_string_append_printf(out, "</%s>\n", tag);
}

/* The verdict needs no script, which some CI servers do not let run. */
static void append_header(GString *out, const Totals *totals)
{
    g_autofree char *title = totals_title(totals), *coverage = totals_coverage(totals);
    g_autofree char *tab = g_strconcat(verdict_word(totals->verdict), ": ", title, NULL);
    append_element(out, "<title>", tab, "title");
    g_string_append_printf(out, "<header class=\"%s\">\n", verdict_names[totals->verdict]);
    append_element(out, "<h1>", verdict_word(totals->verdict), "h1");
    g_autoptr(GString) counts = g_string_new(NULL);
    ConsoleText text = {counts};
    console_text_add_tally(&text, &totals->tally);
    console_text_add(&text, STYLE_PLAIN, " in ");
    console_text_add_duration(&text, STYLE_PLAIN, totals->usec);
    console_text_add(&text, STYLE_PLAIN, ", for ");
    console_text_add_duration(&text, STYLE_PLAIN, totals->tally.test_usec);
    console_text_add(&text, STYLE_PLAIN, " of test time.");
    if (coverage != NULL)
        console_text_add(&text, STYLE_PLAIN, " Coverage: %s.", coverage);
    append_element(out, "<p id=\"counts\">", counts->str, "p");
    append_element(out, "<p id=\"reason\">", totals->reason, "p");
    append_element(out, "<p id=\"run\">", title, "p");
    g_string_append(out, "</header>\n");
}

void html_finish(Html *html)
{
    GString *out = spool_text(html->file);
    append_header(g_string_append(out, "</script>\n"), html->totals);
    g_autofree char *script = whole_script();
    g_string_append_printf(out, "%s<script>%s</script>\n</html>\n", page_html, script);
}
