/* A run's own log in the state folder, by which other commands find it. It has every event of the
 * results' log, without the output of the tests that passed or were skipped. */
#pragma once
#include "model/event.h"

#define JOURNAL_RUNS "runs"
#define JOURNAL_LOG "events.jsonl"
#define JOURNAL_LIVE "live" /* locked by the run's process */

typedef struct Journal Journal;

/* From here until journal_free or the end of the process, the run counts as live. The process must
 * not use the run index meanwhile: closing any descriptor of the locked file would unlock it. */
Journal *journal_open(const char *state_folder, const char *run_id, GError **error);
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

/* An EventSink; `data` is the Journal. Nothing is written before journal_flush, which also puts the
 * journal back when it has been deleted: a second later, or once the run has finished. */
void journal_on_event(const Event *event, void *data);
bool journal_flush(Journal *journal, GError **error);
