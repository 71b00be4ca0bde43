#include "report/opencover.h"

#include "base/collections.h"
#include "report/xml_writer.h"

#include <math.h>

typedef struct {
    Spool *file;
    GHashTable *file_ids; /* of the current module */
    int64_t last_file, last_point;
} Writer;

static void append_shares(GString *out, CoverageWritten count)
{
    g_string_append_printf(
        out, " sequenceCoverage=\"%g\" branchCoverage=\"%g\"",
        floor(1e4 * (double)count.covered_lines / (double)MAX(count.lines, 1)) / 100,
        count.branches == 0
            ? 100
            : floor(1e4 * (double)count.covered_branches / (double)count.branches) / 100);
}

/* `depth` is how many levels its methods lie below it. */
static void append_summary(GString *out, const CoveredPart *part, int depth)
{
    CoverageWritten count = coverage_count(part);
    xml_writer_number(g_string_append(out, "<Summary"), "numSequencePoints", count.lines);
    xml_writer_number(out, "visitedSequencePoints", count.covered_lines);
    xml_writer_number(out, "numBranchPoints", count.branches);
    xml_writer_number(out, "visitedBranchPoints", count.covered_branches);
    append_shares(out, count);
    PartCount classes = depth > 0 ? covered_parts_count(part, depth - 1) : (PartCount){0},
              methods = covered_parts_count(part, depth);
    xml_writer_number(out, "visitedClasses", classes.covered);
    xml_writer_number(out, "numClasses", classes.all);
    xml_writer_number(out, "visitedMethods", methods.covered);
    xml_writer_number(out, "numMethods", methods.all);
    g_string_append(out, "/>\n");
}

static GString *open_point(Writer *writer, const char *element, int64_t hits,
                           const CoveredLine *line, int64_t file_id)
{
    GString *out = spool_text(writer->file);
    xml_writer_number(g_string_append(out, element), "vc", hits);
    xml_writer_number(out, "uspid", ++writer->last_point);
    xml_writer_number(out, "sl", line->number);
    xml_writer_number(out, "fileid", file_id);
    return out;
}

static void write_points(Writer *writer, const CoveredPart *method, int64_t file_id)
{
    int64_t ordinal = 0;
    g_string_append(spool_text(writer->file), "<SequencePoints>\n");
    for (EACH_AT(const CoveredLine, line, method->lines)) {
        GString *out = open_point(writer, "<SequencePoint", line->hits, line, file_id);
        xml_writer_number(out, "ordinal", ordinal++);
        xml_writer_number(out, "el", line->number);
        xml_writer_number(out, "bec", line->branches);
        xml_writer_number(out, "bev", line->covered_branches);
        g_string_append(out, " sc=\"1\" ec=\"2\"/>\n");
    }
    ordinal = 0;
    g_string_append(spool_text(writer->file), "</SequencePoints>\n<BranchPoints>\n");
    for (EACH_AT(const CoveredLine, line, method->lines)) {
        g_autoptr(GArray) branches = covered_line_branches(line);
        for (EACH_AT(const CoveredBranch, branch, branches)) {
            GString *out = open_point(writer, "<BranchPoint", branch->is_taken, line, file_id);
            xml_writer_number(out, "ordinal", ordinal++);
            xml_writer_number(out, "path", branch->path);
            /* Readers tell branches apart by both offsets. The sum does not keep where one leads.
             */
            xml_writer_number(out, "offset", branch->condition);
            xml_writer_number(out, "offsetend", branch->condition + branch->path + 1);
            g_string_append(out, "/>\n");
        }
    }
    g_string_append(spool_text(writer->file), "</BranchPoints>\n");
}

static void write_class(Writer *writer, const CoveredPart *class)
{
    int64_t file_id =
        (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(writer->file_ids, class->detail));
    GString *out = spool_text(writer->file);
    append_summary(g_string_append(out, "<Class>\n"), class, 1);
    xml_writer_element(out, 0, "FullName", class->name);
    g_string_append(out, "<Methods>\n");
    for (EACH(const CoveredPart, method, class->parts)) {
        out = spool_text(writer->file);
        g_string_append_printf(
            out,
            "<Method cyclomaticComplexity=\"%.0f\" nPathComplexity=\"0\" isConstructor=\"%s\" "
            "isGetter=\"%s\" isSetter=\"%s\"",
            method->complexity,
            g_str_has_suffix(method->name, "ctor") && method->name[0] == '.' ? "True" : "False",
            g_str_has_prefix(method->name, "get_") ? "True" : "False",
            g_str_has_prefix(method->name, "set_") ? "True" : "False");
        append_shares(out, coverage_count(method));
        append_summary(g_string_append(out, ">\n"), method, 0);
        g_autofree char *name = g_strconcat(class->name, "::", method->name, method->detail, NULL);
        xml_writer_element(g_string_append(out, "<MetadataToken/>\n"), 0, "Name", name);
        xml_writer_number(g_string_append(out, "<FileRef"), "uid", file_id);
        g_string_append(out, "/>\n");
        write_points(writer, method, file_id);
        g_string_append(spool_text(writer->file), "</Method>\n");
    }
    g_string_append(spool_text(writer->file), "</Methods>\n</Class>\n");
}

static void write_module(Writer *writer, const CoveredPart *package)
{
    GString *out = spool_text(writer->file);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, package->name, -1),
                    *path = g_strconcat(package->name, ".dll", NULL);
    g_string_append_printf(out, "<Module hash=\"%s\">\n", hash);
    xml_writer_element(out, 0, "ModulePath", path);
    xml_writer_element(out, 0, "ModuleName", package->name);
    g_string_append(out, "<Files>\n");
    g_hash_table_remove_all(writer->file_ids);
    for (EACH(const CoveredPart, class, package->parts)) {
        if (g_hash_table_contains(writer->file_ids, class->detail))
            continue;
        g_hash_table_insert(writer->file_ids, class->detail, GSIZE_TO_POINTER(++writer->last_file));
        xml_writer_number(g_string_append(out, "<File"), "uid", writer->last_file);
        xml_writer_attribute(out, "fullPath", class->detail);
        g_string_append(out, "/>\n");
    }
    g_string_append(out, "</Files>\n<Classes>\n");
    for (EACH(const CoveredPart, class, package->parts))
        write_class(writer, class);
    g_string_append(spool_text(writer->file), "</Classes>\n</Module>\n");
}

void opencover_write(Spool *file, const Coverage *coverage)
{
    g_autoptr(GHashTable) file_ids = g_hash_table_new(g_str_hash, g_str_equal);
    Writer writer = {file, file_ids};
    append_summary(g_string_append(spool_text(file), XML_WRITER_DECLARATION "<CoverageSession>\n"),
                   coverage->root, 3);
    g_string_append(spool_text(file), "<Modules>\n");
    for (EACH(const CoveredPart, package, coverage->root->parts))
        write_module(&writer, package);
    g_string_append(spool_text(file), "</Modules>\n</CoverageSession>\n");
}
