#include "run/queue/hold_back.h"

#include "base/collections.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/flaky.h"
#include "run/result/held_results.h"

typedef struct {
    char *name;
    const Unit *unit; /* NULL outside any */
    GString *events;
    Tally tally;
    bool is_sealed;
    GHashTable *failures; /* of lost workers: a result's name -> its line */
} Piece;

struct HoldBack {
    Sink sink;
    const SlotPool *pool;
    Recorder *recorder;
    Queue *queue;
    GHashTable *pieces;   /* by name */
    GHashTable *open;     /* "SUITE\nUNIT" -> Piece */
    GHashTable *reported; /* the names of the pieces that the reports have */
    GHashTable *repeats;  /* how often each result outside a unit has come */
};

static void piece_free(void *data)
{
    Piece *piece = data;
    g_free(piece->name);
    g_string_free(piece->events, true);
    g_hash_table_unref(piece->failures);
    g_free(piece);
}

static Piece *add_piece(HoldBack *hold_back, char *name, const Unit *unit)
{
    Piece *piece = NEW(Piece, name, unit, g_string_new(NULL), .failures = table_by_text(g_free));
    g_hash_table_insert(hold_back->pieces, g_strdup(name), piece);
    return piece;
}

static char *key_of(const char *suite, const char *unit)
{
    return g_strconcat(suite, "\n", unit, NULL);
}

/* What has been in the queue is only text: no command to paste, and no path. */
static Event as_text(const Event *event)
{
    Event plain = *event;
    plain.lane = 0;
    plain.test_finished.rerun = plain.test_finished.why = NULL;
    plain.test_finished.attachments = NULL;
    return plain;
}

static void remember_failure(const Event *event, void *data)
{
    GString *line = g_string_new(NULL);
    Event plain = as_text(event);
    event_json_append(line, &plain);
    g_hash_table_insert(((Piece *)data)->failures, g_strdup(event->test_finished.name),
                        g_string_free(line, false));
}

bool hold_back_open(HoldBack *hold_back, const Unit *unit, size_t number, const char *failures)
{
    g_autofree char *name = g_strdup_printf("%zu", number);
    if (g_hash_table_contains(hold_back->pieces, name) ||
        g_hash_table_contains(hold_back->reported, name))
        return false;
    Piece *piece = add_piece(hold_back, g_steal_pointer(&name), unit);
    held_results_visit(failures != NULL ? failures : "", remember_failure, piece);
    g_hash_table_insert(hold_back->open, key_of(unit->suite->label, unit->name), piece);
    return true;
}

/* As the queue keeps it. */
static void append_for_others(const Event *event, void *out)
{
    Event slim = as_text(event);
    TestFinished *result = &slim.test_finished;
    result->machine = result->machine != NULL ? result->machine : g_get_host_name();
    result_drop_passing_output(result);
    event_json_append(out, &slim);
}

static void hold(HoldBack *hold_back, Piece *piece, const Event *event)
{
    event_json_append(piece->events, event);
    tally_add(&piece->tally, &event->test_finished);
    sink_pass_on(&hold_back->sink, &(Delivery){event, TO_LIVE});
}

typedef struct {
    HoldBack *hold_back;
    Piece *piece;
} Holding;

static void hold_as_flaky(const Event *failure, void *data)
{
    const Holding *holding = data;
    const RunInfo *info = holding->hold_back->recorder->info;
    g_autofree char *message = NULL;
    Event event = {EVENT_TEST_FINISHED, run_now(info),
                   .test_finished =
                       flaky_result(&failure->test_finished,
                                    "it failed on a worker that was then lost, and not on the next",
                                    info->settings->flaky == FLAKY_PASS, &message)};
    hold(holding->hold_back, holding->piece, &event);
}

static void hand_in(HoldBack *hold_back, Piece *piece)
{
    g_autoptr(GString) events = g_string_new(NULL);
    held_results_visit(piece->events->str, append_for_others, events);
    piece->is_sealed = true;
    queue_hand_in(hold_back->queue, piece->name, &piece->tally, events->str);
}

/* A host's own trouble is this worker's. Anything else, such as a skipped explicit test, every
 * worker may report, and it counts once. */
static void take_outside_units(HoldBack *hold_back, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    bool is_own =
        event->lane > 0 && result->outcome == OUTCOME_FAILED && result->failure == FAILURE_ERROR;
    g_autofree char *hash = hash_spelled(
        hash_text(result->name, hash_text(is_own ? hold_back->recorder->info->id : result->suite,
                                          result->outcome)));
    int repeat = GPOINTER_TO_INT(g_hash_table_lookup(hold_back->repeats, hash));
    g_hash_table_insert(hold_back->repeats, g_strdup(hash), GINT_TO_POINTER(repeat + 1));
    Piece *piece = add_piece(hold_back, g_strdup_printf("x%s-%d", hash, repeat), NULL);
    hold(hold_back, piece, event);
    hand_in(hold_back, piece);
}

/* An error in a batch goes with its first unit. */
static Piece *piece_for(const HoldBack *hold_back, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    g_autofree char *own = key_of(result->suite, result->unit);
    Piece *piece = g_hash_table_lookup(hold_back->open, own);
    const Slot *slot = event->lane > 0 ? pool_slot(hold_back->pool, event->lane - 1) : NULL;
    if (piece != NULL || slot == NULL || !slot->is_busy || result->failure != FAILURE_ERROR)
        return piece;
    g_autofree char *first = key_of(slot->work.planned->suite->label, slot->work.unit_name);
    return g_hash_table_lookup(hold_back->open, first);
}

static void take_result(HoldBack *hold_back, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    Piece *piece = piece_for(hold_back, event);
    if (piece == NULL) {
        take_outside_units(hold_back, event);
        return;
    }
    const char *earlier = g_hash_table_lookup(piece->failures, result->name);
    /* A lost worker's failure stands unless the test has run again. */
    if (earlier != NULL && !result_has_run(result))
        return;
    if (earlier != NULL && result->outcome != OUTCOME_FAILED) {
        held_results_visit(earlier, hold_as_flaky, &(Holding){hold_back, piece});
    } else {
        hold(hold_back, piece, event);
        g_autoptr(GString) line = g_string_new(NULL);
        if (result->outcome == OUTCOME_FAILED && !result_is_service_fault(result)) {
            append_for_others(event, line);
            queue_note_failure(hold_back->queue, piece->name, line->str);
        }
    }
    g_hash_table_remove(piece->failures, result->name);
}

static void take(Sink *sink, const Delivery *delivery)
{
    if (delivery->event->kind == EVENT_TEST_FINISHED)
        take_result((HoldBack *)sink, delivery->event);
    else
        sink_pass_on(sink, delivery);
}

static void hold_as_it_was(const Event *failure, void *data)
{
    hold(((Holding *)data)->hold_back, ((Holding *)data)->piece, failure);
}

void hold_back_seal(HoldBack *hold_back, const Unit *unit, bool is_leaving)
{
    g_autofree char *key = key_of(unit->suite->label, unit->name);
    Piece *piece = g_hash_table_lookup(hold_back->open, key);
    g_hash_table_remove(hold_back->open, key);
    if (piece == NULL || hold_back->recorder->stop->cause == STOP_VOID)
        return;
    bool is_unfinished = piece->tally.not_run > 0 || g_hash_table_size(piece->failures) > 0;
    if (is_leaving && is_unfinished && piece->tally.failed == 0)
        return;
    TABLE_FOREACH_VALUE(piece->failures, line)
        held_results_visit(line, hold_as_it_was, &(Holding){hold_back, piece});
    hand_in(hold_back, piece);
}

typedef struct {
    const HoldBack *hold_back;
    const char *piece;
    int64_t size;
    bool adopted;
} Release;

static void release_result(const Event *event, void *data)
{
    const Release *release = data;
    Event marked = release->adopted ? as_text(event) : *event;
    marked.test_finished.piece = release->piece;
    marked.test_finished.piece_size = release->size;
    marked.test_finished.adopted = release->adopted;
    if (release->adopted)
        marked.usec = run_now(release->hold_back->recorder->info);
    sink_pass_on(&release->hold_back->sink,
                 &(Delivery){&marked, release->adopted ? TO_BOTH : TO_STORED});
}

/* One that is not sealed claims a result more than it has, so that no merge takes it for whole. */
static void release_piece(void *name, void *value, void *data)
{
    HoldBack *hold_back = data;
    const Piece *piece = value;
    g_hash_table_add(hold_back->reported, g_strdup(name));
    held_results_visit(piece->events->str, release_result,
                       &(Release){hold_back, name, tally_total(&piece->tally) + !piece->is_sealed});
}

static void release_if_failed(const Event *event, void *release)
{
    if (event->test_finished.outcome == OUTCOME_FAILED &&
        event->test_finished.failure == FAILURE_TEST)
        release_result(event, release);
}

void hold_back_settle(HoldBack *hold_back, const char *name, bool counts)
{
    Piece *piece = g_hash_table_lookup(hold_back->pieces, name);
    if (piece != NULL && counts) {
        release_piece((char *)name, piece, hold_back);
    } else if (piece != NULL && piece->unit != NULL) {
        recorder_warn(
            hold_back->recorder, "queue-reclaimed",
            "another worker took over %s while this one was silent (see --worker-timeout), "
            "so only that one's results count%s",
            piece->unit->name,
            piece->tally.failed > 0 ? ", but a test that failed here and passed there is flaky"
                                    : "");
        /* A timeout may come of the stall itself. */
        held_results_visit(piece->events->str, release_if_failed,
                           &(Release){hold_back, name, tally_total(&piece->tally) + 1});
    }
    g_hash_table_remove(hold_back->pieces, name);
}

static void count_one(const Event *event, void *count)
{
    (*(int64_t *)count)++;
}

void hold_back_adopt(HoldBack *hold_back, const char *piece, const char *events)
{
    Release release = {hold_back, piece, .adopted = true};
    if (!g_hash_table_add(hold_back->reported, g_strdup(piece)))
        return;
    held_results_visit(events, count_one, &release.size);
    held_results_visit(events, release_result, &release);
}

HoldBack *hold_back_new(const SlotPool *pool, Queue *queue)
{
    HoldBack *hold_back =
        NEW(HoldBack, {take}, pool, pool->plan->recorder, queue, table_by_text(piece_free),
            table_by_text(NULL), table_by_text(NULL), table_by_text(NULL));
    recorder_push_sink(hold_back->recorder, &hold_back->sink);
    return hold_back;
}

void hold_back_close(HoldBack *hold_back)
{
    g_hash_table_foreach(hold_back->pieces, release_piece, hold_back);
    recorder_pop_sink(hold_back->recorder);
    GHashTable *tables[] = {hold_back->pieces, hold_back->open, hold_back->reported,
                            hold_back->repeats};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(hold_back);
}
