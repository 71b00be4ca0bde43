/* lanes durations */
#include "import/durations.h"
#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/known_runs.h"
#include "cli/options.h"
#include "project/workspace.h"
#include "report/console/text.h"
#include "schedule/ranking.h"

#include <inttypes.h>

#define USUAL_TOP 10

typedef struct {
    const char *key, *title;
    RankLevel level;
} Table;

static const Table tables[] = {
    {"tests", "Tests", RANK_TESTS},
    {"classes", "Classes", RANK_CLASSES},
    {"namespaces", "Namespaces", RANK_NAMESPACES},
};

static bool measure(const Options *options, MeasuredDurations *out, GError **error)
{
    int runs = options->own.runs;
    if (options->targets[0] != NULL)
        return durations_from_reports((const char *const *)options->targets,
                                      runs > 0 ? runs : INT_MAX, out, error);
    g_autofree char *root = workspace_root();
    g_autoptr(GPtrArray) known = known_runs(root);
    g_autoptr(GPtrArray) logs = g_ptr_array_new();
    for (EACH(KnownRun, run, known))
        g_ptr_array_add(logs, run->log);
    durations_from_history(logs, MAX(runs, 1), out);
    if (out->is_partial)
        fputs("lanes: no whole run of some suite is on record here, so tests may be missing\n",
              stderr);
    return out->runs > 0 || fail(error, EXIT_USAGE,
                                 "no run is on record here; run the tests once, or name a report: "
                                 "lanes durations results.trx");
}

static GArray *rows_of(const Durations *durations, const Table *table, const OwnSettings *own,
                       bool is_json)
{
    int top = own->top != TOP_USUAL ? MAX(own->top, 0) : is_json || own->heavy ? 0 : USUAL_TOP;
    return ranking_make(durations, (Ranking){table->level, own->counts, own->heavy, top});
}

static json_t *describe(const MeasuredDurations *measured, const OwnSettings *own)
{
    const Tally *tally = &measured->tally;
    json_t *document =
        json_pack("{s:i, s:i, s:I, s:I, s:I, s:I, s:f}", "version", 1, "runs", measured->runs,
                  "total", (json_int_t)tally_total(tally), "passed", (json_int_t)tally->passed,
                  "failed", (json_int_t)tally->failed, "skipped", (json_int_t)tally->skipped,
                  "seconds", usec_to_seconds(ranking_total_usec(measured->durations)));
    for (const Table *table = tables; table < tables + G_N_ELEMENTS(tables); table++) {
        g_autoptr(GArray) rows = rows_of(measured->durations, table, own, true);
        json_t *list = json_array();
        for (EACH_AT(const Rank, row, rows)) {
            g_autofree char *name = text_printable(row->name, TEXT_LINE);
            json_t *object = json_pack("{s:o, s:o, s:I, s:f}", "suite", json_text(row->suite),
                                       "name", json_text(name), "tests", (json_int_t)row->tests,
                                       "seconds", usec_to_seconds(row->usec));
            if (row->peak_bytes > 0)
                json_object_update_new(
                    object, json_pack("{s:f, s:I}", "cpu_seconds", usec_to_seconds(row->cpu_usec),
                                      "peak_bytes", (json_int_t)row->peak_bytes));
            json_array_append_new(list, object);
        }
        json_object_set_new(document, table->key, list);
    }
    return document;
}

static void add_row(ConsoleText *out, const Rank *row, int64_t total_usec, bool has_suites)
{
    g_autofree char *time = text_duration(row->usec);
    console_text_add(out, STYLE_PLAIN, "%9s %5.1f%% %6" PRId64 "  %s", time,
                     100.0 * (double)row->usec / (double)MAX(total_usec, 1), row->tests, row->name);
    if (has_suites)
        console_text_add(out, STYLE_PLAIN, "  in %s", row->suite);
    g_autofree char *cpu = text_duration(row->cpu_usec);
    if (row->peak_bytes > 0)
        console_text_add(out, STYLE_PLAIN, "  (CPU %s, %" PRId64 " MiB)", cpu,
                         row->peak_bytes >> 20);
    console_text_end_line(out);
}

static void add_tables(ConsoleText *out, const Durations *durations, const OwnSettings *own)
{
    bool has_suites = false;
    for (EACH(const ClassDuration, class, durations->classes))
        has_suites |= class->suite != ((ClassDuration *)durations->classes->pdata[0])->suite;
    for (const Table *table = tables;
         durations->classes->len > 0 && table < tables + G_N_ELEMENTS(tables); table++) {
        if (own->heavy && table->level != RANK_CLASSES)
            continue;
        g_autoptr(GArray) rows = rows_of(durations, table, own, false);
        g_string_append_printf(
            out->text, "\n%9s %6s %6s  %s%s\n", "Time", "Share", "Tests", table->title,
            own->heavy ? " that take " G_STRINGIFY(HEAVY_PERCENT) "% of the time" : "");
        for (size_t i = 0; i < rows->len; i++)
            add_row(out, &g_array_index(rows, Rank, i), ranking_total_usec(durations), has_suites);
    }
}

static bool write_file(Durations *durations, const char *path, GError **error)
{
    if (durations->classes->len == 0)
        return fail(error, EXIT_NO_TESTS, "the reports hold no test, so %s is left as it is", path);
    if (text_matches("\\.(trx|xml|jsonl)$", path))
        return fail(error, EXIT_USAGE,
                    "-o %s is named as a report is; name it such as durations.json", path);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *resolved = path_resolve(path), *folder = g_path_get_dirname(resolved);
    durations_append(text, durations);
    if (g_file_test(resolved, G_FILE_TEST_EXISTS) && !g_file_test(resolved, G_FILE_TEST_IS_REGULAR))
        return fail(error, EXIT_USAGE, "-o %s is not a file", path);
    return folder_make(folder, error) &&
           g_file_set_contents(resolved, text->str, (gssize)text->len, error);
}

int command_durations(char **arguments, GError **error)
{
    g_auto(Options) options;
    g_auto(MeasuredDurations) measured = {0};
    if (!options_parse(&options, arguments, "durations", error) ||
        !measure(&options, &measured, error) ||
        (options.own.output != NULL && !write_file(measured.durations, options.own.output, error)))
        return EXIT_USAGE;
    g_autoptr(json_t) document = options.json ? describe(&measured, &options.own) : NULL;

    g_autoptr(GString) text = g_string_new(NULL);
    ConsoleText out = {text};
    size_t classes = measured.durations->classes->len;
    console_text_add(&out, STYLE_PLAIN, "%" PRId64 " test%s (", tally_total(&measured.tally),
                     text_plural(tally_total(&measured.tally)));
    console_text_add_tally(&out, &measured.tally);
    console_text_add(&out, STYLE_PLAIN, ") in %zu class%s take ", classes,
                     classes == 1 ? "" : "es");
    console_text_add_duration(&out, STYLE_PLAIN, ranking_total_usec(measured.durations));
    console_text_add_line(&out, STYLE_PLAIN, ", by %d run%s", measured.runs,
                          text_plural(measured.runs));
    if (options.own.output == NULL && !options.json)
        add_tables(&out, measured.durations, &options.own);
    return print_answer(options.json, document, text, error);
}
