#include "report/cobertura.h"

#include "base/files.h"
#include "import/cobertura_reader.h"

#include <string.h>
#include <unistd.h>

#define LINE                                                                                       \
    "<line number='3' hits='1' branch='True' condition-coverage='50%% (1/2)'><conditions>"         \
    "<condition number='9' type='jump' coverage='50%%'/></conditions></line>"
#define BRANCHES(first, second)                                                                    \
    "{\"Lines\":{\"3\":1},\"Branches\":[{\"Line\":3,\"Offset\":9,\"Hits\":" first "},"             \
    "{\"Line\":3,\"Offset\":9,\"Hits\":" second "}]}"

static char *folder;

static char *write_file(const char *name, const char *text)
{
    char *path = g_build_filename(folder, name, NULL);
    unlink(path);
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

/* Two constructors share a line. The first takes branch `side`, and the second always branch 0. */
static char *report_text(const char *source, const char *file)
{
    return g_strdup_printf(
        "<coverage><sources><source>%s</source></sources><packages><package name='A.B'><classes>"
        "<class name='C/&lt;D&gt;' filename='%s'><methods>"
        "<method name='.ctor' signature='()'><lines>" LINE "</lines></method>"
        "<method name='.ctor' signature='(int)'><lines>" LINE "</lines></method></methods>"
        "<lines>" LINE LINE "</lines></class></classes></package></packages></coverage>",
        source, file);
}

static Coverage *read_report(const char *source, const char *file, bool side)
{
    g_autofree char *text = report_text(source, file);
    g_autofree char *json_text =
        g_strdup_printf("{\"A.B.dll\":{\"f\":{\"C/<D>\":{\"a\":" BRANCHES(
                            "%d", "%d") ",\"b\":" BRANCHES("1", "0") "}}}}",
                        !side, side);
    g_autofree char *xml = write_file("in.xml", text), *json = write_file("in.json", json_text);
    return cobertura_read(xml, json, NULL);
}

static Coverage *write_and_read(Coverage *coverage)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Totals) totals = totals_new("run-1");
    g_autoptr(Spool) file =
        spool_new((ReportLocation){folder, ""}, "out.xml", SPOOL_REPORT, &error);
    cobertura_write(file, coverage, totals);
    spool_publish(file);
    coverage_free(coverage);
    g_autofree char *path = g_build_filename(folder, "out.xml", NULL);
    g_assert_true(cobertura_is_ours(path, "run-1") && !cobertura_is_ours(path, "run"));
    return cobertura_read(path, NULL, &error);
}

static void test_branches_survive_our_own_file(void)
{
    g_autoptr(Coverage) sum = write_and_read(read_report("/src/", "a/C.cs", false));
    coverage_merge(sum, write_and_read(read_report("/", "src/a/C.cs", true)));
    CoverageWritten count = coverage_count(sum->root);
    g_assert_cmpint(count.lines, ==, 2);
    g_assert_cmpint(count.covered_branches, ==, 3);
    g_assert_false(sum->at_least);
    CoveredPart *class = covered_part(covered_part(sum->root, "A.B", ""), "C/<D>", "/src/a/C.cs");
    g_assert_cmpint(coverage_count(covered_part(class, ".ctor", "()")).covered_branches, ==, 2);
}

static void test_damage_is_refused_or_harmless(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *whole = report_text("/src/", "C.cs");
    int accepted = 0;
    for (int i = 0; i < 500; i++) {
        g_autofree char *text = g_strdup(whole);
        text[g_rand_int_range(random, 0, (int)strlen(text))] =
            "-9x/( "[g_rand_int_range(random, 0, 6)];
        g_autofree char *path = write_file("in.xml", text);
        g_autoptr(GError) error = NULL;
        Coverage *read = cobertura_read(path, NULL, &error);
        g_assert_true((read == NULL) == (error != NULL));
        g_autoptr(Coverage) again = read != NULL ? write_and_read(read) : coverage_new();
        CoverageWritten count = coverage_count(again->root);
        g_assert_cmpint(count.covered_branches, <=, count.branches);
        accepted += error == NULL;
    }
    g_assert_true(accepted > 0 && accepted < 500);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    folder = g_dir_make_tmp("lanes-test-XXXXXX", NULL);
    g_test_add_func("/cobertura/branches-survive-our-own-file", test_branches_survive_our_own_file);
    g_test_add_func("/cobertura/damage-is-refused-or-harmless", test_damage_is_refused_or_harmless);
    int code = g_test_run();
    tree_remove(folder);
    g_free(folder);
    return code;
}
