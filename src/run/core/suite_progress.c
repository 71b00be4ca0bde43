#include "run/core/suite_progress.h"

#include "base/collections.h"
#include "base/text.h"

SuiteProgress *progress_new(void)
{
    return NEW(SuiteProgress, .failed = g_hash_table_new(NULL, NULL),
               .reported_dependencies = g_hash_table_new(NULL, NULL),
               .dependency_failures = g_hash_table_new_full(NULL, NULL, NULL, g_free),
               .lost_hosts = table_by_text(NULL));
}

void progress_free(SuiteProgress *progress)
{
    g_hash_table_unref(progress->failed);
    g_hash_table_unref(progress->reported_dependencies);
    g_hash_table_unref(progress->dependency_failures);
    g_hash_table_unref(progress->lost_hosts);
    g_free(progress->stop_reason);
    g_free(progress);
}

void progress_stop(SuiteProgress *progress, const char *reason)
{
    if (progress->stop_reason == NULL)
        progress->stop_reason = g_strdup(reason);
}

void progress_count_failure(SuiteProgress *progress, const SuiteGates *gates)
{
    if (gates->failures_source == NULL || ++progress->failures < gates->max_failures)
        return;
    g_autofree char *reason =
        g_strdup_printf("its suite stopped after %d failure%s (%s)", gates->max_failures,
                        text_plural(gates->max_failures), gates->failures_source);
    progress_stop(progress, reason);
}

bool progress_add_time(SuiteProgress *progress, const SuiteGates *gates, int64_t usec)
{
    progress->busy_usec += usec;
    if (gates->time_source == NULL || progress->stop_reason != NULL ||
        progress->busy_usec <= gates->time_limit_usec)
        return false;
    g_autofree char *limit = text_duration(gates->time_limit_usec);
    progress->stop_reason =
        g_strdup_printf("its suite reached its limit of %s (%s)", limit, gates->time_source);
    return true;
}

void progress_note_result(SuiteProgress *progress, const Test *test)
{
    progress->has_results = true;
    if (g_hash_table_size(progress->lost_hosts) == 0)
        return;
    g_autofree char *method = test_method_key(test);
    g_hash_table_remove(progress->lost_hosts, test->class_name);
    g_hash_table_remove(progress->lost_hosts, method);
}

int progress_lost_hosts(const SuiteProgress *progress, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(progress->lost_hosts, name));
}

void progress_add_lost_hosts(SuiteProgress *progress, const char *name, int count)
{
    g_hash_table_insert(progress->lost_hosts, g_strdup(name),
                        GINT_TO_POINTER(progress_lost_hosts(progress, name) + count));
    progress->all_lost_hosts += count;
}

void progress_note_failed(SuiteProgress *progress, const Test *test)
{
    g_hash_table_add(progress->failed, (Test *)test);
}

bool progress_note_dependency(SuiteProgress *progress, const Test *test, bool is_selected,
                              Outcome outcome, const char *message)
{
    if (!is_selected && outcome != OUTCOME_SKIPPED &&
        g_hash_table_add(progress->reported_dependencies, (Test *)test))
        return true;
    if (outcome == OUTCOME_FAILED)
        g_hash_table_insert(
            progress->dependency_failures, (Test *)test,
            g_strdup_printf("%s also ran for a test that depends on it, and failed there:\n%s",
                            test->name, message != NULL ? message : ""));
    return false;
}

char **progress_take_dependency_failures(SuiteProgress *progress)
{
    g_autoptr(GStrvBuilder) messages = g_strv_builder_new();
    TABLE_FOREACH(progress->dependency_failures, test, message)
        if (!g_hash_table_contains(progress->failed, test))
            g_strv_builder_add(messages, message);
    g_hash_table_remove_all(progress->dependency_failures);
    return g_strv_builder_end(messages);
}
