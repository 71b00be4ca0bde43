#include "run/result/bottleneck.h"

#include "base/collections.h"
#include "base/text.h"

/* Less than either is not worth a line. */
#define LEAST_GAIN_USEC G_TIME_SPAN_SECOND
#define LEAST_GAIN_PARTS 6

/* A unit, a class of it or a method of that. */
typedef struct {
    int64_t usec; /* summed */
    int64_t from, to;
    const char *name;
    GHashTable *parts; /* name -> Part; NULL in a method */
} Part;

struct Bottleneck {
    GHashTable *suites; /* label -> Part, whose parts are its units */
};

static void part_free(void *data)
{
    Part *part = data;
    g_clear_pointer(&part->parts, g_hash_table_unref);
    g_free(part);
}

static Part *add_time(GHashTable **parts, const char *name, const Event *event)
{
    if (*parts == NULL)
        *parts = table_by_text(part_free);
    int64_t usec = event->test_finished.duration_usec;
    Part *part = g_hash_table_lookup(*parts, name);
    if (part == NULL) {
        part = g_new(Part, 1);
        *part = (Part){.from = event->usec - usec, .name = g_strdup(name)};
        g_hash_table_insert(*parts, (char *)part->name, part);
    }
    part->usec += usec;
    part->from = MIN(part->from, event->usec - usec);
    part->to = event->usec;
    return part;
}

Bottleneck *bottleneck_new(void)
{
    return g_new0(Bottleneck, 1);
}

void bottleneck_free(Bottleneck *bottleneck)
{
    g_clear_pointer(&bottleneck->suites, g_hash_table_unref);
    g_free(bottleneck);
}

void bottleneck_on_event(const Event *event, void *data)
{
    Bottleneck *bottleneck = data;
    const TestFinished *result = &event->test_finished;
    if (event->kind != EVENT_TEST_FINISHED || result->duration_usec < G_TIME_SPAN_MILLISECOND)
        return;
    Part *part = add_time(&bottleneck->suites, result->suite, event);
    const char *path[] = {result->unit, result->class_name, result->method};
    for (size_t i = 0; i < G_N_ELEMENTS(path); i++)
        part = add_time(&part->parts, path[i], event);
}

/* Tests that overlap take less than their sum. */
static int64_t wall_usec(const Part *part)
{
    return part == NULL ? 0 : MIN(part->usec, part->to - part->from);
}

typedef struct {
    const Part *longest;
    int64_t total_usec;
} Survey;

/* Looks at the parts `depth` levels down. */
static void survey(Survey *result, GHashTable *parts, int depth)
{
    TABLE_FOREACH_VALUE(parts, value) {
        Part *part = value;
        if (depth > 1) {
            survey(result, part->parts, depth - 1);
            continue;
        }
        result->total_usec += wall_usec(part);
        if (result->longest == NULL || wall_usec(part) > wall_usec(result->longest))
            result->longest = part;
    }
}

static bool is_worth_a_line(int64_t gain, int64_t whole)
{
    return gain >= MAX(LEAST_GAIN_USEC, whole / LEAST_GAIN_PARTS);
}

char *bottleneck_advice(const Bottleneck *bottleneck, int width, Split split, bool can_split)
{
    if (bottleneck->suites == NULL)
        return NULL;
    Survey units = {0}, classes = {0}, methods = {0};
    survey(&units, bottleneck->suites, 2);
    survey(&classes, bottleneck->suites, 3);
    survey(&methods, bottleneck->suites, 4);
    int64_t bound = wall_usec(units.longest), even = units.total_usec / width;
    if (units.longest == NULL || methods.longest == NULL || !is_worth_a_line(bound - even, bound))
        return NULL;

    int64_t by_class = bound - MAX(even, wall_usec(classes.longest));
    int64_t by_test = bound - MAX(even, wall_usec(methods.longest));
    bool classes_will_do = !is_worth_a_line(by_test - by_class, bound);
    int64_t gain = classes_will_do ? by_class : by_test;
    g_autofree char *time = text_duration(bound);
    g_autofree char *saved = text_duration(gain);
    if (gain < LEAST_GAIN_USEC / 2)
        return g_strdup_printf("%s took %s and bounds the run. No flag can split %s.",
                               units.longest->name, time, methods.longest->name);
    const char *flag = !classes_will_do          ? "--split test"
                       : split == SPLIT_ASSEMBLY ? "--split collection"
                                                 : "--split class";
    g_autofree char *jobs = g_strdup_printf("-j %d ", width);
    return g_strdup_printf("%s took %s and bounds the run. %s%s would save about %s.",
                           units.longest->name, time, can_split ? "" : jobs, flag, saved);
}
