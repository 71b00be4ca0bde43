#include "run/discovery.h"

#include "base/hash.h"
#include "base/text.h"
#include "drivers/coverage/output_copy.h"
#include "run/express.h"
#include "run/gates.h"
#include "run/guard.h"

#define ALLOWANCE_USEC (30 * G_TIME_SPAN_SECOND)
#define MAX_WARNINGS 10

struct Discovery {
    Station *station;
    Subject *subject;
    HostMode mode;
    Host *host; /* while it answers */
    int64_t asked_at, usec;
    int warnings;
};

Discovery *discovery_new(Station *station, Subject *subject)
{
    Discovery *discovery = g_new(Discovery, 1);
    *discovery = (Discovery){station, subject, HOST_MODE_ROWS};
    return discovery;
}

void discovery_free(Discovery *discovery)
{
    if (discovery->host != NULL)
        host_detach(discovery->host);
    g_free(discovery);
}

static void on_logged(const char *text, bool is_error, void *data)
{
    Discovery *discovery = data;
    if (is_error)
        g_string_append_printf(discovery->subject->discovery_errors, "%s\n", text);
    else if (discovery->mode == HOST_MODE_ROWS && discovery->warnings++ < MAX_WARNINGS)
        run_notice(discovery->station->run, NOTICE_WARNING, "discovery", "%s: %s",
                   discovery->subject->suite->label, text);
}

static bool give_up(Discovery *discovery, const char *what, const char *details)
{
    g_autofree char *rest = g_strstrip(g_strdup(details != NULL ? details : ""));
    g_autoptr(GError) error = NULL;
    fail(&error, EXIT_SETUP, "cannot find the tests of %s%s%s%s", discovery->subject->suite->label,
         what, rest[0] != '\0' ? ":\n" : "", rest);
    run_fail(discovery->station->run, error);
    return true;
}

static bool ask(Discovery *discovery)
{
    static const HostListener listener = {.logged = on_logged};
    Station *station = discovery->station;
    g_autoptr(GError) error = NULL;
    discovery->host = station_acquire(station, discovery->subject, discovery->mode, &error);
    if (error != NULL) {
        run_fail(station->run, error);
        return true;
    }
    if (discovery->host != NULL) {
        discovery->asked_at = run_now(station->run);
        host_discover(discovery->host, &listener, discovery);
    }
    return false;
}

static void announce(Run *run, Subject *subject)
{
    subject->binaries = run->results != NULL ? guard_hash_binaries(subject) : 0;
    const Suite *suite = subject->suite;
    g_autofree char *binaries = run->results != NULL ? hash_spelled(subject->binaries) : NULL;
    run_emit(run,
             &(Event){EVENT_SUITE_FOUND,
                      .suite_found = {suite->label, suite->name, suite->path,
                                      suite->target_framework, framework_name(suite->framework),
                                      protocol_name(suite->protocol), subject->history_key,
                                      suite->project, binaries, gates_minimum(run, subject)}});
    if (subject->catalog->tests->len == 0)
        run_notice(run, NOTICE_WARNING, "no-tests", "%s has no tests", suite->label);
}

static bool take_answer(Discovery *discovery)
{
    Subject *subject = discovery->subject;
    Run *run = discovery->station->run;
    host_detach(g_steal_pointer(&discovery->host));
    station_release(discovery->station);
    discovery->usec += run_now(run) - discovery->asked_at;
    if (subject->discovery_errors->len > 0 &&
        (subject->catalog->tests->len == 0 || subject->is_express || run->results == NULL))
        return give_up(discovery, "", subject->discovery_errors->str);
    if (discovery->mode == HOST_MODE_ROWS) {
        if (subject->is_express)
            catalog_confirm(subject->catalog);
        else
            catalog_complete(subject->catalog);
        discovery->mode = HOST_MODE_METHODS;
        if (subject->catalog->needs_method_ids && run->results != NULL)
            return ask(discovery);
    }
    if (!subject->is_express) {
        if (!output_copy_is_used(subject->catalog))
            listing_store(run, subject, discovery->usec);
        announce(run, subject);
    }
    return true;
}

bool discovery_is_spared(Run *run, Subject *subject)
{
    /* Code that no selected test reaches is still in the coverage, as not run. */
    if (subject->catalog->coverage != NULL)
        return false;
    bool may_be_express = express_is_allowed(run, subject);
    bool may_be_left_out = run->settings->filter != NULL && run->subjects->len > 1;
    g_autoptr(Listing) listing =
        may_be_express || may_be_left_out ? listing_read(run, subject) : NULL;
    if (listing == NULL)
        return false;
    subject->is_express = may_be_express && express_pays(run, subject, listing);
    if (!subject->is_express &&
        !listing_rules_out(listing, subject->catalog, run->settings->filter))
        return false;
    catalog_restore(subject->catalog, listing->tests);
    if (subject->is_express)
        catalog_complete(subject->catalog);
    announce(run, subject);
    return true;
}

bool discovery_advance(Discovery *discovery)
{
    if (discovery->host == NULL)
        return ask(discovery);
    if (host_has_answered(discovery->host))
        return take_answer(discovery);

    const Run *run = discovery->station->run;
    int64_t waited = run_now(run) - discovery->asked_at, limit = settings_timeout(run->settings, 0);
    bool overdue = limit > 0 && waited > limit + ALLOWANCE_USEC;
    if (host_state(discovery->host) != HOST_EXITED && !overdue)
        return false;
    g_autofree char *death = host_describe_death(discovery->host);
    g_autofree char *time = text_duration(waited);
    g_autofree char *what =
        death != NULL ? g_strconcat(": its host ", death, NULL)
                      : g_strconcat(": no answer came in ", time, " (see --timeout)", NULL);
    g_autofree char *output = host_output(discovery->host);
    return give_up(discovery, what, output);
}
