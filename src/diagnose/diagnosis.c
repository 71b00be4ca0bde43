#include "diagnose/diagnosis.h"

#include "base/collections.h"
#include "base/text.h"
#include "run/result/commands.h"

#include <unistd.h>

static void culprit_clear(void *culprit)
{
    g_free(((Culprit *)culprit)->name);
}

GArray *culprits_new(void)
{
    return array_new(sizeof(Culprit), culprit_clear);
}

void culprits_add_contended(GArray *culprits, const GArray *contended)
{
    for (EACH_AT(const Contended, one, contended)) {
        const Thing *thing = one->thing;
        Culprit culprit = {thing_kind_names[thing->kind], g_strdup(thing->name), NULL,
                           one->is_used_by_both, thing->exemption == EXEMPT_DECLARED};
        g_array_append_val(culprits, culprit);
    }
}

void diagnosis_clear(Diagnosis *diagnosis)
{
    g_array_unref(diagnosis->culprits);
    g_ptr_array_unref(diagnosis->notes);
    g_free(diagnosis->command);
}

static void add_culprit(Diagnosis *diagnosis, const char *kind, const char *name)
{
    for (size_t i = 0; i < diagnosis->culprits->len; i++)
        if (g_str_equal(g_array_index(diagnosis->culprits, Culprit, i).name, name))
            return;
    g_array_append_val(diagnosis->culprits, ((Culprit){kind, g_strdup(name)}));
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
            add_culprit(diagnosis, kind, name);
    }
}

#define ADDRESS "((?:localhost|\\d+(?:\\.\\d+){3}|\\[[\\da-f:.]+\\]):\\d+)"
#define HIDDEN_PATH "((?:/tmp|/dev/shm)/[^\\s'\"]*[^\\s'\".,:;)])"

static void name_culprits(Diagnosis *diagnosis, const Trial *failure)
{
    const Finding *finding = diagnosis->finding;
    for (EACH(const Test, test, finding->bisection.found.others))
        g_array_append_val(diagnosis->culprits,
                           ((Culprit){"test", g_strdup(test->name), test->suite->label}));
    culprits_add_contended(diagnosis->culprits, finding->contended);
    if (finding->cause == CAUSE_CONFLICT && finding->contended->len == 0) {
        add_mentioned(diagnosis, "port", ADDRESS);
    } else if (finding->cause == CAUSE_ISOLATION) {
        add_mentioned(diagnosis, "path", HIDDEN_PATH);
        add_mentioned(diagnosis, "server", ADDRESS);
        if (diagnosis->culprits->len == 0 && failure->had_connect_failure)
            add_culprit(diagnosis, "network", "an address outside the lane");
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
    const Trial *witness = bisection->witness;
    if (witness != NULL && witness->kind == TRIAL_AFTER && witness->others->len > 1 &&
        !ran_in_order(witness))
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
    add_note(diagnosis, finding->is_unfinished && finding->is_cut_short,
             "Not every suspect was tried. A --filter narrows them.");
    add_note(
        diagnosis, finding->is_unfinished && !finding->is_cut_short && cause == CAUSE_UNREPRODUCED,
        "Every suspect was tried, but not all of the runs alone that look for a rare failure.");
    add_note(diagnosis,
             cause == CAUSE_CONFLICT && found->kind == TRIAL_THREADS &&
                 finding->contended->len == 0 && diagnosis->log->is_over,
             "The search ended before it had looked for what both tests use.");
    int blanks = diagnosis->log->blanks;
    g_autofree char *blank = g_strdup_printf(
        "It neither passed nor failed in %d experiment%s, which the counts leave out.", blanks,
        text_plural(blanks));
    add_note(diagnosis, blanks > 0, blank);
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

/* `failure` may be NULL. */
static char *command_for(const Diagnosis *diagnosis, const Plan *plan, const Trial *failure)
{
    const Test *test = diagnosis->target->tests->pdata[0];
    if (failure != NULL && failure->kind != TRIAL_ALONE)
        return command_line_trial(plan->info, test->suite, diagnosis->target->name, failure->kind,
                                  failure->others);
    return command_line_rerun(plan->info, test,
                              diagnosis->log->alone.passed > 0 ? " --until-fail" : "");
}

void diagnosis_complete(Diagnosis *diagnosis, const Plan *plan, const Suspects *suspects,
                        bool may_go_outside)
{
    const Bisection *bisection = &diagnosis->finding->bisection;
    const Trial *failure = bisection->witness != NULL && !bisection->seeks_pass
                               ? bisection->witness
                               : trial_log_latest(diagnosis->log, TRIAL_ALONE, true);
    diagnosis->message = failure != NULL ? failure->message : NULL;
    diagnosis->is_reproduced =
        failure != NULL && (failure->kind != TRIAL_ALONE || diagnosis->log->alone.failed > 0);
    diagnosis->culprits = culprits_new();
    diagnosis->notes = g_ptr_array_new_with_free_func(g_free);
    if (failure != NULL)
        name_culprits(diagnosis, failure);
    add_notes(diagnosis, suspects, may_go_outside);
    diagnosis->command = command_for(diagnosis, plan, failure);
}
