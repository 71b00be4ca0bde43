#include "model/rules.h"

#include "base/collections.h"

static void class_rules_free(void *data)
{
    ClassRules *rules = data;
    g_free(rules->collection);
    g_ptr_array_unref(rules->needs);
    g_ptr_array_unref(rules->keys);
    g_free(rules);
}

SuiteRules *suite_rules_new(void)
{
    return NEW(SuiteRules, .classes = table_by_text(class_rules_free), .own_threads = 1);
}

void suite_rules_free(SuiteRules *rules)
{
    if (rules == NULL)
        return;
    g_hash_table_unref(rules->classes);
    g_free(rules->gates.empty_source);
    g_free(rules->gates.unrun_source);
    g_free(rules->gates.minimum_source);
    g_free(rules->gates.failures_source);
    g_free(rules->gates.time_source);
    g_free(rules);
}

ClassRules *suite_rules_class(SuiteRules *rules, const char *class_name)
{
    ClassRules *found = g_hash_table_lookup(rules->classes, class_name);
    if (found == NULL) {
        found = g_new0(ClassRules, 1);
        found->needs = g_ptr_array_new_with_free_func(g_free);
        found->keys = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(rules->classes, g_strdup(class_name), found);
    }
    return found;
}
