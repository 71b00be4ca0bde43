/* lanes history */
#include "history/history.h"
#include "base/collections.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "import/find_reports.h"
#include "project/workspace.h"
#include "report/console/text.h"

#include <inttypes.h>

#define USUAL_TOP 10

typedef struct {
    History *history;
    const ReportFile *report;
} Import;

/* Another tool's report has no id, and does not say what it selected. */
static void import_event(const Event *event, void *data)
{
    const Import *import = data;
    Event own = *event;
    int64_t total = tally_total(&import->report->tally);
    if (own.kind == EVENT_RUN_STARTED)
        own.run_started.id = import->report->id;
    history_on_event(&own, import->history);
    if (own.kind == EVENT_RUN_STARTED)
        history_on_event(&(Event){EVENT_TESTS_SELECTED, .tests_selected = {total, total}},
                         import->history);
}

static bool import_all(History *history, const char *const *paths, GError **error)
{
    g_auto(FoundReports) found = {0};
    if (!find_required_reports(paths, &found, error))
        return false;
    int added = 0;
    for (EACH(const ReportFile, report, found.reports)) {
        bool counts = report->is_finished && !report->is_replay;
        if (!counts)
            fprintf(stderr, "lanes: %s is left out\n",
                    report->is_replay ? "a replay" : "a run that has no end");
        if (!counts || !history_begin_import(history, report->id))
            continue;
        if (!report_file_read(report, import_event, &(Import){history, report}, error) ||
            !history_commit(history, error))
            return false;
        added++;
    }
    fprintf(stderr, "lanes: took in %d new run%s of %u\n", added, text_plural(added),
            found.reports->len);
    return true;
}

/* Both forms of the answer. */
typedef struct {
    ConsoleText out;
    json_t *document;
    size_t top;
} Answer;

static char *day_of(const RunTrend *run)
{
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_utc(CLAMP(run->started_at / G_USEC_PER_SEC, 0, G_MAXUINT32));
    return g_date_time_format(time, "%F");
}

static char *wall_text(WallClock wall)
{
    return wall.runs > 0 ? text_duration(wall.usec) : g_strdup("-");
}

static json_t *wall_json(WallClock wall)
{
    return wall.runs > 0 ? json_real(usec_to_seconds(wall.usec)) : json_null();
}

static json_t *add_period(Answer *answer, const char *label, Period period, bool is_shown)
{
    double share = (double)period.flaky / (double)MAX(period.judged, 1);
    g_autofree char *quiet = wall_text(period.quiet), *loaded = wall_text(period.loaded);
    if (is_shown)
        g_string_append_printf(
            answer->out.text, "%-10s %5" PRId64 " %11s %11s  %.0f%% (%" PRId64 " of %" PRId64 ")\n",
            label, period.runs, quiet, loaded, 100 * share, period.flaky, period.judged);
    bool is_under_load = period.quiet.runs == 0 && period.loaded.runs > 0;
    WallClock best = is_under_load ? period.loaded : period.quiet;
    return json_pack("{s:I, s:I, s:o, s:b, s:I, s:o, s:I, s:I, s:f}", "total_runs",
                     (json_int_t)period.runs, "timed_runs", (json_int_t)best.runs, "wall_seconds",
                     wall_json(best), "wall_under_load", is_under_load, "loaded_runs",
                     (json_int_t)period.loaded.runs, "loaded_wall_seconds",
                     wall_json(period.loaded), "judged_runs", (json_int_t)period.judged,
                     "flaky_runs", (json_int_t)period.flaky, "flaky_share", share);
}

static json_t *add_list(Answer *answer, const char *key, const GArray *rows, const char *head)
{
    g_string_append(answer->out.text, rows->len > 0 ? head : "");
    json_object_set_new(answer->document, key, json_array());
    return json_object_get(answer->document, key);
}

static void add_days(Answer *answer, const GArray *runs)
{
    json_t *list =
        add_list(answer, "days", runs,
                 "Day         Runs  Wall clock  Under load  Failed on binaries that also passed\n");
    const RunTrend *all = (const RunTrend *)runs->data;
    for (size_t end = runs->len, start; end > 0; end = start) {
        for (start = end - 1; start > 0 && all[start - 1].started_at / G_TIME_SPAN_DAY ==
                                               all[start].started_at / G_TIME_SPAN_DAY;)
            start--;
        g_autofree char *day = day_of(&all[start]);
        json_t *period = add_period(answer, day, trends_period(all + start, end - start),
                                    json_array_size(list) < answer->top);
        json_object_set_new(period, "day", json_string(day));
        json_array_append_new(list, period);
    }
    json_object_update_new(
        answer->document,
        add_period(answer, "In all", trends_period(all, runs->len), runs->len > 0));
}

static void add_runs(Answer *answer, const GArray *runs)
{
    json_t *list =
        add_list(answer, "runs", runs, "\nRun                        Tests  Wall clock  Verdict\n");
    for (size_t i = 0; i < runs->len; i++) {
        const RunTrend *run = &g_array_index(runs, RunTrend, runs->len - 1 - i);
        json_array_append_new(
            list,
            json_pack("{s:o, s:I, s:o, s:I, s:I, s:f, s:I, s:b, s:b, s:b, s:b}", "run_id",
                      json_text(run->id), "started_at", (json_int_t)run->started_at, "verdict",
                      json_text(run->verdict), "total", (json_int_t)run->tests, "failed",
                      (json_int_t)run->failed, "seconds", usec_to_seconds(run->wall_usec), "rounds",
                      (json_int_t)run->rounds, "flaky", run->is_flaky, "whole", run->is_whole,
                      "comparable", run->is_comparable, "imported", run->is_imported));
        if (i >= answer->top)
            continue;
        g_autofree char *wall = text_duration(run->wall_usec);
        console_text_add_line(
            &answer->out, STYLE_PLAIN, "%-24s %7" PRId64 " %11s  %s%s%s%s%s", run->id, run->tests,
            wall, run->verdict, run->is_flaky ? ", flaky" : "",
            run->rounds > 1 ? ", in rounds"
            : run->is_whole ? ""
                            : ", a part",
            run->is_comparable ? "" : ", under load", run->is_imported ? ", imported" : "");
    }
}

static json_t *name_test(Answer *answer, const char *figures, const char *suite, const char *name,
                         size_t place)
{
    if (place < answer->top)
        console_text_add_line(&answer->out, STYLE_PLAIN, "%s  %s  in %s", figures, name, suite);
    g_autofree char *printable = text_printable(name, TEXT_LINE);
    return json_pack("{s:o, s:o}", "suite", json_text(suite), "name", json_text(printable));
}

static void add_tests(Answer *answer, const Trends *trends)
{
    json_t *list = add_list(answer, "flakiest", trends->flaky, "\nFailed  Runs  Flakiest tests\n");
    for (size_t i = 0; i < trends->flaky->len; i++) {
        const FlakyTrend *test = &g_array_index(trends->flaky, FlakyTrend, i);
        g_autofree char *figures =
            g_strdup_printf("%6" PRId64 " %5" PRId64, test->failed, test->runs);
        json_t *object = name_test(answer, figures, test->suite, test->name, i);
        json_object_update_new(object, json_pack("{s:I, s:I}", "failed", (json_int_t)test->failed,
                                                 "runs", (json_int_t)test->runs));
        json_array_append_new(list, object);
    }
    list =
        add_list(answer, "slower", trends->slower, "\n  Usual     Last  Tests that got slower\n");
    for (size_t i = 0; i < trends->slower->len; i++) {
        const SlowerTrend *test = &g_array_index(trends->slower, SlowerTrend, i);
        g_autofree char *usual = text_duration(test->usual_usec),
                        *last = text_duration(test->last_usec);
        g_autofree char *figures = g_strdup_printf("%7s %8s", usual, last);
        json_t *object = name_test(answer, figures, test->suite, test->name, i);
        json_object_update_new(object, json_pack("{s:f, s:f}", "usual_seconds",
                                                 usec_to_seconds(test->usual_usec), "last_seconds",
                                                 usec_to_seconds(test->last_usec)));
        json_array_append_new(list, object);
    }
}

static json_t *method_json(const MethodId *method)
{
    return json_pack("{s:o, s:o, s:o}", "suite", json_text(method->suite_key), "class",
                     json_text(method->class_name), "method", json_text(method->method));
}

static void add_polluters(Answer *answer, History *history)
{
    g_autoptr(GArray) all = history_pollutions(history);
    json_t *list = add_list(answer, "polluters", all,
                            "\nPolluters, which run last on their hosts where they can\n");
    for (EACH_AT(const Pollution, pollution, all)) {
        const MethodId *polluter = &pollution->polluter, *victim = &pollution->victim;
        console_text_add_line(&answer->out, STYLE_PLAIN, "%s.%s  pollutes %s.%s",
                              polluter->class_name, polluter->method, victim->class_name,
                              victim->method);
        json_t *object = method_json(polluter);
        json_object_set_new(object, "victim", method_json(victim));
        json_array_append_new(list, object);
    }
}

int command_history(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (!options_parse(&options, arguments, "history", error))
        return EXIT_USAGE;
    g_autofree char *root = workspace_root(), *state = workspace_state_folder(root, error);
    g_autoptr(History) history = state != NULL ? history_open(state, error) : NULL;
    g_auto(Trends) trends = {0};
    if (history == NULL ||
        (options.targets[0] != NULL &&
         !import_all(history, (const char *const *)options.targets, error)) ||
        !history_trends(history, options.own.runs > 0 ? options.own.runs : INT_MAX, &trends, error))
        return EXIT_SETUP;

    g_autoptr(GString) text =
        g_string_new(trends.runs->len > 0 ? ""
                                          : "No run is on record here. Run the tests, or name CI's "
                                            "results: lanes history FOLDER\n");
    g_autoptr(json_t) document = json_pack("{s:i}", "version", 1);
    int top = options.own.top == TOP_USUAL ? USUAL_TOP : options.own.top;
    Answer answer = {{text}, document, top > 0 ? (size_t)top : SIZE_MAX};
    add_days(&answer, trends.runs);
    add_runs(&answer, trends.runs);
    add_tests(&answer, &trends);
    add_polluters(&answer, history);
    return print_answer(options.json, document, text, error);
}
