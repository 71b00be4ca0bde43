#include "run/escrow.h"

#include "base/hash.h"
#include "base/text.h"
#include "formats/event_json.h"
#include "model/flaky.h"
#include "run/station.h"

#include <inttypes.h>

typedef struct {
    char *name;
    const Unit *unit; /* NULL outside any */
    GString *events;
    Tally tally;
    bool is_sealed;
    GHashTable *failures; /* of lost workers: a result's name -> its line */
} Piece;

struct Escrow {
    Run *run;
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

static GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

Escrow *escrow_new(Run *run, Queue *queue)
{
    Escrow *escrow = g_new(Escrow, 1);
    *escrow = (Escrow){
        run, queue, table_new(piece_free), table_new(NULL), table_new(NULL), table_new(NULL)};
    return escrow;
}

void escrow_free(Escrow *escrow)
{
    GHashTable *tables[] = {escrow->pieces, escrow->open, escrow->reported, escrow->repeats};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(escrow);
}

typedef struct {
    EventSink sink;
    void *data;
} Listener;

static void pass_if_result(const Event *event, void *data)
{
    const Listener *listener = data;
    if (event->kind == EVENT_TEST_FINISHED)
        listener->sink(event, listener->data);
}

static void each_result(const char *lines, EventSink sink, void *data)
{
    for (const char *end; (end = strchr(lines, '\n')) != NULL; lines = end + 1)
        event_json_parse(lines, end - lines, pass_if_result, &(Listener){sink, data}, NULL);
}

static Piece *add_piece(Escrow *escrow, char *name, const Unit *unit)
{
    Piece *piece = g_new(Piece, 1);
    *piece = (Piece){name, unit, g_string_new(NULL), .failures = table_new(g_free)};
    g_hash_table_insert(escrow->pieces, g_strdup(name), piece);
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

bool escrow_open(Escrow *escrow, const Unit *unit, size_t number, const char *failures)
{
    g_autofree char *name = g_strdup_printf("%zu", number);
    if (g_hash_table_contains(escrow->pieces, name) ||
        g_hash_table_contains(escrow->reported, name))
        return false;
    Piece *piece = add_piece(escrow, g_steal_pointer(&name), unit);
    each_result(failures != NULL ? failures : "", remember_failure, piece);
    g_hash_table_insert(escrow->open, key_of(unit->suite->label, unit->name), piece);
    return true;
}

/* As the queue keeps it. */
static void append_for_others(const Event *event, void *out)
{
    Event slim = as_text(event);
    TestFinished *result = &slim.test_finished;
    result->machine = result->machine != NULL ? result->machine : g_get_host_name();
    if (!result_is_red(result) && !result_has_failed(result))
        result->output = result->error_output = NULL;
    event_json_append(out, &slim);
}

static void hold(Escrow *escrow, Piece *piece, const Event *event)
{
    event_json_append(piece->events, event);
    tally_add(&piece->tally, &event->test_finished);
    run_show(escrow->run, event);
}

typedef struct {
    Escrow *escrow;
    Piece *piece;
} Holding;

static void hold_as_flaky(const Event *failure, void *data)
{
    const Holding *holding = data;
    Run *run = holding->escrow->run;
    g_autofree char *message = NULL;
    Event event = {EVENT_TEST_FINISHED, run_now(run),
                   .test_finished =
                       flaky_result(&failure->test_finished,
                                    "it failed on a worker that was then lost, and not on the next",
                                    run->settings->flaky == FLAKY_PASS, &message)};
    hold(holding->escrow, holding->piece, &event);
}

static void hand_in(Escrow *escrow, Piece *piece)
{
    g_autoptr(GString) events = g_string_new(NULL);
    each_result(piece->events->str, append_for_others, events);
    piece->is_sealed = true;
    queue_hand_in(escrow->queue, piece->name, &piece->tally, events->str);
}

/* A host's own trouble is this worker's. Anything else, such as a skipped explicit test, every
 * worker may report, and it counts once. */
static void take_loose(Escrow *escrow, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    bool is_own =
        event->lane > 0 && result->outcome == OUTCOME_FAILED && result->failure == FAILURE_ERROR;
    g_autofree char *hash = hash_spelled(hash_text(
        result->name, hash_text(is_own ? escrow->run->id : result->suite, result->outcome)));
    int repeat = GPOINTER_TO_INT(g_hash_table_lookup(escrow->repeats, hash));
    g_hash_table_insert(escrow->repeats, g_strdup(hash), GINT_TO_POINTER(repeat + 1));
    Piece *piece = add_piece(escrow, g_strdup_printf("x%s-%d", hash, repeat), NULL);
    hold(escrow, piece, event);
    hand_in(escrow, piece);
}

/* An error in a batch goes with its first unit. */
static Piece *piece_for(const Escrow *escrow, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    g_autofree char *own = key_of(result->suite, result->unit);
    Piece *piece = g_hash_table_lookup(escrow->open, own);
    const Station *station = event->lane > 0 ? escrow->run->stations->pdata[event->lane - 1] : NULL;
    if (piece != NULL || station == NULL || station->lease == NULL ||
        result->failure != FAILURE_ERROR)
        return piece;
    g_autofree char *first = key_of(station->subject->suite->label, station->unit_name);
    return g_hash_table_lookup(escrow->open, first);
}

void escrow_take(Escrow *escrow, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    Piece *piece = piece_for(escrow, event);
    if (piece == NULL) {
        take_loose(escrow, event);
        return;
    }
    const char *earlier = g_hash_table_lookup(piece->failures, result->name);
    if (earlier != NULL && result->outcome == OUTCOME_NOT_RUN)
        return;
    if (earlier != NULL && result->outcome != OUTCOME_FAILED) {
        each_result(earlier, hold_as_flaky, &(Holding){escrow, piece});
    } else {
        hold(escrow, piece, event);
        g_autoptr(GString) line = g_string_new(NULL);
        if (result->outcome == OUTCOME_FAILED) {
            append_for_others(event, line);
            queue_note_failure(escrow->queue, piece->name, line->str);
        }
    }
    g_hash_table_remove(piece->failures, result->name);
}

static void hold_as_it_was(const Event *failure, void *data)
{
    hold(((Holding *)data)->escrow, ((Holding *)data)->piece, failure);
}

void escrow_seal(Escrow *escrow, const Unit *unit, bool is_leaving)
{
    g_autofree char *key = key_of(unit->suite->label, unit->name);
    Piece *piece = g_hash_table_lookup(escrow->open, key);
    g_hash_table_remove(escrow->open, key);
    if (piece == NULL || escrow->run->stop == STOP_VOID)
        return;
    bool is_unfinished = piece->tally.not_run > 0 || g_hash_table_size(piece->failures) > 0;
    if (is_leaving && is_unfinished && piece->tally.failed == 0)
        return;
    GHashTableIter failures;
    g_hash_table_iter_init(&failures, piece->failures);
    for (void *line; g_hash_table_iter_next(&failures, NULL, &line);)
        each_result(line, hold_as_it_was, &(Holding){escrow, piece});
    hand_in(escrow, piece);
}

typedef struct {
    Run *run;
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
    if (release->adopted) {
        marked.usec = run_now(release->run);
        console_on_event(&marked, release->run->console);
    }
    run_record(release->run, &marked);
}

/* One that is not sealed claims a result more than it has, so that no merge takes it for whole. */
static void release_piece(void *name, void *value, void *data)
{
    Escrow *escrow = data;
    const Piece *piece = value;
    g_hash_table_add(escrow->reported, g_strdup(name));
    each_result(piece->events->str, release_result,
                &(Release){escrow->run, name, tally_total(&piece->tally) + !piece->is_sealed});
}

static void release_if_failed(const Event *event, void *release)
{
    if (event->test_finished.outcome == OUTCOME_FAILED &&
        event->test_finished.failure == FAILURE_TEST)
        release_result(event, release);
}

void escrow_settle(Escrow *escrow, const char *name, bool counts)
{
    Piece *piece = g_hash_table_lookup(escrow->pieces, name);
    if (piece != NULL && counts) {
        release_piece((char *)name, piece, escrow);
    } else if (piece != NULL && piece->unit != NULL) {
        run_notice(escrow->run, NOTICE_WARNING, "queue-reclaimed",
                   "another worker took over %s while this one was silent (see --worker-timeout), "
                   "so only that one's results count%s",
                   piece->unit->name,
                   piece->tally.failed > 0
                       ? ", but a test that failed here and passed there is flaky"
                       : "");
        /* A timeout may come of the stall itself. */
        each_result(piece->events->str, release_if_failed,
                    &(Release){escrow->run, name, tally_total(&piece->tally) + 1});
    }
    g_hash_table_remove(escrow->pieces, name);
}

static void count_one(const Event *event, void *count)
{
    (*(int64_t *)count)++;
}

void escrow_adopt(Escrow *escrow, const char *piece, const char *events)
{
    Release release = {escrow->run, piece, .adopted = true};
    if (!g_hash_table_add(escrow->reported, g_strdup(piece)))
        return;
    each_result(events, count_one, &release.size);
    each_result(events, release_result, &release);
}

void escrow_close(Escrow *escrow)
{
    g_hash_table_foreach(escrow->pieces, release_piece, escrow);
    g_hash_table_remove_all(escrow->open);
    g_hash_table_remove_all(escrow->pieces);
}
