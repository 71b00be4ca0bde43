#include "formats/event_json.h"

#include "base/json.h"

#include <string.h>

static const char *random_text(GStringChunk *texts)
{
    static const char *const pieces[] = {
        "a",    "Foo.Bar", " ",       "\"", "\\",     "\n",         "\r",         "\t",
        "\x1b", "\x7f",    "\\uD800", "é",  "\u2028", "\U0001F600", "\U0010F7FD", "\U0010F7FE"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (int left = g_test_rand_int_range(0, 6); left > 0; left--)
        g_string_append(text, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
    return g_string_chunk_insert(texts, text->str);
}

static const char *random_optional(GStringChunk *texts)
{
    return g_test_rand_bit() ? random_text(texts) : NULL;
}

static int64_t random_integer(void)
{
    return (int64_t)g_test_rand_int() * g_test_rand_int();
}

static Event random_event(GStringChunk *texts, const char **list, ClassTime *classes)
{
#define T random_text(texts)
#define O random_optional(texts)
#define N random_integer()
    list[0] = O;
    list[1] = O;
    classes[0] = (ClassTime){T, N, N, N, N, N};
    classes[1] = (ClassTime){T, N, N, N, N, N};
    const Event events[] = {
        {EVENT_RUN_STARTED, N, N, .run_started = {T, N, T, T, N, N, O, O, O, O, g_test_rand_bit()}},
        {EVENT_SUITE_FOUND, N, N, .suite_found = {T, T, O, O, T, T, T}},
        {EVENT_TESTS_SELECTED, N, N,
         .tests_selected = {N, N, N, N, g_test_rand_bit(), N, g_test_rand_bit(), N, N}},
        {EVENT_USAGE_SAMPLED, N, N, .usage_sampled = {N, N}},
        {EVENT_COVERAGE_WRITTEN, N, N, .coverage_written = {N, N, N, N, g_test_rand_bit(), T}},
        {EVENT_BATCH_STARTED, N, N, .batch_started = {T, list, N, N, g_test_rand_bit()}},
        {EVENT_TEST_STARTED, N, N, .test_started = {T, T}},
        {EVENT_TEST_FINISHED, N, N,
         .test_finished = {T,
                           T,
                           T,
                           T,
                           T,
                           T,
                           g_test_rand_int_range(0, 4),
                           g_test_rand_int_range(0, 4),
                           N,
                           O,
                           O,
                           O,
                           O,
                           O,
                           list,
                           list + 1,
                           O,
                           g_test_rand_bit(),
                           O,
                           N,
                           g_test_rand_bit()}},
        {EVENT_BATCH_FINISHED, N, N,
         .batch_finished = {T, N, N, classes, g_test_rand_int_range(0, 3), N}},
        {EVENT_SPAN, N, N,
         .span = {g_test_rand_int_range(0, SPAN_KINDS), T, T, T, N, N, N, g_test_rand_bit(), N, N}},
        {EVENT_SERVER_USED, N, N, .server_used = {T, T, g_test_rand_bit()}},
        {EVENT_NOTICE, N, N, .notice = {g_test_rand_int_range(0, 3), T, T}},
        {EVENT_ROUND_STARTED, N, N, .round_started = {N, N, N, N}},
        {EVENT_SHARE_PLANNED, N, N, .share_planned = {T, T, T, N, N, N, O}},
        {EVENT_QUEUE_DRAINED, N, N, .queue_drained = {list, N}},
        {EVENT_SOURCE_MERGED, N, N, .source_merged = {T, T, T, N, N}},
        {EVENT_RUN_FINISHED, N, N,
         .run_finished = {g_test_rand_int_range(0, 6), N, O, N, g_test_rand_bit(), N, N}},
    };
    return events[g_test_rand_int_range(0, G_N_ELEMENTS(events))];
}

#define SAME_TEXT(member) g_assert_cmpstr(a->member, ==, b->member)
#define SAME_NUMBER(member) g_assert_cmpint(a->member, ==, b->member)
#define SAME_LIST(member) g_assert_true(g_strv_equal(a->member, b->member))

static void assert_same_result(const TestFinished *a, const TestFinished *b)
{
    SAME_TEXT(suite);
    SAME_TEXT(unit);
    SAME_TEXT(name);
    SAME_TEXT(display_name);
    SAME_TEXT(class_name);
    SAME_TEXT(method);
    SAME_NUMBER(outcome);
    SAME_NUMBER(failure);
    SAME_NUMBER(duration_usec);
    SAME_TEXT(message);
    SAME_TEXT(stack);
    SAME_TEXT(output);
    SAME_TEXT(error_output);
    SAME_TEXT(rerun);
    SAME_LIST(categories);
    SAME_LIST(attachments);
}

static void assert_same_batch(const BatchFinished *a, const BatchFinished *b)
{
    SAME_TEXT(suite);
    SAME_NUMBER(host_start_usec);
    SAME_NUMBER(request_usec);
    SAME_NUMBER(left_usec);
    SAME_NUMBER(class_count);
    for (size_t i = 0; i < a->class_count; i++) {
        SAME_TEXT(classes[i].class_name);
        SAME_NUMBER(classes[i].usec);
        SAME_NUMBER(classes[i].tests);
        SAME_NUMBER(classes[i].cpu_usec);
        SAME_NUMBER(classes[i].peak_bytes);
        SAME_NUMBER(classes[i].grown_bytes);
    }
}

static void assert_same_span(const Span *a, const Span *b)
{
    SAME_TEXT(suite);
    SAME_TEXT(owner);
    SAME_TEXT(name);
    SAME_NUMBER(kind);
    SAME_NUMBER(began_usec);
    SAME_NUMBER(duration_usec);
    SAME_NUMBER(previous_usec);
    SAME_NUMBER(unfinished);
    SAME_NUMBER(queue_usec);
    SAME_NUMBER(service_usec);
}

/* Compares members, not lines, so that one missing from the table is caught. */
static void assert_same(const Event *a, void *expected)
{
    const Event *b = expected;
    SAME_NUMBER(kind);
    SAME_NUMBER(usec);
    SAME_NUMBER(lane);
    switch (a->kind) {
    case EVENT_RUN_STARTED:
        SAME_TEXT(run_started.id);
        SAME_NUMBER(run_started.started_at);
        SAME_TEXT(run_started.machine);
        SAME_TEXT(run_started.results_folder);
        break;
    case EVENT_SUITE_FOUND:
        SAME_TEXT(suite_found.label);
        SAME_TEXT(suite_found.name);
        SAME_TEXT(suite_found.path);
        SAME_TEXT(suite_found.target_framework);
        SAME_TEXT(suite_found.framework);
        SAME_TEXT(suite_found.protocol);
        SAME_TEXT(suite_found.history_key);
        break;
    case EVENT_TESTS_SELECTED:
        SAME_NUMBER(tests_selected.discovered);
        SAME_NUMBER(tests_selected.selected);
        SAME_NUMBER(tests_selected.units);
        SAME_NUMBER(tests_selected.lanes);
        SAME_NUMBER(tests_selected.isolated);
        SAME_NUMBER(tests_selected.ports_mapped);
        SAME_NUMBER(tests_selected.expected_usec);
        SAME_NUMBER(tests_selected.is_auto);
        SAME_NUMBER(tests_selected.threads);
        SAME_NUMBER(tests_selected.memory_bytes);
        break;
    case EVENT_COVERAGE_WRITTEN:
        SAME_NUMBER(coverage_written.lines);
        SAME_NUMBER(coverage_written.covered_lines);
        SAME_NUMBER(coverage_written.branches);
        SAME_NUMBER(coverage_written.covered_branches);
        SAME_NUMBER(coverage_written.at_least);
        SAME_TEXT(coverage_written.file);
        break;
    case EVENT_USAGE_SAMPLED:
        SAME_NUMBER(usage_sampled.cpu_percent);
        SAME_NUMBER(usage_sampled.resident_bytes);
        break;
    case EVENT_BATCH_STARTED:
        SAME_TEXT(batch_started.suite);
        SAME_LIST(batch_started.units);
        SAME_NUMBER(batch_started.tests);
        SAME_NUMBER(batch_started.threads);
        SAME_NUMBER(batch_started.is_express);
        break;
    case EVENT_TEST_STARTED:
        SAME_TEXT(test_started.suite);
        SAME_TEXT(test_started.name);
        break;
    case EVENT_ROUND_STARTED:
        g_assert_cmpmem(&a->round_started, sizeof a->round_started, &b->round_started,
                        sizeof b->round_started);
        break;
    case EVENT_FAILURE_HELD:
    case EVENT_TEST_FINISHED:
        assert_same_result(&a->test_finished, &b->test_finished);
        break;
    case EVENT_BATCH_FINISHED:
        assert_same_batch(&a->batch_finished, &b->batch_finished);
        break;
    case EVENT_SPAN:
        assert_same_span(&a->span, &b->span);
        break;
    case EVENT_SERVER_USED:
        SAME_TEXT(server_used.suite);
        SAME_TEXT(server_used.server);
        SAME_NUMBER(server_used.shared);
        break;
    case EVENT_SHARING_FOUND:
        SAME_TEXT(sharing_found.suite);
        SAME_NUMBER(sharing_found.kind);
        SAME_TEXT(sharing_found.name);
        SAME_LIST(sharing_found.units);
        SAME_NUMBER(sharing_found.is_whole);
        break;
    case EVENT_NOTICE:
        SAME_NUMBER(notice.level);
        SAME_TEXT(notice.code);
        SAME_TEXT(notice.text);
        break;
    case EVENT_SHARE_PLANNED:
        SAME_TEXT(share_planned.selection);
        SAME_TEXT(share_planned.binaries);
        SAME_TEXT(share_planned.plan);
        SAME_TEXT(share_planned.inputs);
        SAME_NUMBER(share_planned.units);
        SAME_NUMBER(share_planned.tests);
        SAME_NUMBER(share_planned.minimum_expected_tests);
        break;
    case EVENT_QUEUE_DRAINED:
        SAME_LIST(queue_drained.workers);
        SAME_NUMBER(queue_drained.pieces);
        break;
    case EVENT_SOURCE_MERGED:
        SAME_TEXT(source_merged.id);
        SAME_TEXT(source_merged.name);
        SAME_TEXT(source_merged.machine);
        SAME_NUMBER(source_merged.first_lane);
        SAME_NUMBER(source_merged.lanes);
        break;
    case EVENT_RUN_FINISHED:
        SAME_NUMBER(run_finished.verdict);
        SAME_NUMBER(run_finished.exit_code);
        SAME_TEXT(run_finished.reason);
        SAME_NUMBER(run_finished.outside_cpu_percent);
        SAME_NUMBER(run_finished.crowded);
        break;
    }
}

static void write_again(const Event *event, void *out)
{
    event_json_append(out, event);
}

static void test_round_trip(void)
{
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
        const char *list[3] = {NULL};
        ClassTime classes[2];
        Event event = random_event(texts, list, classes);
        g_autoptr(GString) line = g_string_new(NULL);
        event_json_append(line, &event);

        g_assert_true(strpbrk(line->str, "\r\n") == line->str + line->len - 1);
        g_assert_null(strstr(line->str, "\u2028"));
        g_autoptr(json_t) strict = json_loads(line->str, JSON_REJECT_DUPLICATES, NULL);
        g_assert_nonnull(strict);
        g_assert_true(event_json_parse(line->str, line->len, assert_same, &event, NULL));

        g_autoptr(GString) again = g_string_new(NULL);
        g_assert_true(event_json_parse(line->str, line->len, write_again, again, NULL));
        g_assert_cmpstr(again->str, ==, line->str);
        size_t torn = g_test_rand_int_range(0, line->len - 1);
        g_assert_false(event_json_parse(line->str, torn, assert_same, &event, NULL));
    }
}

static void test_any_bytes_give_strict_json(void)
{
    for (int round = 0; round < 2000; round++) {
        char bytes[8] = {0};
        for (size_t i = 0; i < sizeof bytes - 1; i++)
            bytes[i] = g_test_rand_int_range(g_test_rand_bit() ? 1 : 0x80, 256);
        g_autoptr(GString) line = g_string_new(NULL);
        event_json_append(line, &(Event){EVENT_NOTICE, .notice.text = bytes});
        g_autoptr(json_t) strict = json_loads(line->str, 0, NULL);
        g_autofree char *valid = g_utf8_make_valid(bytes, -1);
        g_assert_cmpstr(json_get_string(strict, "text"), ==, valid);
    }
}

/* The line as it is written again, or the error's message. */
static void assert_read_as(const char *line, const char *expected)
{
    g_autoptr(GString) again = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    bool ok = event_json_parse(line, strlen(line), write_again, again, &error);
    g_assert_cmpstr(ok ? again->str : error->message, ==, expected);
}

/* A key is made from the name of a member of model/event.h, so renaming one changes the format. */
static void test_keys(void)
{
    static const char *const keys[] = {
        [EVENT_RUN_STARTED] =
            "'run_started','usec':1,'lane':1,'version':1,'id':'t','started_at':1,'machine':'t',"
            "'results_folder':'t','shard':1,'shards':1,'queue':'t','ci_run':'t','ci_job':'t',"
            "'ci_attempt':'t','merges':true,'replays':true,'options':'t','folder':'t'",
        [EVENT_SUITE_FOUND] =
            "'suite_found','usec':1,'lane':1,'label':'t','name':'t','path':'t',"
            "'target_framework':'t','framework':'t','protocol':'t','history_key':'t','project':'t',"
            "'binaries':'t','minimum_tests':1",
        [EVENT_TESTS_SELECTED] =
            "'tests_selected','usec':1,'lane':1,'discovered':1,'selected':1,'units':1,'lanes':1,"
            "'isolated':true,'expected_usec':1,'is_auto':true,'threads':1,'memory_bytes':1",
        [EVENT_BATCH_STARTED] =
            "'batch_started','usec':1,'lane':1,'suite':'t','units':['t'],'tests':1,'threads':1,"
            "'is_express':true",
        [EVENT_TEST_STARTED] = "'test_started','usec':1,'lane':1,'suite':'t','name':'t'",
        [EVENT_TEST_FINISHED] =
            "'test_finished','usec':1,'lane':1,'suite':'t','unit':'t','name':'t','display_name':'t'"
            ","
            "'class_name':'t','method':'t','outcome':'failed','failure':'crash','duration_usec':1,"
            "'message':'t','stack':'t','output':'t','error_output':'t','rerun':'t',"
            "'categories':['t'],'attachments':['t'],'machine':'t','flaky':true,'piece':'t',"
            "'piece_size':1,'adopted':true,'host':1,'request':1,'fails_alone':true,"
            "'quarantined':true,'was_held':true,'why':'t'",
        [EVENT_BATCH_FINISHED] =
            "'batch_finished','usec':1,'lane':1,'suite':'t','host_start_usec':1,'request_usec':1,"
            "'classes':[{'class_name':'t','usec':1,'tests':1,'cpu_usec':1,'peak_bytes':1,"
            "'grown_bytes':1}],'left_usec':1",
        [EVENT_SPAN] =
            "'span','usec':1,'lane':1,'kind':'step','suite':'t','owner':'t','name':'t',"
            "'began_usec':1,'duration_usec':1,'previous_usec':1,'unfinished':true,'queue_usec':1,"
            "'service_usec':1",
        [EVENT_SERVER_USED] =
            "'server_used','usec':1,'lane':1,'suite':'t','server':'t','shared':true",
        [EVENT_SHARING_FOUND] =
            "'sharing_found','usec':1,'lane':1,'suite':'t','kind':'path','name':'t','units':['t'],"
            "'is_whole':true",
        [EVENT_NOTICE] = "'notice','usec':1,'lane':1,'level':'warning','code':'t','text':'t'",
        [EVENT_SHARE_PLANNED] =
            "'share_planned','usec':1,'lane':1,'selection':'t','binaries':'t','inputs':'t',"
            "'plan':'t','units':1,'tests':1,'minimum_expected_tests':1",
        [EVENT_QUEUE_DRAINED] = "'queue_drained','usec':1,'lane':1,'workers':['t'],'pieces':1",
        [EVENT_SOURCE_MERGED] =
            "'source_merged','usec':1,'lane':1,'id':'t','name':'t','machine':'t','first_lane':1,"
            "'lanes':1",
        [EVENT_ROUND_STARTED] =
            "'round_started','usec':1,'lane':1,'round':1,'rounds':1,'seed':1,'lanes':1",
        [EVENT_USAGE_SAMPLED] =
            "'usage_sampled','usec':1,'lane':1,'cpu_percent':1,'resident_bytes':1",
        [EVENT_COVERAGE_WRITTEN] =
            "'coverage_written','usec':1,'lane':1,'lines':1,'covered_lines':1,'branches':1,"
            "'covered_branches':1,'at_least':true,'file':'t'",
        [EVENT_RUN_FINISHED] =
            "'run_finished','usec':1,'lane':1,'verdict':'failed','exit_code':1,'reason':'t',"
            "'outside_cpu_percent':1,'crowded':true,'results':1,'unaccounted':1",
    };
    for (size_t kind = 0; event_names[kind] != NULL; kind++) {
        if (kind == EVENT_FAILURE_HELD) /* it has the keys of EVENT_TEST_FINISHED */
            continue;
        g_assert_cmpuint(kind, <, G_N_ELEMENTS(keys));
        g_autofree char *line = g_strdup_printf("{'event':%s}\n", keys[kind]);
        g_strdelimit(line, "'", '"');
        assert_read_as(line, line);
    }
}

static void test_unknown_parts_are_ignored(void)
{
    assert_read_as("{\"event\":\"lane_replaced\"}", "");
    assert_read_as(
        "{\"event\":\"run_started\",\"version\":1,\"id\":\"r\",\"shard\":[2,4],\"machine\":7}",
        "{\"event\":\"run_started\",\"usec\":0,\"lane\":0,\"version\":1,\"id\":\"r\","
        "\"started_at\":0,\"machine\":\"\",\"results_folder\":\"\"}\n");
}

static void test_refusals(void)
{
    assert_read_as("[]", "expected a JSON object with an \"event\"");
    assert_read_as("{\"event\":\"run_started\"}", "the log states no format version");
    assert_read_as("{\"event\":\"run_started\",\"version\":2}",
                   "the log has format version 2; update lanes");
    assert_read_as("{\"event\":\"run_finished\"}", "run_finished has no known \"verdict\"");
    assert_read_as("{\"event\":\"test_finished\",\"outcome\":\"fine\"}",
                   "test_finished has no known \"outcome\"");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/event_json/round-trip", test_round_trip);
    g_test_add_func("/event_json/any-bytes", test_any_bytes_give_strict_json);
    g_test_add_func("/event_json/keys", test_keys);
    g_test_add_func("/event_json/unknown-parts", test_unknown_parts_are_ignored);
    g_test_add_func("/event_json/refusals", test_refusals);
    return g_test_run();
}
