#include "import/cobertura_reader.h"

#include "base/text.h"
#include "import/coverlet_branches.h"
#include "import/xml_stream.h"

typedef struct {
    Coverage *coverage;
    CoverletBranches *branches; /* may be NULL */
    GPtrArray *sources;
    CoveredPart *package, *class, *method; /* that are open */
    CoveredLine *line;
    bool has_conditions; /* the line's are known from `branches` */
} Reader;

static int64_t count_in(const char *text)
{
    return CLAMP(g_ascii_strtoll(text != NULL ? text : "", NULL, 10), 0, INT32_MAX);
}

static double number_of(const char **attributes, const char *name, double most)
{
    double number = g_ascii_strtod(xml_stream_attribute(attributes, name, "0"), NULL);
    return number > 0 ? MIN(number, most) : 0;
}

static CoveredPart *open_part(CoveredPart *parent, const char **attributes, const char *detail)
{
    CoveredPart *part = covered_part(parent, xml_stream_attribute(attributes, "name", ""), detail);
    part->complexity = number_of(attributes, "complexity", INT32_MAX);
    return part;
}

/* Each suite has its own common folder, so only whole paths can be compared. */
static void open_class(Reader *reader, const char **attributes)
{
    const char *name = xml_stream_attribute(attributes, "filename", "");
    bool is_relative = name[0] != '/' && strstr(name, "://") == NULL && reader->sources->len == 1;
    g_autofree char *path =
        is_relative ? g_build_filename(reader->sources->pdata[0], name, NULL) : g_strdup(name);
    reader->coverage->has_sources |= is_relative;
    reader->class = open_part(reader->package, attributes, path);
}

static void open_line(Reader *reader, const char **attributes)
{
    CoveredLine *line =
        covered_part_add_line(reader->method != NULL ? reader->method : reader->class,
                              count_in(xml_stream_attribute(attributes, "number", NULL)),
                              count_in(xml_stream_attribute(attributes, "hits", NULL)));
    /* "50% (1/2)" */
    const char *counts = strchr(xml_stream_attribute(attributes, "condition-coverage", ""), '(');
    if (counts != NULL && strchr(counts, '/') != NULL) {
        line->branches = count_in(strchr(counts, '/') + 1);
        line->covered_branches = MIN(count_in(counts + 1), line->branches);
    }
    reader->line = line;
    reader->has_conditions =
        line->branches > 0 && reader->branches != NULL &&
        coverlet_branches_fill(reader->branches, reader->package->name, reader->class->name,
                               reader->method != NULL, line);
}

static void add_condition(CoveredLine *line, const char **attributes)
{
    const char *taken = xml_stream_attribute(attributes, "taken", NULL);
    covered_line_add_condition(
        line,
        (Condition){count_in(xml_stream_attribute(attributes, "number", NULL)),
                    g_str_equal(xml_stream_attribute(attributes, "type", ""), "switch"),
                    number_of(attributes, "coverage", 100),
                    taken != NULL && taken[strspn(taken, "01")] == '\0' ? g_strdup(taken) : NULL});
}

static void on_start(XmlStream *stream, const char *name, const char **attributes, void *data)
{
    Reader *reader = data;
    if (xml_stream_parent(stream, 1)[0] == '\0' && !g_str_equal(name, "coverage"))
        xml_stream_refuse(stream, "the root element is <%s>; Cobertura has <coverage>", name);
    else if (g_str_equal(name, "line") && reader->class != NULL)
        open_line(reader, attributes);
    else if (g_str_equal(name, "condition") && reader->line != NULL && !reader->has_conditions)
        add_condition(reader->line, attributes);
    else if (g_str_equal(name, "method") && reader->class != NULL)
        reader->method =
            open_part(reader->class, attributes, xml_stream_attribute(attributes, "signature", ""));
    else if (g_str_equal(name, "class") && reader->package != NULL)
        open_class(reader, attributes);
    else if (g_str_equal(name, "package"))
        reader->package = open_part(reader->coverage->root, attributes,
                                    xml_stream_attribute(attributes, "tool", ""));
    else if (g_str_equal(name, "source"))
        xml_stream_keep_text(stream);
}

static void on_end(XmlStream *stream, const char *name, const char *text, void *data)
{
    Reader *reader = data;
    if (g_str_equal(name, "line"))
        reader->line = NULL;
    else if (g_str_equal(name, "method"))
        reader->method = NULL;
    else if (g_str_equal(name, "class"))
        reader->class = reader->method = NULL;
    else if (g_str_equal(name, "source") && !text_is_blank(text))
        g_ptr_array_add(reader->sources, g_strdup(text));
}

Coverage *cobertura_read(const char *path, const char *branches, GError **error)
{
    g_autoptr(CoverletBranches) taken = NULL;
    if (branches != NULL && (taken = coverlet_branches_read(branches, error)) == NULL)
        return NULL;
    g_autoptr(Coverage) coverage = coverage_new();
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    Reader reader = {coverage, taken, sources};
    bool is_read = xml_stream_read(path, &(XmlListener){on_start, on_end}, &reader, error);
    return is_read ? g_steal_pointer(&coverage) : NULL;
}
