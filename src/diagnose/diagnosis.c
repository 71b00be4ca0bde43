#include "diagnose/diagnosis.h"

#include "base/collections.h"
#include "base/text.h"
#include "run/result/commands.h"

#include <unistd.h>

static void culprit_clear(void *culprit)
{
    g_free(((Culprit *)culprit)->name);
}

void diagnosis_clear(Diagnosis *diagnosis)
{
    g_array_unref(diagnosis->culprits);
    g_ptr_array_unref(diagnosis->notes);
    g_free(diagnosis->command);
}

static void add_culprit(Diagnosis *diagnosis, const char *kind, const char *name, const char *suite)
{
    for (size_t i = 0; i < diagnosis->culprits->len; i++)
        if (g_str_equal(g_array_index(diagnosis->culprits, Culprit, i).name, name))
            return;
    g_array_append_val(diagnosis->culprits, ((Culprit){kind, g_strdup(name), suite}));
}

/* Adds what the pattern's group finds in the failure's message. A path has to exist out here. */
static void add_mentioned(Diagnosis *diagnosis, const char *kind, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(regex, diagnosis->message != NULL ? diagnosis->message : "", 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (name[0] != '/' || access(name, F_OK) == 0)
            add_culprit(diagnosis, kind, name, NULL);
    }
}

#define ADDRESS "((?:localhost|\\d+(?:\\.\\d+){3}|\\[[\\da-f:.]+\\]):\\d+)"
#define HIDDEN_PATH "((?:/tmp|/dev/shm)/[^\\s'\"]*[^\\s'\".,:;)])"

static void name_culprits(Diagnosis *diagnosis, const Trial *failure)
{
    const Finding *finding = diagnosis->finding;
    const GPtrArray *tests = finding->bisection.found.others;
    if (tests != NULL)
        for (EACH(const Test, test, tests))
            add_culprit(diagnosis, "test", test->name, test->suite->label);
    if (finding->cause == CAUSE_CONFLICT) {
        for (size_t i = 0; i < failure->servers->len; i++)
            add_culprit(diagnosis, "server", failure->servers->pdata[i], NULL);
        if (failure->servers->len == 0)
            add_mentioned(diagnosis, "port", ADDRESS);
    } else if (finding->cause == CAUSE_ISOLATION) {
        add_mentioned(diagnosis, "path", HIDDEN_PATH);
        add_mentioned(diagnosis, "server", ADDRESS);
        if (diagnosis->culprits->len == 0 && failure->had_connect_failure)
            add_culprit(diagnosis, "network", "an address outside the lane", NULL);
    }
}

static bool ran_in_order(const Trial *trial)
{
    size_t seen = 0;
    for (size_t i = 0; i < trial->before->len && seen < trial->others->len; i++)
        seen += trial->before->pdata[i] == trial->others->pdata[seen];
    return seen == trial->others->len;
}

static const char *order_note(const Diagnosis *diagnosis)
{
    const Bisection *bisection = &diagnosis->finding->bisection;
    if (bisection->found.kind == TRIAL_WITH)
        return "It takes one request, where the order is the framework's and cannot be forced.";
    const Trial *trial = trial_log_latest(diagnosis->log, TRIAL_WITH, !bisection->seeks_pass);
    trial =
        trial != NULL ? trial : trial_log_latest(diagnosis->log, TRIAL_WITH, bisection->seeks_pass);
    if (bisection->found.others == NULL && trial != NULL && trial->before->len < trial->others->len)
        return "Its framework ran it before some tests of its class, and that order cannot be "
               "forced. So what they leave in a fixture of the class was not tried.";
    if (bisection->found.others == NULL || bisection->found.kind != TRIAL_AFTER)
        return NULL;
    const GPtrArray *culprits = bisection->found.others;
    for (EACH(const Trial, each, diagnosis->log->trials))
        if (each->others->len == culprits->len && culprits->len > 1 &&
            each->others->pdata[0] == culprits->pdata[0] && !ran_in_order(each))
            return "The culprits ran in their framework's order, not the one listed; it cannot be "
                   "forced.";
    return NULL;
}

/* Numbers differ from one failure to the next. */
static bool are_alike(const char *message, const char *other)
{
    g_autofree char *line = g_strndup(message, strcspn(message, "\n" G_CSET_DIGITS));
    return strstr(other, g_strstrip(line)) != NULL;
}

static void add_note(Diagnosis *diagnosis, bool applies, const char *note)
{
    if (applies)
        g_ptr_array_add(diagnosis->notes, g_strdup(note));
}

static void add_notes(Diagnosis *diagnosis, const Suspects *suspects, bool may_go_outside)
{
    const Finding *finding = diagnosis->finding;
    const Setup *found = &finding->bisection.found;
    Cause cause = finding->cause;
    const char *order = order_note(diagnosis);
    add_note(diagnosis, order != NULL, order);
    add_note(diagnosis,
             cause >= CAUSE_POLLUTED && cause <= CAUSE_CONFLICT && found->others->len == 0,
             "Tests of two other classes had the same effect, so none is named.");
    add_note(diagnosis, cause == CAUSE_BROKEN && !may_go_outside,
             "If it passes without lanes, --allow-outside tries it with no lane and no service.");
    add_note(
        diagnosis, cause == CAUSE_ISOLATION && diagnosis->culprits->len == 0,
        "Its message names nothing. A lane has its own ports and processes, and a copy of /tmp.");
    add_note(diagnosis, finding->is_cut_short && found->others == NULL,
             "Not every suspect was tried; a longer --budget, or a --filter, reaches more.");
    add_note(diagnosis, cause == CAUSE_UNREPRODUCED && diagnosis->log->other.failed > 0,
             "It failed in some experiments, but never repeatably.");
    add_note(diagnosis, cause == CAUSE_UNREPRODUCED && diagnosis->from_run == NULL,
             "If it fails in CI, give that run's results with --from.");
    add_note(diagnosis, g_hash_table_size(suspects->apart) > 0 && cause == CAUSE_UNREPRODUCED,
             "The tests that share a [resource] with it were not run beside it.");
    if (suspects->message != NULL && diagnosis->message != NULL &&
        !are_alike(diagnosis->message, suspects->message))
        g_ptr_array_add(
            diagnosis->notes,
            g_strdup_printf("The recorded failure read otherwise, and may have another cause: %.*s",
                            (int)strcspn(suspects->message, "\n"), suspects->message));
    int64_t deadline = search_deadline_behind(suspects->failure_usec);
    g_autofree char *time = text_duration(deadline);
    g_autofree char *late =
        g_strdup_printf("The recorded failure took just over %s, as if a deadline passed.", time);
    add_note(diagnosis, deadline > 0 && (cause == CAUSE_LOAD || cause == CAUSE_UNREPRODUCED), late);
}

static char *command_for(const Diagnosis *diagnosis, const Plan *plan)
{
    const Setup *found = &diagnosis->finding->bisection.found;
    const Test *test = diagnosis->target->tests->pdata[0];
    Cause cause = diagnosis->finding->cause;
    bool has_company =
        (cause == CAUSE_POLLUTED || cause == CAUSE_CONFLICT) && found->others->len > 0;
    if (!has_company && cause != CAUSE_LOAD)
        return command_line_rerun(plan->info, test,
                                  diagnosis->log->alone.passed > 0 ? " --until-fail" : "");
    g_auto(GStrv) kinds = g_strsplit(TRIAL_CHOICES, "|", -1);
    g_autoptr(GString) flags = g_string_new(NULL);
    for (EACH(const Test, other, found->others)) {
        g_autofree char *name = text_printable(other->name, TEXT_LINE),
                        *word = text_shell_word(name);
        g_autofree char *target = command_line_target(plan->info, other->suite);
        g_string_append_printf(flags, "%s%s --other=%s", other->suite != test->suite ? " " : "",
                               other->suite != test->suite ? target : "", word);
    }
    g_string_append_printf(flags, " --try %s", kinds[found->kind]);
    return command_line_why(plan->info, test->suite, diagnosis->target->name, flags->str);
}

void diagnosis_complete(Diagnosis *diagnosis, const Plan *plan, const Suspects *suspects,
                        bool may_go_outside)
{
    const Bisection *bisection = &diagnosis->finding->bisection;
    const Trial *failure = trial_log_latest(
        diagnosis->log, bisection->seeks_pass ? TRIAL_ALONE : bisection->found.kind, true);
    diagnosis->message = failure != NULL ? failure->message : NULL;
    diagnosis->culprits = array_new(sizeof(Culprit), culprit_clear);
    diagnosis->notes = g_ptr_array_new_with_free_func(g_free);
    if (failure != NULL)
        name_culprits(diagnosis, failure);
    add_notes(diagnosis, suspects, may_go_outside);
    diagnosis->command = command_for(diagnosis, plan);
}
