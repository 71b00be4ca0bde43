/* A host's messages, damaged at random, through the real drivers and the matcher to the verdict. */
#include "../formats/sample_tests.h"
#include "drivers/driver.h"
#include "model/verdict.h"
#include "run/core/checklist.h"
#include "run/core/result_matcher.h"

#include <string.h>

enum {
    MAX_TESTS = 7,
    METHODS = 3,
};

/* A row of one of a few methods, and what the host says of it. */
typedef struct {
    int method;
    bool fails;
    bool is_renamed;
    int copies; /* of its result */
} Row;

typedef struct {
    Protocol protocol;
    Row rows[MAX_TESTS];
    int count;
    int listings, completions; /* how often each row is discovered, and each request completed */
} Scenario;

typedef struct {
    ResultMatcher *matcher;
    Checklist *checklist;
    Tally tally;
} Fixture;

static void deliver(Host *host, int copies, const char *format, ...) G_GNUC_PRINTF(3, 4);
static void deliver(Host *host, int copies, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *body = g_strdelimit(g_strdup_vprintf(format, arguments), "'", '"');
    va_end(arguments);
    for (int i = 0; i < copies; i++) {
        g_autoptr(json_t) message = host->driver->parse(host, body, strlen(body));
        g_assert_nonnull(message);
        host->driver->received(host, message);
    }
}

static char *spell_row(const Scenario *scenario, int index, int argument)
{
    int method = scenario->rows[index].method;
    return scenario->protocol == PROTOCOL_VSTEST
               ? g_strdup_printf(
                     "{'Id':'%d','FullyQualifiedName':'N.C.M%d','DisplayName':'M%d(%d)'}", argument,
                     method, method, argument)
               : g_strdup_printf("'uid':'%d','location.type':'N.C','location.method':'M%d','"
                                 "display-name':'M%d(%d)'",
                                 argument, method, method, argument);
}

#define VSTEST(type, payload) "{'Version':2,'MessageType':'" type "','Payload':" payload "}"
#define MTP_NODE                                                                                   \
    "{'method':'testing/testUpdates/"                                                              \
    "tests','params':{'changes':[{'node':{%s,'execution-state':'%s'}}]}}"

static void begin_request(Host *host, bool discovering)
{
    host->discovering = discovering;
    host->answered = false;
    host->state = HOST_BUSY;
    host->request_id++;
}

static void deliver_discovery(const Scenario *scenario, Host *host)
{
    begin_request(host, true);
    /* VSTest gives the last tests with the completion, and may say more in a second one. */
    int apart = scenario->count - (scenario->protocol == PROTOCOL_VSTEST);
    for (int i = 0; i < apart; i++) {
        g_autofree char *row = spell_row(scenario, i, i);
        if (scenario->protocol == PROTOCOL_VSTEST)
            deliver(host, scenario->listings, VSTEST("TestDiscovery.TestFound", "[%s]"), row);
        else
            deliver(host, scenario->listings, MTP_NODE, row, "discovered");
    }
    g_autofree char *last = spell_row(scenario, scenario->count - 1, scenario->count - 1);
    for (int i = 0; i < scenario->completions; i++) {
        if (scenario->protocol == PROTOCOL_VSTEST)
            deliver(
                host, 1,
                VSTEST("TestDiscovery.Completed", "{'LastDiscoveredTests':[%s],'IsAborted':%s}"),
                last, i == 0 ? "false" : "true");
        else
            deliver(host, 1, "{'id':%d,'result':{}}", host->request_id);
    }
}

static void deliver_results(const Scenario *scenario, Host *host)
{
    begin_request(host, false);
    for (int i = 0; i < scenario->count; i++) {
        const Row *row = &scenario->rows[i];
        g_autofree char *text = spell_row(scenario, i, row->is_renamed ? MAX_TESTS + i : i);
        if (scenario->protocol == PROTOCOL_VSTEST)
            deliver(host, row->copies,
                    VSTEST("TestExecution.StatsChange",
                           "{'NewTestResults':[{'TestCase':%s,'Outcome':%d}]}"),
                    text, row->fails ? 2 : 1);
        else
            deliver(host, row->copies, MTP_NODE, text, row->fails ? "failed" : "passed");
    }
    if (scenario->protocol == PROTOCOL_VSTEST)
        deliver(host, scenario->completions, VSTEST("TestExecution.Completed", "{}"));
    else
        deliver(host, scenario->completions, "{'id':%d,'result':{}}", host->request_id);
    g_assert_true(host->answered);
}

static void on_finished(const HostResult *result, void *data)
{
    Fixture *fixture = data;
    checklist_tick(fixture->checklist,
                   matcher_match(fixture->matcher, result->test, result->display_name));
    tally_add(&fixture->tally, &(TestFinished){.outcome = result->outcome});
}

static void ignore_change(void *data)
{
}

/* No missing test is reported as not run here, so the checklist alone has to notice it. */
static Verdict play(const Scenario *scenario, Tally *out_tally)
{
    static const HostListener listener = {.finished = on_finished};
    Catalog *catalog = catalog_new(sample_suite(FRAMEWORK_OTHER), xml_new("RunSettings"), 1, NULL);
    g_autoptr(GHashTable) hashes = g_hash_table_new(NULL, NULL);
    g_autoptr(Checklist) checklist = checklist_new();
    Fixture fixture = {.checklist = checklist};
    Host host = {scenario->protocol == PROTOCOL_VSTEST ? &vstest_driver : &mtp_driver,
                 &(HostSite){.changed = ignore_change},
                 catalog,
                 .frame_hashes = hashes,
                 .listener = &listener,
                 .data = &fixture};
    deliver_discovery(scenario, &host);
    g_assert_cmpint(catalog->tests->len, ==, scenario->count);

    Unit *unit = &(Unit){.tests = catalog->tests};
    checklist_add(checklist, &(GPtrArray){(void **)&unit, 1});
    GPtrArray *requests = requests_for(catalog, catalog->tests);
    fixture.matcher = matcher_new(catalog->by_id, requests->pdata[0]);
    deliver_results(scenario, &host);
    g_autoptr(GPtrArray) renamed = matcher_renamed(fixture.matcher);
    for (size_t i = 0; i < renamed->len; i++)
        checklist_tick(checklist, renamed->pdata[i]);

    g_autofree char *reason = NULL;
    VerdictInput input = {.results = *out_tally = fixture.tally,
                          .unaccounted = (int64_t)checklist_open_count(checklist)};
    matcher_free(fixture.matcher);
    g_ptr_array_unref(requests);
    catalog_free(catalog);
    return verdict_decide(&input, &reason).verdict;
}

static bool by_chance(int one_in)
{
    return g_test_rand_int_range(0, one_in) == 0;
}

static void test_green_needs_a_pass_for_every_test(void)
{
    int green = 0, red = 0;
    for (int round = 0; round < 3000; round++) {
        Scenario scenario = {g_test_rand_bit() ? PROTOCOL_VSTEST : PROTOCOL_MTP,
                             .count = g_test_rand_int_range(1, MAX_TESTS + 1),
                             .listings = 1 + by_chance(3), .completions = 1 + by_chance(3)};
        Tally wanted = {0}, tally;
        for (Row *row = scenario.rows; row < scenario.rows + scenario.count; row++) {
            *row = (Row){g_test_rand_int_range(0, METHODS), by_chance(12), by_chance(3),
                         by_chance(8) ? 0 : 1 + by_chance(3)};
            *(row->fails ? &wanted.failed : &wanted.passed) += row->copies > 0;
        }
        bool is_green = play(&scenario, &tally) == VERDICT_PASSED;
        g_assert_true(is_green == (wanted.passed == scenario.count));
        g_assert_cmpint(tally.passed, ==, wanted.passed);
        g_assert_cmpint(tally.failed, ==, wanted.failed);
        (*(is_green ? &green : &red))++;
    }
    g_assert_cmpint(MIN(green, red), >, 500);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/messages/dropped-doubled-or-renamed", test_green_needs_a_pass_for_every_test);
    return g_test_run();
}
