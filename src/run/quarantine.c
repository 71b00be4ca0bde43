#include "run/quarantine.h"

#include "run/needs.h"

/* It holds through its last day, in UTC. ISO dates compare as text. */
static bool has_expired(const Run *run, const Rule *rule)
{
    g_autoptr(GDateTime) now =
        g_date_time_new_from_unix_utc((g_get_real_time() - run_now(run)) / G_USEC_PER_SEC);
    g_autofree char *today = g_date_time_format(now, "%F");
    return strcmp(today, rule->expires) > 0;
}

void quarantine_review(Run *run)
{
    const GPtrArray *rules = run->request->config->quarantines;
    needs_mention_idle(run, "quarantine", rules);
    for (size_t i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (has_expired(run, rule))
            run_notice(run, NOTICE_WARNING, "quarantine-expired",
                       "[quarantine%s%s] expired on %s, so its tests count again: %s",
                       rule->name[0] != '\0' ? " " : "", rule->name, rule->expires, rule->reason);
    }
}

char *quarantine_apply(const Run *run, const Test *test, TestFinished *result)
{
    const GPtrArray *rules = run->request->config->quarantines;
    bool is_own_failure = result->outcome == OUTCOME_FAILED && result->failure != FAILURE_SERVICE;
    for (size_t i = 0; is_own_failure && run->lab == NULL && i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (!filter_matches(rule->filter, test) || has_expired(run, rule))
            continue;
        char *message =
            g_strdup_printf("Failed, but quarantined until %s: %s\n%s", rule->expires, rule->reason,
                            result->message != NULL ? result->message : "");
        result->outcome = OUTCOME_SKIPPED;
        result->quarantined = true;
        result->message = message;
        return message;
    }
    return NULL;
}
