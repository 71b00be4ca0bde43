#include "report/lcov.h"

#include "base/collections.h"
#include "base/text.h"

#include <inttypes.h>

static void append_functions(GString *out, const GPtrArray *classes)
{
    PartCount count = {0};
    for (EACH(const CoveredPart, class, classes)) {
        for (EACH(const CoveredPart, method, class->parts)) {
            if (method->lines->len == 0)
                continue;
            const CoveredLine *first = &g_array_index(method->lines, CoveredLine, 0);
            g_autofree char *whole =
                g_strconcat(class->name, "::", method->name, method->detail, NULL);
            /* Many readers take a comma for the end of the name. */
            g_autofree char *name = g_strdelimit(text_printable(whole, TEXT_LINE), ",", ';');
            g_string_append_printf(out, "FN:%" PRId64 ",%s\nFNDA:%" PRId64 ",%s\n", first->number,
                                   name, first->hits, name);
            count = (PartCount){count.all + 1, count.covered + (first->hits > 0)};
        }
    }
    g_string_append_printf(out, "FNF:%" PRId64 "\nFNH:%" PRId64 "\n", count.all, count.covered);
}

static int by_number(const void *left, const void *right)
{
    int64_t a = (*(CoveredLine *const *)left)->number, b = (*(CoveredLine *const *)right)->number;
    return (a > b) - (a < b);
}

/* A line may belong to several methods, whose branches then go in blocks of their own. */
static void append_branches(GString *out, const GPtrArray *lines)
{
    PartCount count = {0};
    int64_t block = 0, last_line = -1;
    for (EACH(const CoveredLine, line, lines)) {
        block = line->number == last_line ? block : 0;
        last_line = line->number;
        g_autoptr(GArray) branches = covered_line_branches(line);
        for (EACH_AT(const CoveredBranch, branch, branches)) {
            block += branch->path == 0;
            g_string_append_printf(out, "BRDA:%" PRId64 ",%" PRId64 ",%" PRId64 ",%d\n",
                                   line->number, block - 1, branch->path, branch->is_taken);
            count = (PartCount){count.all + 1, count.covered + branch->is_taken};
        }
    }
    g_string_append_printf(out, "BRF:%" PRId64 "\nBRH:%" PRId64 "\n", count.all, count.covered);
}

static void append_lines(GString *out, const GPtrArray *lines)
{
    PartCount count = {0};
    int64_t hits = 0;
    for (size_t i = 0; i < lines->len; i++) {
        const CoveredLine *line = lines->pdata[i];
        hits = MAX(hits, line->hits);
        if (i + 1 < lines->len && ((CoveredLine *)lines->pdata[i + 1])->number == line->number)
            continue;
        g_string_append_printf(out, "DA:%" PRId64 ",%" PRId64 "\n", line->number, hits);
        count = (PartCount){count.all + 1, count.covered + (hits > 0)};
        hits = 0;
    }
    g_string_append_printf(out, "LF:%" PRId64 "\nLH:%" PRId64 "\n", count.all, count.covered);
}

static void append_record(GString *out, const GPtrArray *classes)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    for (EACH(const CoveredPart, class, classes))
        for (EACH_AT(CoveredLine, line, class->lines))
            g_ptr_array_add(lines, line);
    g_ptr_array_sort(lines, by_number);
    text_append_printable(g_string_append(out, "SF:"), ((CoveredPart *)classes->pdata[0])->detail,
                          TEXT_LINE);
    append_functions(g_string_append_c(out, '\n'), classes);
    append_branches(out, lines);
    append_lines(out, lines);
    g_string_append(out, "end_of_record\n");
}

void lcov_write(Spool *file, const Coverage *coverage)
{
    g_autoptr(GPtrArray) sources =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    for (EACH(const CoveredPart, package, coverage->root->parts)) {
        for (EACH(CoveredPart, class, package->parts)) {
            GPtrArray *classes = g_hash_table_lookup(by_path, class->detail);
            if (classes == NULL) {
                g_ptr_array_add(sources, classes = g_ptr_array_new());
                g_hash_table_insert(by_path, class->detail, classes);
            }
            g_ptr_array_add(classes, class);
        }
    }
    for (EACH(const GPtrArray, classes, sources))
        append_record(spool_text(file), classes);
}
