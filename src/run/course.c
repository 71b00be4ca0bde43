#include "run/course.h"

#include "run/lease.h"
#include "run/legs.h"
#include "schedule/shuffle.h"

typedef struct {
    GPtrArray *units;
    bool needs_new_host;
    int threads; /* 0 for the usual */
} Stint;

struct Course {
    Run *run;
    GQueue *lanes; /* of Stint, for each of run->width */
    GPtrArray *own_units;
    size_t waiting;
    GPtrArray *order; /* in a replay: the names of the results, as they once came */
    size_t seen;
    bool has_strayed;
};

static void stint_free(void *data)
{
    g_ptr_array_unref(((Stint *)data)->units);
    g_free(data);
}

static Course *course_new(Run *run)
{
    Course *course = g_new(Course, 1);
    *course = (Course){run, g_new0(GQueue, run->width),
                       g_ptr_array_new_with_free_func((GDestroyNotify)unit_free)};
    return course;
}

static void add_stint(Course *course, int lane, Stint stint)
{
    g_queue_push_tail(&course->lanes[lane], g_memdup2(&stint, sizeof stint));
    course->waiting++;
}

Course *course_shuffled(Run *run, int seed)
{
    Course *course = course_new(run);
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    for (size_t i = 0; i < run->subjects->len; i++)
        g_ptr_array_extend(units, ((Subject *)run->subjects->pdata[i])->units, NULL, NULL);
    g_autoptr(GArray) deals = shuffle_deal(units, run->width, seed);
    for (size_t i = 0; i < deals->len; i++) {
        const Deal *deal = &g_array_index(deals, Deal, i);
        add_stint(course, deal->lane, (Stint){g_ptr_array_ref(deal->units)});
    }
    return course;
}

Course *course_replayed(Run *run)
{
    const Replay *script = run->request->replay;
    Course *course = course_new(run);
    int64_t host = -1;
    course->order = g_ptr_array_new();
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < script->requests->len; i++) {
        const ReplayRequest *request = script->requests->pdata[i];
        Subject *subject = subject_labelled(run, request->suite);
        if (subject == NULL)
            continue;
        g_autoptr(GPtrArray) tests = g_ptr_array_new();
        for (size_t k = 0; k < request->tests->len; k++) {
            const Test *test = subject_find_past(subject, request->tests->pdata[k]);
            if (!g_hash_table_contains(subject->unit_of, test))
                continue;
            g_ptr_array_add(course->order, ((PastTest *)request->tests->pdata[k])->name);
            if (g_hash_table_add(taken, (Test *)test))
                g_ptr_array_extend(tests,
                                   (GPtrArray *)catalog_namesakes(subject->catalog, test->name),
                                   NULL, NULL);
        }
        if (tests->len == 0)
            continue;
        Unit *leg = leg_new(run, tests);
        leg->needs.singly =
            ((Unit *)g_hash_table_lookup(subject->unit_of, tests->pdata[0]))->needs.singly;
        Stint stint = {g_ptr_array_new(), request->host != host, (int)request->threads};
        g_ptr_array_add(stint.units, leg);
        g_ptr_array_add(course->own_units, leg);
        add_stint(course, script->lane - 1, stint);
        host = request->host;
    }
    ((Station *)run->stations->pdata[script->lane - 1])->keeps_host = true;
    return course;
}

void course_free(Course *course)
{
    for (int lane = 0; lane < course->run->width; lane++)
        g_queue_clear_full(&course->lanes[lane], stint_free);
    g_ptr_array_unref(course->own_units);
    g_clear_pointer(&course->order, g_ptr_array_unref);
    g_free(course->lanes);
    g_free(course);
}

size_t course_waiting(const Course *course)
{
    return course->waiting;
}

static void offer_to(Course *course, Station *station, GQueue *stints)
{
    Run *run = course->run;
    Stint *stint = g_queue_peek_head(stints);
    if (stint->needs_new_host && !station_dismiss_host(station))
        return;
    scheduler_add(run->scheduler, stint->units, (SuiteCosts){0});
    GPtrArray *units = scheduler_take(run->scheduler, station->number - 1, NULL, run_now(run));
    g_autoptr(GPtrArray) rest = scheduler_drain(run->scheduler);
    if (units == NULL)
        return;
    station->threads = stint->threads;
    station->lease = lease_new(station, units);
    run->changed = true;
    g_ptr_array_unref(stint->units);
    stint->units = g_ptr_array_ref(rest);
    if (rest->len == 0) {
        stint_free(g_queue_pop_head(stints));
        course->waiting--;
    }
}

void course_offer(Course *course)
{
    for (int lane = 0; lane < course->run->width; lane++) {
        Station *station = course->run->stations->pdata[lane];
        if (station->lease == NULL && !station->is_yielding &&
            !g_queue_is_empty(&course->lanes[lane]))
            offer_to(course, station, &course->lanes[lane]);
    }
}

void course_give_up(Course *course)
{
    for (int lane = 0; lane < course->run->width; lane++) {
        for (Stint *stint; (stint = g_queue_pop_head(&course->lanes[lane])) != NULL;
             stint_free(stint))
            scheduler_add(course->run->scheduler, stint->units, (SuiteCosts){0});
    }
    course->waiting = 0;
}

void course_check_order(Course *course, const char *name)
{
    if (course->order == NULL || course->has_strayed || course->seen == course->order->len)
        return;
    const char *expected = course->order->pdata[course->seen++];
    course->has_strayed = !g_str_equal(name, expected);
    if (course->has_strayed)
        run_notice(course->run, NOTICE_WARNING, "replay-order",
                   "%s ended where %s had. Inside a request the order is the framework's, and "
                   "cannot be forced.",
                   name, expected);
}
