#include "report/cobertura.h"

#include "base/collections.h"
#include "base/files.h"
#include "report/xml_writer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

typedef enum {
    LEVEL_PACKAGE,
    LEVEL_CLASS,
    LEVEL_METHOD,
} Level;

/* Rounded down to four digits, as coverlet does. */
static double rate(int64_t part, int64_t whole)
{
    return whole == 0 ? 1 : floor(1e4 * (double)part / (double)whole) / 1e4;
}

static void append_rates(GString *out, CoverageWritten count)
{
    g_string_append_printf(out, " line-rate=\"%g\" branch-rate=\"%g\"",
                           rate(count.covered_lines, MAX(count.lines, 1)),
                           rate(count.covered_branches, count.branches));
}

static void append_line(GString *out, const CoveredLine *line)
{
    g_string_append_printf(out, "<line number=\"%" PRId64 "\" hits=\"%" PRId64 "\" branch=\"%s\"",
                           line->number, line->hits, line->branches > 0 ? "True" : "False");
    if (line->branches > 0)
        g_string_append_printf(out, " condition-coverage=\"%g%% (%" PRId64 "/%" PRId64 ")\"",
                               100 * rate(line->covered_branches, line->branches),
                               line->covered_branches, line->branches);
    g_string_append(out, line->conditions != NULL ? "><conditions>" : "/>\n");
    for (size_t i = 0; line->conditions != NULL && i < line->conditions->len; i++) {
        const Condition *condition = &g_array_index(line->conditions, Condition, i);
        g_string_append_printf(out,
                               "<condition number=\"%" PRId64 "\" type=\"%s\" coverage=\"%g%%\"",
                               condition->number, condition->is_switch ? "switch" : "jump",
                               floor(condition->percent * 100 + 1e-6) / 100);
        if (condition->taken != NULL)
            xml_writer_attribute(out, "taken", condition->taken);
        g_string_append(out, i + 1 < line->conditions->len ? "/>" : "/></conditions></line>\n");
    }
}

static void write_parts(Spool *file, const CoveredPart *parent, Level level, const char *root)
{
    static const char *const tags[][3] = {{"packages", "package", "tool"},
                                          {"classes", "class", "filename"},
                                          {"methods", "method", "signature"}};
    g_string_append_printf(spool_text(file), "<%s>\n", tags[level][0]);
    for (EACH(const CoveredPart, part, parent->parts)) {
        GString *out = spool_text(file);
        g_string_append_printf(out, "<%s", tags[level][1]);
        xml_writer_attribute(out, "name", part->name);
        bool is_below = level == LEVEL_CLASS && g_str_has_prefix(part->detail, root);
        if (level != LEVEL_PACKAGE || part->detail[0] != '\0')
            xml_writer_attribute(out, tags[level][2], part->detail + (is_below ? strlen(root) : 0));
        append_rates(out, coverage_count(part));
        g_string_append_printf(out, " complexity=\"%.10g\">\n", part->complexity);
        if (level != LEVEL_METHOD)
            write_parts(file, part, level + 1, root);
        g_string_append(spool_text(file), level != LEVEL_PACKAGE ? "<lines>\n" : "");
        for (EACH_AT(const CoveredLine, line, part->lines))
            append_line(spool_text(file), line);
        g_string_append_printf(spool_text(file), "%s</%s>\n",
                               level != LEVEL_PACKAGE ? "</lines>\n" : "", tags[level][1]);
    }
    g_string_append_printf(spool_text(file), "</%s>\n", tags[level][0]);
}

/* The deepest folder that holds every file, with its last slash; or "". */
static char *common_root(const Coverage *coverage)
{
    const char *first = NULL;
    size_t length = 0;
    for (EACH(const CoveredPart, package, coverage->root->parts)) {
        for (EACH(const CoveredPart, class, package->parts)) {
            const char *path = class->detail;
            if (!coverage->has_sources || path[0] != '/')
                continue;
            length = first == NULL ? strlen(first = path) : length;
            while (strncmp(first, path, length) != 0 || first[length - 1] != '/')
                length--;
        }
    }
    return g_strndup(first != NULL ? first : "", length);
}

void cobertura_write(Spool *file, const Coverage *coverage, const Totals *totals)
{
    CoverageWritten count = coverage_count(coverage->root);
    GString *out = spool_text(file);
    g_string_append_printf(out, XML_WRITER_SIGNATURE "%s-->\n<coverage", totals->id);
    if (coverage->formats != 0)
        xml_writer_number(out, "formats", coverage->formats);
    append_rates(out, count);
    g_string_append_printf(out,
                           " version=\"1.9\" timestamp=\"%" PRId64 "\" lines-covered=\"%" PRId64
                           "\" lines-valid=\"%" PRId64 "\" branches-covered=\"%" PRId64
                           "\" branches-valid=\"%" PRId64 "\">\n<sources>\n",
                           totals->started_at / G_USEC_PER_SEC, count.covered_lines, count.lines,
                           count.covered_branches, count.branches);
    g_autofree char *root = common_root(coverage);
    xml_writer_element(out, 0, "source", root);
    g_string_append(out, "</sources>\n");
    write_parts(file, coverage->root, LEVEL_PACKAGE, root);
    g_string_append(spool_text(file), "</coverage>\n");
}

bool cobertura_is_ours(const char *path, const char *run_id)
{
    g_autofree char *wanted = g_strconcat(XML_WRITER_SIGNATURE, run_id, "-->", NULL);
    size_t length = strlen(wanted);
    g_autofree char *start = g_malloc(length);
    autofd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && read(fd, start, length) == (ssize_t)length &&
           memcmp(start, wanted, length) == 0;
}

unsigned cobertura_formats(const char *path)
{
    static const char mark[] = "<coverage formats=\"";
    char head[256] = "";
    autofd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const char *at = fd >= 0 && read(fd, head, sizeof head - 1) > 0 ? strstr(head, mark) : NULL;
    return at != NULL ? (unsigned)g_ascii_strtoull(at + strlen(mark), NULL, 10) : 0;
}
