#include "drivers/vstest_objects.h"

#include "drivers/frameworks/framework.h"
#include "drivers/test_names.h"

enum {
    WIRE_NONE,
    WIRE_PASSED,
    WIRE_FAILED,
    WIRE_SKIPPED,
    WIRE_NOT_FOUND,
};

static const json_t *property(const json_t *test_case, const char *id)
{
    for (EACH_ITEM(entry, json_object_get(test_case, "Properties")))
        if (g_strcmp0(json_get_string(json_object_get(entry, "Key"), "Id"), id) == 0)
            return json_object_get(entry, "Value");
    return NULL;
}

static void read_traits(Test *test, const json_t *object)
{
    for (EACH_ITEM(trait, property(object, "TestObject.Traits"))) {
        const char *name = json_get_string(trait, "Key");
        const char *value = json_get_string(trait, "Value");
        if (name != NULL)
            test_add_trait(test, name, value != NULL ? value : "");
    }
    const json_t *categories = property(object, "NUnit.TestCategory");
    if (categories == NULL)
        categories = property(object, "MSTestDiscoverer.TestCategory");
    for (EACH_ITEM(item, categories)) {
        const char *category = json_string_value(item);
        if (category != NULL)
            test_add_trait(test, "Category", category);
    }
    const json_t *priority = property(object, "MSTestDiscoverer.Priority");
    if (json_is_integer(priority))
        test_add_trait(test, "Priority", DECIMAL(json_integer_value(priority)));
}

Test *vstest_read_case(const Suite *suite, const json_t *object)
{
    Test *test = test_new(suite);
    const char *id = json_get_string(object, "Id");
    test->id = g_strdup(id != NULL ? id : "");
    const char *fixture = json_string_value(property(object, "MSTestDiscoverer.TestClassName"));
    if (fixture == NULL && !framework_of(suite)->class_is_in_full_name)
        fixture = json_string_value(property(object, "TestCase.ManagedType"));
    names_assign(test, fixture, json_string_value(property(object, "NUnit.MethodName")),
                 json_get_string(object, "FullyQualifiedName"),
                 json_get_string(object, "DisplayName"));
    read_traits(test, object);
    const json_t *xunit = property(object, "XunitTestCaseExplicit");
    const json_t *nunit = property(object, "NUnit.Explicit");
    test->is_explicit = json_is_true(xunit) || json_is_true(nunit);
    return test;
}

int64_t vstest_timespan_usec(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text != NULL ? text : "", ":", -1);
    if (g_strv_length(parts) != 3 || !g_ascii_isdigit(parts[0][0]))
        return 0;
    char *rest;
    double hours = (double)g_ascii_strtoull(parts[0], &rest, 10);
    if (*rest == '.')
        hours = hours * 24 + g_ascii_strtod(rest + 1, NULL);
    double seconds =
        (hours * 60 + g_ascii_strtod(parts[1], NULL)) * 60 + g_ascii_strtod(parts[2], NULL);
    return seconds > 0 && seconds < 1e9 ? (int64_t)(seconds * 1e6 + 0.5) : 0;
}

static void read_messages(VstestResult *out, const json_t *messages)
{
    for (EACH_ITEM(message, messages)) {
        const char *text = json_get_string(message, "Text");
        bool is_error = g_strcmp0(json_get_string(message, "Category"), "StdErrMsgs") == 0;
        GString *stream = is_error ? out->error_output : out->output;
        if (text_is_empty(text))
            continue;
        if (stream->len > 0 && stream->str[stream->len - 1] != '\n')
            g_string_append_c(stream, '\n');
        g_string_append(stream, text);
    }
}

static char **read_attachments(const json_t *sets)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (EACH_ITEM(set, sets)) {
        for (EACH_ITEM(file, json_object_get(set, "Attachments"))) {
            const char *uri = json_get_string(file, "Uri");
            if (uri != NULL)
                g_strv_builder_add(paths, uri);
        }
    }
    return g_strv_builder_end(paths);
}

void vstest_read_result(VstestResult *out, const Test *test, const json_t *object)
{
    *out = (VstestResult){.output = g_string_new(NULL),
                          .error_output = g_string_new(NULL),
                          .attachments = read_attachments(json_object_get(object, "Attachments"))};
    read_messages(out, json_object_get(object, "Messages"));
    const char *name = json_get_string(object, "DisplayName");
    out->result =
        (HostResult){.test = test,
                     .display_name = text_is_empty(name) ? test->display_name : name,
                     .outcome = OUTCOME_FAILED,
                     .duration_usec = vstest_timespan_usec(json_get_string(object, "Duration")),
                     .message = json_get_string(object, "ErrorMessage"),
                     .stack = json_get_string(object, "ErrorStackTrace"),
                     .output = out->output->len > 0 ? out->output->str : NULL,
                     .error_output = out->error_output->len > 0 ? out->error_output->str : NULL,
                     .attachments = (const char *const *)out->attachments,
                     .ended_at = text_iso_time(json_get_string(object, "EndTime"), false)};

    /* "None" is how an inconclusive or explicit test is reported. */
    int64_t outcome = json_get_integer(object, "Outcome");
    if (outcome == WIRE_PASSED) {
        out->result.outcome = OUTCOME_PASSED;
    } else if (outcome == WIRE_SKIPPED ||
               (outcome == WIRE_NONE && json_is_integer(json_object_get(object, "Outcome")))) {
        out->result.outcome = OUTCOME_SKIPPED;
    } else if (outcome == WIRE_NOT_FOUND) {
        out->result.outcome = OUTCOME_NOT_RUN;
        if (out->result.message == NULL)
            out->result.message = "its adapter could not find it";
    }
}

void vstest_result_clear(VstestResult *result)
{
    g_string_free(result->output, true);
    g_string_free(result->error_output, true);
    g_strfreev(result->attachments);
}
