/* lanes plan */
#include "base/collections.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/distribution.h"
#include "import/durations.h"
#include "report/console/text.h"
#include "run/run.h"
#include "schedule/shards.h"

#include <inttypes.h>

#define USUAL_MOST_SHARDS 16

typedef struct {
    JobModel model;
    GArray *forecasts;
    const Forecast *best;
    const WeightedUnit *longest;
    int64_t tests, usec;
    bool has_times;
} PlanOutput;

static json_t *seconds_if_known(const PlanOutput *plan, int64_t usec)
{
    return plan->has_times ? json_real(usec_to_seconds(usec)) : json_null();
}

static json_t *describe(const PlanOutput *plan, const GArray *weighted)
{
    json_t *options = json_array(), *include = json_array();
    for (EACH_AT(const Forecast, forecast, plan->forecasts))
        json_array_append_new(
            options,
            json_pack("{s:i, s:o, s:o, s:o, s:I}", "shards", forecast->shards, "wall_seconds",
                      seconds_if_known(plan, forecast->wall_usec), "machine_minutes",
                      seconds_if_known(plan, forecast->machine_usec / 60), "slowest_shard_seconds",
                      seconds_if_known(plan, forecast->slowest_usec), "most_tests",
                      (json_int_t)forecast->most_tests));
    for (int index = 1; index <= plan->best->shards; index++)
        json_array_append_new(include, json_pack("{s:o, s:i}", "shard",
                                                 json_sprintf("%d/%d", index, plan->best->shards),
                                                 "index", index));
    g_autofree char *name = text_printable(plan->longest->name, TEXT_LINE);
    return json_pack("{s:i, s:I, s:i, s:o, s:i, s:{s:o, s:o, s:o}, s:o, s:i, s:{s:o}}", "version",
                     1, "tests", (json_int_t)plan->tests, "units", (int)weighted->len,
                     "test_seconds", seconds_if_known(plan, plan->usec), "lanes", plan->model.lanes,
                     "bounding_unit", "suite", json_text(plan->longest->suite), "name",
                     json_text(name), "seconds", seconds_if_known(plan, plan->longest->usec),
                     "forecasts", options, "shards", plan->best->shards, "matrix", "include",
                     include);
}

static void add_forecast(ConsoleText *out, const PlanOutput *plan, const Forecast *forecast)
{
    g_autofree char *wall = text_duration(forecast->wall_usec);
    console_text_add(out, STYLE_PLAIN, "%6d %11" PRId64, forecast->shards, forecast->most_tests);
    if (plan->has_times)
        console_text_add(out, STYLE_PLAIN, " %10s %16.1f", wall,
                         usec_to_seconds(forecast->machine_usec) / 60);
    if (forecast == plan->best && forecast->shards < (int)plan->forecasts->len)
        console_text_add(out, STYLE_PLAIN, "  <- another job saves under %d%%", PAYING_PERCENT);
    console_text_end_line(out);
}

static void tell(ConsoleText *out, const PlanOutput *plan, const GArray *weighted)
{
    g_autofree char *total = text_duration(plan->usec),
                    *fixed = text_duration(plan->model.fixed_usec);
    g_autofree char *longest = text_duration(plan->longest->usec);
    console_text_add(out, STYLE_PLAIN, "%" PRId64 " test%s in %u unit%s", plan->tests,
                     text_plural(plan->tests), weighted->len, text_plural(weighted->len));
    if (plan->has_times)
        console_text_add(
            out, STYLE_PLAIN,
            " take %s. A job has %d lane%s (-j) and a fixed cost of %s (--fixed-cost).", total,
            plan->model.lanes, text_plural(plan->model.lanes), fixed);
    else
        console_text_add(out, STYLE_PLAIN,
                         ", of unknown length. For times, give --durations or run them once.");
    g_string_append_printf(out->text, "\n\nShards  Most tests%s\n",
                           plan->has_times ? "  Wall time  Machine minutes" : "");
    for (EACH_AT(const Forecast, forecast, plan->forecasts))
        add_forecast(out, plan, forecast);
    console_text_end_line(out);
    if (plan->has_times)
        console_text_add_line(out, STYLE_PLAIN,
                              "%s takes %s, and no number of jobs is quicker than that unit.",
                              plan->longest->name, longest);
    else
        console_text_add_line(out, STYLE_PLAIN, "%s is the largest unit, with %" PRId64 " test%s.",
                              plan->longest->name, plan->longest->tests,
                              text_plural(plan->longest->tests));
}

static bool print_plan(GArray *weighted, bool has_times, int lanes, void *data, GError **error)
{
    const Options *options = data;
    const OwnSettings *own = &options->own;
    g_autoptr(GArray) forecasts = g_array_new(false, false, sizeof(Forecast));
    PlanOutput plan = {{has_times ? own->fixed_cost_usec : 0, lanes, own->max_concurrent},
                       forecasts,
                       .longest = &g_array_index(weighted, WeightedUnit, 0),
                       .has_times = has_times};
    for (EACH_AT(const WeightedUnit, weighted_unit, weighted)) {
        plan.tests += weighted_unit->tests;
        plan.usec += weighted_unit->usec;
        plan.longest = weighted_unit->usec > plan.longest->usec ? weighted_unit : plan.longest;
    }
    int most = own->max_shards > 0 ? own->max_shards : (int)MIN(USUAL_MOST_SHARDS, weighted->len);
    for (int shards = 1; shards <= most; shards++) {
        Forecast forecast = forecast_for(weighted, shards, &plan.model);
        g_array_append_val(forecasts, forecast);
    }
    plan.best = forecast_best(forecasts);

    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) document = describe(&plan, weighted);
    tell(&(ConsoleText){text}, &plan, weighted);
    return print_answer(options->json, document, text, error) == EXIT_PASSED;
}

/* Reports say what the classes are too, so no build and no discovery is needed. */
static bool plan_reports(Options *options, GError **error)
{
    g_auto(MeasuredDurations) measured = {0};
    if (options->targets[1] == NULL
            ? (measured.durations = durations_from_path(options->targets[0], error)) == NULL
            : !durations_from_reports((const char *const *)options->targets, INT_MAX, &measured,
                                      error))
        return false;
    g_autoptr(GArray) weighted = g_array_new(false, false, sizeof(WeightedUnit));
    for (EACH(const ClassDuration, class, measured.durations->classes)) {
        WeightedUnit weighted_unit = {class->suite, class->name, class->tests, MAX(class->usec, 1),
                                      class->usec};
        g_array_append_val(weighted, weighted_unit);
    }
    weighted_units_sort(weighted);
    return weighted->len > 0
               ? print_plan(weighted, true, MAX(options->config->settings.jobs, 1), options, error)
               : fail(error, EXIT_NO_TESTS, "%s holds no test", options->targets[0]);
}

int command_plan(char **arguments, GError **error)
{
    g_auto(Options) options;
    if (!options_parse(&options, arguments, "plan", error) ||
        !distribution_read(&options, arguments, DISTRIBUTION_SHARD, error))
        return EXIT_USAGE;
    options.shard = (Shard){0};
    const char *first = options.targets[0] != NULL ? options.targets[0] : "";
    if (text_matches("\\.(trx|xml|jsonl?)$", first))
        return plan_reports(&options, error) ? EXIT_PASSED : EXIT_USAGE;
    RunRequest request = options_request(&options);
    return run_plan(&request, print_plan, &options, error) ? EXIT_PASSED : EXIT_SETUP;
}
