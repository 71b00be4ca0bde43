#include "model/trial.h"

#include "base/text.h"

#define ESCAPE "\\u"
#define ESCAPED_ESCAPE "\\u005Cu"

static char *replaced(const char *text, const char *old, const char *new)
{
    GString *out = g_string_new(text);
    g_string_replace(out, old, new, 0);
    return g_string_free(out, false);
}

char *target_spell(const char *name)
{
    g_autofree char *escaped = replaced(name, ESCAPE, ESCAPED_ESCAPE);
    return text_printable(escaped, TEXT_LINE);
}

char *target_unspell(const char *word)
{
    return replaced(word, ESCAPED_ESCAPE, ESCAPE);
}

bool target_takes(const Target *target, const char *name)
{
    g_autofree char *shown = text_printable(name, TEXT_LINE);
    return !target->is_row || g_str_equal(name, target->name) || g_str_equal(shown, target->name);
}

Trial *trial_new(TrialKind kind, const GPtrArray *others)
{
    Trial *trial = g_new(Trial, 1);
    *trial = (Trial){kind, g_ptr_array_new(), .before = g_ptr_array_new(), .own = footprint_new(),
                     .beside = footprint_new()};
    if (others != NULL)
        g_ptr_array_extend(trial->others, (GPtrArray *)others, NULL, NULL);
    return trial;
}

void trial_free(Trial *trial)
{
    g_ptr_array_unref(trial->others);
    g_ptr_array_unref(trial->before);
    g_hash_table_unref(trial->own);
    g_hash_table_unref(trial->beside);
    g_free(trial->message);
    g_free(trial->stack);
    g_free(trial);
}

void target_clear(Target *target)
{
    g_clear_pointer(&target->tests, g_ptr_array_unref);
    g_free(target->name);
}
