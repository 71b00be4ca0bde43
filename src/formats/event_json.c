#include "formats/event_json.h"

#include "base/json.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

typedef enum {
    FIELD_INTEGER,
    FIELD_OPTIONAL_INTEGER, /* left out when 0 */
    FIELD_BOOL,
    FIELD_OPTIONAL_BOOL, /* left out when false */
    FIELD_TEXT,
    FIELD_OPTIONAL_TEXT,
    FIELD_TEXTS,
    FIELD_ENUM,
    FIELD_CLASSES,
} FieldType;

typedef struct {
    const char *key;
    size_t offset; /* in an Event */
    EventKind kind;
    FieldType type;
    const char *const *names; /* of an enum's values */
} Field;

/* A field's key is the name of its member. */
#define MEMBER(kind, part, type, name) #name, offsetof(Event, part) + offsetof(type, name), kind
#define RUN_STARTED(name) MEMBER(EVENT_RUN_STARTED, run_started, RunStarted, name)
#define SUITE_FOUND(name) MEMBER(EVENT_SUITE_FOUND, suite_found, SuiteFound, name)
#define TESTS_SELECTED(name) MEMBER(EVENT_TESTS_SELECTED, tests_selected, TestsSelected, name)
#define BATCH_STARTED(name) MEMBER(EVENT_BATCH_STARTED, batch_started, BatchStarted, name)
#define TEST_STARTED(name) MEMBER(EVENT_TEST_STARTED, test_started, TestStarted, name)
#define TEST_FINISHED(name) MEMBER(EVENT_TEST_FINISHED, test_finished, TestFinished, name)
#define BATCH_FINISHED(name) MEMBER(EVENT_BATCH_FINISHED, batch_finished, BatchFinished, name)
#define SPAN(name) MEMBER(EVENT_SPAN, span, Span, name)
#define SERVER_USED(name) MEMBER(EVENT_SERVER_USED, server_used, ServerUsed, name)
#define SHARING_FOUND(name) MEMBER(EVENT_SHARING_FOUND, sharing_found, SharingFound, name)
#define NOTICE(name) MEMBER(EVENT_NOTICE, notice, Notice, name)
#define SHARE_PLANNED(name) MEMBER(EVENT_SHARE_PLANNED, share_planned, SharePlanned, name)
#define QUEUE_DRAINED(name) MEMBER(EVENT_QUEUE_DRAINED, queue_drained, QueueDrained, name)
#define SOURCE_MERGED(name) MEMBER(EVENT_SOURCE_MERGED, source_merged, SourceMerged, name)
#define ROUND_STARTED(name) MEMBER(EVENT_ROUND_STARTED, round_started, RoundStarted, name)
#define USAGE_SAMPLED(name) MEMBER(EVENT_USAGE_SAMPLED, usage_sampled, UsageSampled, name)
#define COVERAGE_WRITTEN(name)                                                                     \
    MEMBER(EVENT_COVERAGE_WRITTEN, coverage_written, CoverageWritten, name)
#define RUN_FINISHED(name) MEMBER(EVENT_RUN_FINISHED, run_finished, RunFinished, name)

static const Field fields[] = {
    {RUN_STARTED(id), FIELD_TEXT},
    {RUN_STARTED(started_at), FIELD_INTEGER},
    {RUN_STARTED(machine), FIELD_TEXT},
    {RUN_STARTED(results_folder), FIELD_TEXT},
    {RUN_STARTED(shard), FIELD_OPTIONAL_INTEGER},
    {RUN_STARTED(shards), FIELD_OPTIONAL_INTEGER},
    {RUN_STARTED(queue), FIELD_OPTIONAL_TEXT},
    {RUN_STARTED(ci_run), FIELD_OPTIONAL_TEXT},
    {RUN_STARTED(ci_job), FIELD_OPTIONAL_TEXT},
    {RUN_STARTED(ci_attempt), FIELD_OPTIONAL_TEXT},
    {RUN_STARTED(merges), FIELD_OPTIONAL_BOOL},
    {RUN_STARTED(replays), FIELD_OPTIONAL_BOOL},
    {RUN_STARTED(options), FIELD_OPTIONAL_TEXT},
    {RUN_STARTED(folder), FIELD_OPTIONAL_TEXT},
    {SUITE_FOUND(label), FIELD_TEXT},
    {SUITE_FOUND(name), FIELD_TEXT},
    {SUITE_FOUND(path), FIELD_OPTIONAL_TEXT},
    {SUITE_FOUND(target_framework), FIELD_OPTIONAL_TEXT},
    {SUITE_FOUND(framework), FIELD_TEXT},
    {SUITE_FOUND(protocol), FIELD_TEXT},
    {SUITE_FOUND(history_key), FIELD_TEXT},
    {SUITE_FOUND(project), FIELD_OPTIONAL_TEXT},
    {SUITE_FOUND(binaries), FIELD_OPTIONAL_TEXT},
    {SUITE_FOUND(minimum_tests), FIELD_OPTIONAL_INTEGER},
    {TESTS_SELECTED(discovered), FIELD_INTEGER},
    {TESTS_SELECTED(selected), FIELD_INTEGER},
    {TESTS_SELECTED(units), FIELD_INTEGER},
    {TESTS_SELECTED(lanes), FIELD_INTEGER},
    {TESTS_SELECTED(isolated), FIELD_BOOL},
    {TESTS_SELECTED(ports_mapped), FIELD_OPTIONAL_BOOL},
    {TESTS_SELECTED(left_out), FIELD_OPTIONAL_INTEGER},
    {TESTS_SELECTED(expected_usec), FIELD_INTEGER},
    {TESTS_SELECTED(is_auto), FIELD_OPTIONAL_BOOL},
    {TESTS_SELECTED(threads), FIELD_OPTIONAL_INTEGER},
    {TESTS_SELECTED(memory_bytes), FIELD_OPTIONAL_INTEGER},
    {BATCH_STARTED(suite), FIELD_TEXT},
    {BATCH_STARTED(units), FIELD_TEXTS},
    {BATCH_STARTED(tests), FIELD_INTEGER},
    {BATCH_STARTED(threads), FIELD_OPTIONAL_INTEGER},
    {BATCH_STARTED(is_express), FIELD_OPTIONAL_BOOL},
    {TEST_STARTED(suite), FIELD_TEXT},
    {TEST_STARTED(name), FIELD_TEXT},
    {TEST_FINISHED(suite), FIELD_TEXT},
    {TEST_FINISHED(unit), FIELD_TEXT},
    {TEST_FINISHED(name), FIELD_TEXT},
    {TEST_FINISHED(display_name), FIELD_TEXT},
    {TEST_FINISHED(class_name), FIELD_TEXT},
    {TEST_FINISHED(method), FIELD_TEXT},
    {TEST_FINISHED(outcome), FIELD_ENUM, outcome_names},
    {TEST_FINISHED(failure), FIELD_ENUM, failure_names},
    {TEST_FINISHED(duration_usec), FIELD_INTEGER},
    {TEST_FINISHED(message), FIELD_OPTIONAL_TEXT},
    {TEST_FINISHED(stack), FIELD_OPTIONAL_TEXT},
    {TEST_FINISHED(output), FIELD_OPTIONAL_TEXT},
    {TEST_FINISHED(error_output), FIELD_OPTIONAL_TEXT},
    {TEST_FINISHED(rerun), FIELD_OPTIONAL_TEXT},
    {TEST_FINISHED(categories), FIELD_TEXTS},
    {TEST_FINISHED(attachments), FIELD_TEXTS},
    {TEST_FINISHED(machine), FIELD_OPTIONAL_TEXT},
    {TEST_FINISHED(flaky), FIELD_OPTIONAL_BOOL},
    {TEST_FINISHED(piece), FIELD_OPTIONAL_TEXT},
    {TEST_FINISHED(piece_size), FIELD_OPTIONAL_INTEGER},
    {TEST_FINISHED(adopted), FIELD_OPTIONAL_BOOL},
    {TEST_FINISHED(host), FIELD_OPTIONAL_INTEGER},
    {TEST_FINISHED(request), FIELD_OPTIONAL_INTEGER},
    {TEST_FINISHED(fails_alone), FIELD_OPTIONAL_BOOL},
    {TEST_FINISHED(quarantined), FIELD_OPTIONAL_BOOL},
    {TEST_FINISHED(was_held), FIELD_OPTIONAL_BOOL},
    {TEST_FINISHED(interrupted), FIELD_OPTIONAL_BOOL},
    {TEST_FINISHED(why), FIELD_OPTIONAL_TEXT},
    {BATCH_FINISHED(suite), FIELD_TEXT},
    {BATCH_FINISHED(host_start_usec), FIELD_INTEGER},
    {BATCH_FINISHED(request_usec), FIELD_INTEGER},
    {BATCH_FINISHED(classes), FIELD_CLASSES},
    {BATCH_FINISHED(left_usec), FIELD_INTEGER},
    {SPAN(kind), FIELD_ENUM, span_names},
    {SPAN(suite), FIELD_TEXT},
    {SPAN(owner), FIELD_TEXT},
    {SPAN(name), FIELD_TEXT},
    {SPAN(began_usec), FIELD_INTEGER},
    {SPAN(duration_usec), FIELD_INTEGER},
    {SPAN(previous_usec), FIELD_INTEGER},
    {SPAN(unfinished), FIELD_BOOL},
    {SPAN(queue_usec), FIELD_INTEGER},
    {SPAN(service_usec), FIELD_INTEGER},
    {SERVER_USED(suite), FIELD_TEXT},
    {SERVER_USED(server), FIELD_TEXT},
    {SERVER_USED(shared), FIELD_BOOL},
    {SHARING_FOUND(suite), FIELD_TEXT},
    {SHARING_FOUND(kind), FIELD_ENUM, shared_kind_names},
    {SHARING_FOUND(name), FIELD_TEXT},
    {SHARING_FOUND(units), FIELD_TEXTS},
    {SHARING_FOUND(is_whole), FIELD_OPTIONAL_BOOL},
    {NOTICE(level), FIELD_ENUM, notice_level_names},
    {NOTICE(code), FIELD_TEXT},
    {NOTICE(text), FIELD_TEXT},
    {SHARE_PLANNED(selection), FIELD_TEXT},
    {SHARE_PLANNED(binaries), FIELD_TEXT},
    {SHARE_PLANNED(inputs), FIELD_OPTIONAL_TEXT},
    {SHARE_PLANNED(plan), FIELD_TEXT},
    {SHARE_PLANNED(units), FIELD_INTEGER},
    {SHARE_PLANNED(tests), FIELD_INTEGER},
    {SHARE_PLANNED(minimum_expected_tests), FIELD_INTEGER},
    {QUEUE_DRAINED(workers), FIELD_TEXTS},
    {QUEUE_DRAINED(pieces), FIELD_INTEGER},
    {SOURCE_MERGED(id), FIELD_TEXT},
    {SOURCE_MERGED(name), FIELD_TEXT},
    {SOURCE_MERGED(machine), FIELD_TEXT},
    {SOURCE_MERGED(first_lane), FIELD_INTEGER},
    {SOURCE_MERGED(lanes), FIELD_INTEGER},
    {ROUND_STARTED(round), FIELD_INTEGER},
    {ROUND_STARTED(rounds), FIELD_INTEGER},
    {ROUND_STARTED(seed), FIELD_INTEGER},
    {ROUND_STARTED(lanes), FIELD_INTEGER},
    {USAGE_SAMPLED(cpu_percent), FIELD_INTEGER},
    {USAGE_SAMPLED(resident_bytes), FIELD_INTEGER},
    {COVERAGE_WRITTEN(lines), FIELD_INTEGER},
    {COVERAGE_WRITTEN(covered_lines), FIELD_INTEGER},
    {COVERAGE_WRITTEN(branches), FIELD_INTEGER},
    {COVERAGE_WRITTEN(covered_branches), FIELD_INTEGER},
    {COVERAGE_WRITTEN(at_least), FIELD_OPTIONAL_BOOL},
    {COVERAGE_WRITTEN(file), FIELD_TEXT},
    {RUN_FINISHED(verdict), FIELD_ENUM, verdict_names},
    {RUN_FINISHED(exit_code), FIELD_INTEGER},
    {RUN_FINISHED(reason), FIELD_OPTIONAL_TEXT},
    {RUN_FINISHED(outside_cpu_percent), FIELD_INTEGER},
    {RUN_FINISHED(crowded), FIELD_BOOL},
    {RUN_FINISHED(results), FIELD_OPTIONAL_INTEGER},
    {RUN_FINISHED(unaccounted), FIELD_OPTIONAL_INTEGER},
};

G_STATIC_ASSERT(sizeof(Outcome) == sizeof(unsigned));

static void append_texts(GString *out, const char *const *texts)
{
    for (size_t i = 0; texts[i] != NULL; i++) {
        g_string_append_c(out, i == 0 ? '[' : ',');
        json_append_text(out, texts[i]);
    }
    g_string_append_c(out, ']');
}

static void append_classes(GString *out, const BatchFinished *batch)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < batch->class_count; i++) {
        const ClassTime *time = &batch->classes[i];
        g_string_append(out, i == 0 ? "{\"class_name\":" : ",{\"class_name\":");
        json_append_text(out, time->class_name);
        g_string_append_printf(out, ",\"usec\":%" PRId64 ",\"tests\":%" PRId64, time->usec,
                               time->tests);
        if (time->peak_bytes != 0)
            g_string_append_printf(out,
                                   ",\"cpu_usec\":%" PRId64 ",\"peak_bytes\":%" PRId64
                                   ",\"grown_bytes\":%" PRId64,
                                   time->cpu_usec, time->peak_bytes, time->grown_bytes);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static bool is_absent(const Field *field, const void *member)
{
    if (field->type == FIELD_TEXT || field->type == FIELD_OPTIONAL_TEXT)
        return *(const char *const *)member == NULL;
    if (field->type == FIELD_OPTIONAL_INTEGER)
        return *(const int64_t *)member == 0;
    if (field->type == FIELD_OPTIONAL_BOOL)
        return !*(const bool *)member;
    if (field->type != FIELD_TEXTS)
        return false;
    const char *const *texts = *(const char *const *const *)member;
    return texts == NULL || texts[0] == NULL;
}

static void append_field(GString *out, const Field *field, const Event *event)
{
    const void *member = (const char *)event + field->offset;
    if (is_absent(field, member))
        return;
    g_string_append_c(out, ',');
    json_append_text(out, field->key);
    g_string_append_c(out, ':');
    switch (field->type) {
    case FIELD_INTEGER:
    case FIELD_OPTIONAL_INTEGER:
        g_string_append_printf(out, "%" PRId64, *(const int64_t *)member);
        break;
    case FIELD_BOOL:
    case FIELD_OPTIONAL_BOOL:
        g_string_append(out, *(const bool *)member ? "true" : "false");
        break;
    case FIELD_TEXT:
    case FIELD_OPTIONAL_TEXT:
        json_append_text(out, *(const char *const *)member);
        break;
    case FIELD_TEXTS:
        append_texts(out, *(const char *const *const *)member);
        break;
    case FIELD_ENUM:
        json_append_text(out, field->names[*(const unsigned *)member]);
        break;
    case FIELD_CLASSES:
        append_classes(out, &event->batch_finished);
        break;
    }
}

static bool belongs_to(const Field *field, EventKind kind)
{
    return field->kind == (kind == EVENT_FAILURE_HELD ? EVENT_TEST_FINISHED : kind);
}

void event_json_append(GString *out, const Event *event)
{
    g_string_append_printf(out, "{\"event\":\"%s\",\"usec\":%" PRId64 ",\"lane\":%" PRId64,
                           event_names[event->kind], event->usec, event->lane);
    if (event->kind == EVENT_RUN_STARTED)
        g_string_append_printf(out, ",\"version\":%d", EVENT_JSON_VERSION);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (belongs_to(&fields[i], event->kind))
            append_field(out, &fields[i], event);
    }
    g_string_append(out, "}\n");
}

static bool find_name(const char *const *names, const char *name, unsigned *out_index)
{
    for (unsigned i = 0; name != NULL && names[i] != NULL; i++) {
        if (strcmp(names[i], name) == 0) {
            *out_index = i;
            return true;
        }
    }
    return false;
}

static const char *text_or_empty(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

static const char **read_texts(const json_t *list, GPtrArray *owned)
{
    const char **texts = g_new0(const char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        texts[i] = text_or_empty(json_array_get(list, i));
    g_ptr_array_add(owned, texts);
    return texts;
}

static void read_classes(const json_t *list, BatchFinished *batch, GPtrArray *owned)
{
    batch->class_count = json_array_size(list);
    ClassTime *classes = g_new(ClassTime, batch->class_count);
    for (size_t i = 0; i < batch->class_count; i++) {
        const json_t *item = json_array_get(list, i);
        classes[i] = (ClassTime){text_or_empty(json_object_get(item, "class_name")),
                                 json_get_integer(item, "usec"),
                                 json_get_integer(item, "tests"),
                                 json_get_integer(item, "cpu_usec"),
                                 json_get_integer(item, "peak_bytes"),
                                 json_get_integer(item, "grown_bytes")};
    }
    g_ptr_array_add(owned, classes);
    batch->classes = classes;
}

/* The event borrows its strings from `value` and its arrays from `owned`. */
static bool read_field(const Field *field, const json_t *value, Event *event, GPtrArray *owned)
{
    void *member = (char *)event + field->offset;
    switch (field->type) {
    case FIELD_INTEGER:
    case FIELD_OPTIONAL_INTEGER:
        *(int64_t *)member = json_integer_value(value);
        break;
    case FIELD_BOOL:
    case FIELD_OPTIONAL_BOOL:
        *(bool *)member = json_is_true(value);
        break;
    case FIELD_TEXT:
        *(const char **)member = text_or_empty(value);
        break;
    case FIELD_OPTIONAL_TEXT:
        *(const char **)member = json_string_value(value);
        break;
    case FIELD_TEXTS:
        *(const char ***)member = read_texts(value, owned);
        break;
    case FIELD_ENUM:
        /* No default: the first outcome and the first verdict are both "passed". */
        return find_name(field->names, json_string_value(value), member);
    case FIELD_CLASSES:
        read_classes(value, &event->batch_finished, owned);
        break;
    }
    return true;
}

static bool check_version(const json_t *object, GError **error)
{
    int64_t version = json_get_integer(object, "version");
    if (version > EVENT_JSON_VERSION)
        return fail(error, EXIT_USAGE, "the log has format version %" PRId64 "; update lanes",
                    version);
    return version > 0 || fail(error, EXIT_USAGE, "the log states no format version");
}

bool event_json_parse(const char *line, size_t length, EventSink sink, void *data, GError **error)
{
    g_autoptr(json_t) object = json_parse(line, length, NULL);
    const char *name = json_get_string(object, "event");
    if (name == NULL)
        return fail(error, EXIT_USAGE, "expected a JSON object with an \"event\"");
    unsigned kind;
    if (!find_name(event_names, name, &kind))
        return true;
    if (kind == EVENT_RUN_STARTED && !check_version(object, error))
        return false;

    Event event = {kind, json_get_integer(object, "usec"), json_get_integer(object, "lane")};
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    for (const Field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        if (belongs_to(field, kind) &&
            !read_field(field, json_object_get(object, field->key), &event, owned))
            return fail(error, EXIT_USAGE, "%s has no known \"%s\"", name, field->key);
    }
    sink(&event, data);
    return true;
}
