#include "run/governor.h"

#include "base/text.h"
#include "lane/limits.h"
#include "run/provision.h"

#define USUAL_SHARE_PERCENT 80
/* A host is replaced when this many batches in a row have added to it, and this much in all. */
#define MOST_RISES 3
#define LEAK_BYTES (INT64_C(512) << 20)

bool governor_is_auto(const Run *run)
{
    /* A seed and a replay fix each unit's lane, and lanes that share ports get one a core. */
    return run->settings->jobs == JOBS_AUTO && !run_shares_network(run) &&
           run->settings->shuffle == 0 && run->request->replay == NULL &&
           !run->request->is_inquiry && !run->is_survey;
}

void governor_start(Run *run, TestsSelected *selection)
{
    bool is_auto = run->settings->jobs == JOBS_AUTO;
    if (run->memory_bytes == 0)
        run->memory_bytes = run->settings->memory_bytes > 0 ? run->settings->memory_bytes
                            : is_auto ? memory_usable() / 100 * USUAL_SHARE_PERCENT
                                      : 0;
    Budget budget = {run->width, run->cores, governor_is_auto(run) ? run->width : 0,
                     run->memory_bytes};
    g_clear_pointer(&run->admission, admission_free);
    run->admission = admission_new(budget);
    scheduler_govern(run->scheduler, run->admission);
    int fewest = MAX_JOBS, most = 0;
    for (size_t i = 0; i < run->subjects->len; i++) {
        const Subject *subject = run->subjects->pdata[i];
        admission_set_threads(run->admission, subject->suite, subject->catalog->threads);
        fewest = subject->units->len > 0 ? MIN(fewest, subject->catalog->threads) : fewest;
        most = subject->units->len > 0 ? MAX(most, subject->catalog->threads) : most;
    }
    selection->is_auto = budget.threads > 0;
    if (selection->is_auto)
        selection->lanes = MIN(selection->lanes, MAX(budget.threads / MAX(fewest, 1), 1));
    selection->threads = selection->is_auto
                             ? MAX(MIN(budget.threads, selection->lanes * most), most)
                             : selection->lanes * most;
    selection->memory_bytes = run->memory_bytes;
}

void governor_review(Run *run, const Subject *subject)
{
    for (size_t i = 0; run->memory_bytes > 0 && i < subject_agenda(subject)->len; i++) {
        Unit *unit = subject_agenda(subject)->pdata[i];
        if (unit->demand.peak_bytes <= run->memory_bytes)
            continue;
        unit->alone = true;
        g_autofree char *peak = text_size(unit->demand.peak_bytes),
                        *budget = text_size(run->memory_bytes);
        if (run->oversized_units++ == 0)
            run_notice(
                run, NOTICE_WARNING, "over-budget",
                "%s has taken %s, more than the budget of %s (--memory). Such units run alone.",
                unit->name, peak, budget);
    }
}

void governor_weigh_host(Station *station)
{
    Berth *berth = &station->current;
    int64_t bytes = station->usage.resident_bytes;
    if (berth->requests == 0 || station->keeps_host || station->run->settings->hosts == HOSTS_REUSE)
        return;
    berth->rises = berth->first_bytes > 0 && bytes > berth->last_bytes ? berth->rises + 1 : 0;
    berth->first_bytes = berth->first_bytes > 0 ? berth->first_bytes : bytes;
    berth->last_bytes = bytes;
    if (berth->rises < MOST_RISES || bytes - berth->first_bytes < LEAK_BYTES ||
        station->subject->suite->protocol == PROTOCOL_COMMAND)
        return;
    g_autofree char *size = text_size(bytes);
    run_notice(station->run, NOTICE_INFO, "host-replaced",
               "lane %d has grown with each batch, to %s, so it gets a new host", station->number,
               size);
    station->is_yielding = true;
}

void governor_tend(Station *station)
{
    Run *run = station->run;
    if (station->current.requests > 0 && run->settings->hosts != HOSTS_REUSE &&
        !station->keeps_host)
        station->is_yielding |= admission_wants_back(run->admission, station->number - 1);
    if (!station->is_yielding)
        return;
    station_retire(station, false);
    if (station->current.host != NULL || !provision_close(station, false))
        return;
    station->is_yielding = false;
    station->usage.resident_bytes = 0;
    admission_observe(run->admission, station->number - 1, (LaneLoad){0}, 0);
}
