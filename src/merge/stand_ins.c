#include "merge/stand_ins.h"

#include "base/collections.h"

typedef struct {
    bool has_run, is_unaffected; /* in the attempt that counts */
    const ReportFile *stand_in;  /* the latest other attempt that ran it; or NULL */
    int64_t results;             /* of that attempt, which have not taken a place yet */
} Name;

/* One that has an unaffected test. */
typedef struct {
    int64_t rows; /* stand-ins that were named only as they ran, and have not taken a place yet */
} Method;

/* What has become of the tests that another attempt ran in one suite. */
typedef struct {
    bool some_stand_in, some_ran_again;
} Attempt;

struct StandIns {
    const Completeness *completeness;
    GHashTable *names, *methods, *attempts;
    const ReportFile *current;
};

static void *find(GHashTable *table, char *owned_key)
{
    g_autofree char *key = owned_key;
    return g_hash_table_lookup(table, key);
}

/* The value starts as `size` zero bytes. */
static void *ensure(GHashTable *table, char *owned_key, size_t size)
{
    g_autofree char *key = owned_key;
    void *value = g_hash_table_lookup(table, key);
    if (value == NULL)
        g_hash_table_insert(table, g_steal_pointer(&key), value = g_malloc0(size));
    return value;
}

static char *name_key(const TestFinished *result)
{
    return g_strconcat(result->suite, "\n", result->name, NULL);
}

static char *method_key(const TestFinished *result)
{
    return g_strconcat(result->suite, "\n", result->class_name, "\n", result->method, NULL);
}

static char *attempt_key(const ReportFile *report, const TestFinished *result)
{
    return g_strconcat(report->id, "\n", result->suite, NULL);
}

static void note_what_counts(const Event *event, void *data)
{
    StandIns *stand_ins = data;
    const TestFinished *result = &event->test_finished;
    if (event->kind != EVENT_TEST_FINISHED ||
        !completeness_counts(stand_ins->completeness, stand_ins->current, result))
        return;
    Name *name = ensure(stand_ins->names, name_key(result), sizeof *name);
    name->has_run |= result_has_run(result);
    if (result->outcome == OUTCOME_UNAFFECTED) {
        name->is_unaffected = true;
        ensure(stand_ins->methods, method_key(result), sizeof(Method));
    }
}

static void note_other_attempt(const Event *event, void *data)
{
    StandIns *stand_ins = data;
    const ReportFile *report = stand_ins->current;
    const TestFinished *result = &event->test_finished;
    if (event->kind != EVENT_TEST_FINISHED || !result_has_run(result) ||
        completeness_counts(stand_ins->completeness, report, result))
        return;
    Name *name = ensure(stand_ins->names, name_key(result), sizeof *name);
    Method *method = find(stand_ins->methods, method_key(result));
    Attempt *attempt = ensure(stand_ins->attempts, attempt_key(report, result), sizeof *attempt);
    attempt->some_ran_again |= name->has_run;
    if (name->has_run || (!name->is_unaffected && method == NULL))
        return;
    attempt->some_stand_in = true;
    if (!name->is_unaffected && name->stand_in == NULL)
        method->rows++;
    /* The worker that ran it has its output and files. */
    if (name->stand_in == report)
        name->results++;
    else if (name->stand_in == NULL || !result->adopted)
        *name = (Name){false, name->is_unaffected, report, 1};
}

static bool read_parts(StandIns *stand_ins, EventSink sink, GError **error)
{
    for (EACH(const ReportFile, report, stand_ins->completeness->taken))
        if (report->share.plan != NULL &&
            !report_file_read(stand_ins->current = report, sink, stand_ins, error))
            return false;
    return true;
}

StandIns *stand_ins_find(const Completeness *completeness, GError **error)
{
    g_autoptr(StandIns) stand_ins = NEW(StandIns, completeness, table_by_text(g_free),
                                        table_by_text(g_free), table_by_text(g_free));
    bool has_unaffected = false;
    for (EACH(const ReportFile, report, completeness->taken))
        has_unaffected |= report->tally.unaffected > 0;
    if (has_unaffected && g_hash_table_size(completeness->replaced) > 0 &&
        !(read_parts(stand_ins, note_what_counts, error) &&
          read_parts(stand_ins, note_other_attempt, error)))
        return NULL;
    return g_steal_pointer(&stand_ins);
}

void stand_ins_free(StandIns *stand_ins)
{
    g_hash_table_unref(stand_ins->names);
    g_hash_table_unref(stand_ins->methods);
    g_hash_table_unref(stand_ins->attempts);
    g_free(stand_ins);
}

bool stand_ins_counts(const StandIns *stand_ins, const ReportFile *report,
                      const TestFinished *result)
{
    if (completeness_counts(stand_ins->completeness, report, result))
        return true;
    if (!result_has_run(result) || g_hash_table_size(stand_ins->attempts) == 0)
        return false;
    /* A failure outside the tests, as of a teardown, stands if nothing around it has run again. */
    if (result->outcome == OUTCOME_FAILED && result->failure == FAILURE_ERROR) {
        const Attempt *attempt = find(stand_ins->attempts, attempt_key(report, result));
        return attempt != NULL && attempt->some_stand_in && !attempt->some_ran_again;
    }
    const Name *name = find(stand_ins->names, name_key(result));
    return name != NULL && name->stand_in == report;
}

bool stand_ins_displace(StandIns *stand_ins, const TestFinished *result)
{
    if (result->outcome != OUTCOME_UNAFFECTED || g_hash_table_size(stand_ins->attempts) == 0)
        return false;
    Name *name = find(stand_ins->names, name_key(result));
    if (name != NULL && name->stand_in != NULL)
        return name->results-- > 0;
    Method *method = find(stand_ins->methods, method_key(result));
    return method != NULL && method->rows-- > 0;
}
