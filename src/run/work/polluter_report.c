#include "run/work/polluter_report.h"

#include "base/collections.h"
#include "base/text.h"
#include "run/plan/polluters.h"
#include "run/result/commands.h"

#define MAX_MENTIONED 3

/* A command is its own method. */
static char *method_name(const MethodId *method, const Test *test)
{
    bool is_command = test != NULL && test->suite->protocol == PROTOCOL_COMMAND;
    return is_command ? g_strdup(method->method)
                      : g_strconcat(method->class_name, ".", method->method, NULL);
}

/* The trial that shows it, or NULL where this run lacks one of its tests. */
static char *trial_command(const Plan *plan, const GArray *all, const Pollution *own,
                           const Test *victim)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)test_free);
    for (EACH_AT(const Pollution, pollution, all)) {
        if (!pollutions_go_together(pollution, own))
            continue;
        const Test *test = polluters_find_test(plan, &pollution->polluter);
        if (test == NULL || victim == NULL)
            return NULL;
        Test *all_rows = test_new(test->suite);
        all_rows->name = method_name(&pollution->polluter, test);
        g_ptr_array_add(others, all_rows);
    }
    g_autofree char *name = method_name(&own->victim, victim);
    return command_line_trial(plan->info, victim->suite, name, pollution_trial_kind(own), others);
}

static void mention(const Conflicts *conflicts, const GArray *all, const Pollution *pollution,
                    const Test *polluter)
{
    const Plan *plan = conflicts->dispatcher->plan;
    const Test *victim = polluters_find_test(plan, &pollution->victim);
    g_autofree char *name = method_name(&pollution->polluter, polluter),
                    *victim_name = method_name(&pollution->victim, victim);
    g_autofree char *shown = text_printable(name, TEXT_LINE),
                    *victim_shown = text_printable(victim_name, TEXT_LINE);
    bool shares_suite =
        victim != NULL && victim->suite == polluter->suite && plan_unit_of(plan, victim) != NULL;
    bool is_whole = plan_suite_of(plan, polluter->suite)->units->len == 1 ||
                    sharing_is_whole(conflicts_sharing(conflicts, polluter->suite));
    g_autoptr(GString) text = g_string_new(NULL);
    if (shares_suite && (is_whole || plan_unit_of(plan, victim) == plan_unit_of(plan, polluter)))
        g_string_printf(text, "%s pollutes %s, and cannot be put last, as they run in one request.",
                        shown, victim_shown);
    else
        g_string_printf(
            text,
            "%s pollutes %s, so no other unit runs after it on its host. That hides the fault.",
            shown, victim_shown);
    g_autofree char *command = trial_command(plan, all, pollution, victim);
    if (command != NULL)
        g_string_append_printf(text, "\nlanes forgets it once this passes: %s", command);
    recorder_notice(plan->recorder, NOTICE_ADVICE, "polluter", "%s", text->str);
}

void polluter_report(const Conflicts *conflicts)
{
    const Plan *plan = conflicts->dispatcher->plan;
    g_autoptr(GArray) all = polluters_read(plan);
    size_t count = 0;
    for (EACH_AT(const Pollution, pollution, all)) {
        const Test *polluter = polluters_find_test(plan, &pollution->polluter);
        const Unit *unit = polluter != NULL ? plan_unit_of(plan, polluter) : NULL;
        if (unit != NULL && unit->pollutes && ++count <= MAX_MENTIONED)
            mention(conflicts, all, pollution, polluter);
    }
    if (count > MAX_MENTIONED)
        recorder_notice(plan->recorder, NOTICE_ADVICE, "polluter",
                        "`lanes history` lists %zu more such pair%s.", count - MAX_MENTIONED,
                        text_plural(count - MAX_MENTIONED));
}
