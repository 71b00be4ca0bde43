#include "model/trial.h"

Trial *trial_new(TrialKind kind, const GPtrArray *others)
{
    Trial *trial = g_new(Trial, 1);
    *trial = (Trial){kind, g_ptr_array_new(), .before = g_ptr_array_new(),
                     .servers = g_ptr_array_new_with_free_func(g_free)};
    if (others != NULL)
        g_ptr_array_extend(trial->others, (GPtrArray *)others, NULL, NULL);
    return trial;
}

void trial_free(Trial *trial)
{
    g_ptr_array_unref(trial->others);
    g_ptr_array_unref(trial->before);
    g_ptr_array_unref(trial->servers);
    g_free(trial->message);
    g_free(trial->stack);
    g_free(trial);
}

void target_clear(Target *target)
{
    g_clear_pointer(&target->tests, g_ptr_array_unref);
    g_free(target->name);
}
