#include "report/trx.h"

#include "base/collections.h"
#include "base/text.h"
#include "report/case_groups.h"
#include "report/xml_writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Visual Studio knows these by value. */
#define UNIT_TEST_TYPE "13cdc9d9-ddb5-4fa4-a97d-d965ccfc6d4b"
#define LIST_OF_UNLISTED "8c84fa94-04c1-424b-9868-57a2d4851a1d"
#define LIST_OF_ALL "19431567-8539-422a-85d7-44ee4e166bda"

typedef struct {
    uint32_t words[4];
} Hash;

typedef struct {
    char text[sizeof UNIT_TEST_TYPE];
} Guid;

struct Trx {
    const Totals *totals;
    Spool *file; /* the head and the results, which are the bulk and so are never copied */
    Spool *definitions;
    Spool *entries;
    const XmlEvents *xml_events;
    char *deployment_root;
    Hash run;
    GHashTable *uses; /* the start of a test's hash -> how many results had it */
    Tally tally;
};

static Hash hash_of(const char *scope, const char *name)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, (const guchar *)scope, strlen(scope) + 1);
    g_checksum_update(checksum, (const guchar *)name, -1);
    Hash hash;
    gsize size = sizeof hash.words;
    g_checksum_get_digest(checksum, (guint8 *)hash.words, &size);
    return hash;
}

static Guid guid_of(Hash hash, uint32_t serial)
{
    Guid guid;
    const uint32_t *words = hash.words;
    snprintf(guid.text, sizeof guid.text, "%08x-%04x-%04x-%04x-%04x%08x", words[0], words[1] >> 16,
             words[1] & 0xFFFF, words[2] >> 16, words[2] & 0xFFFF, serial);
    return guid;
}

/* The same from run to run, yet unique in this one: repeats and collisions are counted. */
static Guid next_test_id(Trx *trx, const TestFinished *result)
{
    Hash hash = hash_of(result->suite, result->name);
    void *key = GUINT_TO_POINTER(hash.words[0]);
    uint32_t uses = GPOINTER_TO_UINT(g_hash_table_lookup(trx->uses, key));
    g_hash_table_insert(trx->uses, key, GUINT_TO_POINTER(uses + 1));
    return guid_of(hash, uses);
}

/* Its length does not change once a result has come, so the last can be written over the first. */
static void append_head(GString *out, const Trx *trx)
{
    const Totals *totals = trx->totals;
    g_autofree char *name = totals_title(totals);
    g_string_append(out, XML_WRITER_DECLARATION "<TestRun");
    xml_writer_attribute(out, "id", guid_of(trx->run, 0).text);
    xml_writer_attribute(out, "name", name);
    g_string_append(out, " xmlns=\"http://microsoft.com/schemas/VisualStudio/TeamTest/2010\">\n");
    g_string_append(out, trx->xml_events->head->str);
    g_string_append(out, "  <Times");
    xml_writer_time(out, "creation", totals->started_at);
    xml_writer_time(out, "queuing", totals->started_at);
    xml_writer_time(out, "start", totals->started_at);
    xml_writer_time(out, "finish", totals->started_at + totals->usec);
    g_string_append(out, " />\n  <TestSettings name=\"default\"");
    xml_writer_attribute(out, "id", guid_of(trx->run, UINT32_MAX).text);
    g_string_append(out, ">\n    <Deployment");
    xml_writer_attribute(out, "runDeploymentRoot", trx->deployment_root);
    g_string_append(out, " />\n  </TestSettings>\n");
}

Trx *trx_new(Spool *file, const Totals *totals, const XmlEvents *xml_events,
             ReportLocation location, GError **error)
{
    return NEW(Trx, totals, file, spool_new(location, "results.trx", SPOOL_SCRATCH, error),
               spool_new(location, "results.trx", SPOOL_SCRATCH, error), xml_events,
               g_strconcat("attachments", location.suffix, NULL),
               .uses = g_hash_table_new(NULL, NULL));
}

void trx_free(Trx *trx)
{
    spool_free(trx->definitions);
    spool_free(trx->entries);
    g_hash_table_unref(trx->uses);
    g_free(trx->deployment_root);
    g_free(trx);
}

/* Some readers refuse days, and .NET reads no hour past 23. The two times keep the true length. */
static void append_duration(GString *out, int64_t usec)
{
    usec = CLAMP(usec, 0, G_TIME_SPAN_DAY - 1);
    int seconds = usec / G_USEC_PER_SEC;
    g_string_append_printf(out, " duration=\"%02d:%02d:%02d.%06d0\"", seconds / 3600,
                           seconds / 60 % 60, seconds % 60, (int)(usec % G_USEC_PER_SEC));
}

static void append_output(GString *out, const TestFinished *result)
{
    bool red = result_is_red(result);
    bool has_error = red || !text_is_empty(result->message);
    if (!has_error && text_is_empty(result->output) && text_is_empty(result->error_output))
        return;
    g_string_append(out, "      <Output>\n");
    xml_writer_element(out, 8, "StdOut", result->output);
    xml_writer_element(out, 8, "StdErr", result->error_output);
    if (has_error) {
        /* Some readers show an error only when it has both parts. */
        g_autofree char *message = red ? result_problem(result) : g_strdup(result->message);
        bool lacks_stack = red && text_is_empty(result->stack);
        g_string_append(out, "        <ErrorInfo>\n");
        xml_writer_element(out, 10, "Message", message);
        xml_writer_element(out, 10, "StackTrace", lacks_stack ? "(no stack trace)" : result->stack);
        g_string_append(out, "        </ErrorInfo>\n");
    }
    g_string_append(out, "      </Output>\n");
}

/* The parts of "attachments/In/<dir>/<file>". All files of a result have the same <dir>. */
enum {
    PATH_FOLDER = 2,
    PATH_FILE,
    PATH_PARTS,
};

static char *attachment_part(const char *path, int part)
{
    g_auto(GStrv) parts = g_strsplit(path != NULL ? path : "", "/", PATH_PARTS);
    return g_strv_length(parts) == PATH_PARTS ? g_strdup(parts[part]) : NULL;
}

static void append_files(GString *out, const TestFinished *result, const char *folder)
{
    g_string_append(out, "      <ResultFiles>\n");
    for (const char *const *path = result->attachments; path != NULL && *path != NULL; path++) {
        g_autofree char *own = attachment_part(*path, PATH_FOLDER);
        g_autofree char *file = attachment_part(*path, PATH_FILE);
        if (g_strcmp0(own, folder) != 0)
            continue;
        g_string_append(out, "        <ResultFile");
        xml_writer_attribute(out, "path", file);
        g_string_append(out, " />\n");
    }
    g_string_append(out, "      </ResultFiles>\n");
}

typedef struct {
    Guid test;
    Guid execution;
    const char *name;
    const char *folder; /* of its attachments, or NULL */
} Identity;

static void append_result(GString *out, const Trx *trx, const Event *event, const Identity *id)
{
    /* Readers show NotExecuted as green, and some take Timeout and Error for NotExecuted. */
    static const char *const outcomes[] = {[OUTCOME_PASSED] = "Passed",
                                           [OUTCOME_FAILED] = "Failed",
                                           [OUTCOME_SKIPPED] = "NotExecuted",
                                           [OUTCOME_NOT_RUN] = "Failed",
                                           [OUTCOME_UNAFFECTED] = "NotExecuted"};
    const TestFinished *result = &event->test_finished;
    int64_t ended_at = trx->totals->started_at + event->usec;
    g_string_append(out, "    <UnitTestResult");
    xml_writer_attribute(out, "executionId", id->execution.text);
    xml_writer_attribute(out, "testId", id->test.text);
    xml_writer_test_name(out, "testName", id->name);
    xml_writer_attribute(out, "computerName",
                         result->machine != NULL ? result->machine : trx->totals->machine);
    append_duration(out, result->duration_usec);
    xml_writer_time(out, "startTime", ended_at - result->duration_usec);
    xml_writer_time(out, "endTime", ended_at);
    g_string_append(out, " testType=\"" UNIT_TEST_TYPE "\"");
    xml_writer_attribute(out, "outcome", outcomes[result->outcome]);
    g_string_append(out, " testListId=\"" LIST_OF_UNLISTED "\"");
    xml_writer_attribute(out, "relativeResultsDirectory",
                         id->folder != NULL ? id->folder : id->execution.text);
    g_string_append(out, ">\n");
    xml_events_append_result(out, event);
    append_output(out, result);
    if (id->folder != NULL)
        append_files(out, result, id->folder);
    g_string_append(out, "    </UnitTestResult>\n");
}

static void append_categories(GString *out, const char *const *categories)
{
    if (categories == NULL || categories[0] == NULL)
        return;
    g_string_append(out, "      <TestCategory>\n");
    for (; *categories != NULL; categories++) {
        g_string_append(out, "        <TestCategoryItem");
        xml_writer_attribute(out, "TestCategory", *categories);
        g_string_append(out, " />\n");
    }
    g_string_append(out, "      </TestCategory>\n");
}

static const char *either(const char *text, const char *fallback)
{
    return text_is_empty(text) ? fallback : text;
}

/* The class, with the arguments that tell its fixtures apart. */
static char *fixture_of(const TestFinished *result)
{
    g_autofree char *head = g_strconcat(result->class_name, "(", NULL);
    g_autofree char *tail = g_strconcat(").", result->display_name, NULL);
    if (head == NULL || !g_str_has_prefix(result->name, head) ||
        !g_str_has_suffix(result->name, tail))
        return g_strdup(result->class_name);
    return g_strndup(result->name, strlen(result->name) - strlen(tail) + 1);
}

static void append_definition(GString *out, const Trx *trx, const TestFinished *result,
                              const Identity *id)
{
    const SuiteTotals *suite = totals_suite(trx->totals, result->suite);
    const char *storage = either(suite == NULL ? NULL : suite->path, result->suite);
    g_string_append(out, "    <UnitTest");
    xml_writer_test_name(out, "name", id->name);
    xml_writer_attribute(out, "storage", storage);
    xml_writer_attribute(out, "id", id->test.text);
    g_string_append(out, ">\n");
    append_categories(out, result->categories);
    g_string_append(out, "      <Execution");
    xml_writer_attribute(out, "id", id->execution.text);
    g_string_append(out, " />\n      <TestMethod");
    xml_writer_attribute(out, "codeBase", storage);
    g_string_append(out, " adapterTypeName=\"executor://lanes/\"");
    g_autofree char *fixture = fixture_of(result);
    xml_writer_attribute(out, "className", either(fixture, result->suite));
    xml_writer_attribute(out, "name", either(result->method, id->name));
    g_string_append(out, " />\n    </UnitTest>\n");
}

static void append_entry(GString *out, const Identity *id)
{
    g_string_append(out, "    <TestEntry");
    xml_writer_attribute(out, "testId", id->test.text);
    xml_writer_attribute(out, "executionId", id->execution.text);
    g_string_append(out, " testListId=\"" LIST_OF_UNLISTED "\" />\n");
}

static void start_file(Trx *trx)
{
    trx->run = hash_of("run", trx->totals->id);
    append_head(spool_text(trx->file), trx);
}

void trx_add(Trx *trx, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    if (tally_total(&trx->tally) == 0) {
        start_file(trx);
        g_string_append(spool_text(trx->file), "  <Results>\n");
    }
    tally_add(&trx->tally, result);

    g_autofree char *folder =
        attachment_part(result->attachments != NULL ? result->attachments[0] : NULL, PATH_FOLDER);
    Identity id = {
        .test = next_test_id(trx, result),
        .execution = guid_of(trx->run, tally_total(&trx->tally)),
        .name = either(result->display_name, either(result->name, "(no name)")),
        .folder = folder,
    };
    /* Azure DevOps looks for attachments in the folder that is named after the execution. */
    if (folder != NULL && g_uuid_string_is_valid(folder))
        g_strlcpy(id.execution.text, folder, sizeof id.execution.text);

    append_result(spool_text(trx->file), trx, event, &id);
    append_definition(spool_text(trx->definitions), trx, result, &id);
    append_entry(spool_text(trx->entries), &id);
}

static void append_run_info(GString *out, const Totals *totals, const char *outcome,
                            const char *text)
{
    g_string_append(out, "      <RunInfo");
    xml_writer_attribute(out, "computerName", totals->machine);
    xml_writer_attribute(out, "outcome", outcome);
    xml_writer_time(out, "timestamp", totals->started_at + totals->usec);
    g_string_append(out, ">\n");
    xml_writer_element(out, 8, "Text", text);
    g_string_append(out, "      </RunInfo>\n");
}

static void append_run_infos(GString *out, const Totals *totals)
{
    g_autoptr(GString) infos = g_string_new(NULL);
    bool counts_say_it = totals->verdict == VERDICT_FAILED && totals->tally.failed > 0 &&
                         text_is_empty(totals->reason);
    if (totals->verdict != VERDICT_PASSED && !counts_say_it) {
        g_autofree char *verdict = totals_verdict(totals);
        append_run_info(infos, totals, "Error", verdict);
    }
    for (EACH(const NoticeSummary, notice, totals->notices))
        if (notice->level == NOTICE_WARNING)
            append_run_info(infos, totals, "Warning", notice->text);
    if (infos->len > 0)
        g_string_append_printf(out, "    <RunInfos>\n%s    </RunInfos>\n", infos->str);
}

static void append_tail(GString *out, const Trx *trx)
{
    const Tally *tally = &trx->tally;
    g_string_append_printf(
        out,
        "  <TestLists>\n"
        "    <TestList name=\"Results Not in a List\" id=\"" LIST_OF_UNLISTED "\" />\n"
        "    <TestList name=\"All Loaded Results\" id=\"" LIST_OF_ALL "\" />\n"
        "  </TestLists>\n"
        "  <ResultSummary outcome=\"%s\">\n"
        "    <Counters total=\"%" PRId64 "\" executed=\"%" PRId64 "\" passed=\"%" PRId64
        "\" failed=\"%" PRId64 "\" error=\"0\" timeout=\"0\" aborted=\"0\" inconclusive=\"0\""
        " passedButRunAborted=\"0\" notRunnable=\"0\" notExecuted=\"%" PRId64 "\""
        " disconnected=\"0\" warning=\"0\" completed=\"0\" inProgress=\"0\" pending=\"0\" />\n",
        trx->totals->verdict == VERDICT_PASSED ? "Completed" : "Failed", tally_total(tally),
        tally_total(tally) - tally_shown_skipped(tally), tally->passed,
        tally->failed + tally->not_run, tally_shown_skipped(tally));
    append_run_infos(out, trx->totals);
    g_string_append_printf(out, "  </ResultSummary>\n%s</TestRun>\n", trx->xml_events->tail->str);
}

void trx_finish(Trx *trx)
{
    Spool *file = trx->file;
    if (tally_total(&trx->tally) == 0) {
        start_file(trx);
    } else {
        g_autoptr(GString) head = g_string_new(NULL);
        append_head(head, trx);
        spool_overwrite_start(file, head);
        g_string_append(spool_text(file), "  </Results>\n  <TestDefinitions>\n");
        spool_copy(file, trx->definitions, 0, spool_size(trx->definitions));
        g_string_append(spool_text(file), "  </TestDefinitions>\n  <TestEntries>\n");
        spool_copy(file, trx->entries, 0, spool_size(trx->entries));
        g_string_append(spool_text(file), "  </TestEntries>\n");
    }
    append_tail(spool_text(file), trx);
}
