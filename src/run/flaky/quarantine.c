#include "run/flaky/quarantine.h"

static const Rule *rule_for(const RunInfo *info, const Delivery *delivery)
{
    const GPtrArray *rules = info->config->quarantines;
    const TestFinished *result = &delivery->event->test_finished;
    bool is_own_failure = delivery->test != NULL && result->outcome == OUTCOME_FAILED &&
                          result->failure != FAILURE_SERVICE;
    for (size_t i = 0; is_own_failure && i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (filter_matches(rule->filter, delivery->test) && !run_is_past_expiry(info, rule))
            return rule;
    }
    return NULL;
}

static void take(Sink *sink, const Delivery *delivery)
{
    const Rule *rule = rule_for(((Quarantine *)sink)->info, delivery);
    if (rule == NULL) {
        sink_pass_on(sink, delivery);
        return;
    }
    Event excused = *delivery->event;
    TestFinished *result = &excused.test_finished;
    g_autofree char *message =
        g_strdup_printf("Failed, but quarantined until %s: %s\n%s", rule->expires, rule->reason,
                        result->message != NULL ? result->message : "");
    result->outcome = OUTCOME_SKIPPED;
    result->quarantined = true;
    result->message = message;
    sink_pass_on(sink, &(Delivery){&excused, delivery->to, delivery->test, delivery->unit});
}

Quarantine quarantine_make(const RunInfo *info)
{
    return (Quarantine){{take}, info};
}
