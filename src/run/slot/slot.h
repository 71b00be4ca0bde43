/* The state of a run's lanes. A slot is one lane's place in the run: it outlasts the lane itself,
 * its hosts and its services. Between its making and its end, each group of members is written only
 * by the file that it names. */
#pragma once
#include "drivers/host.h"
#include "run/plan/plan.h"
#include "run/slot/step_pipe.h"
#include "run/slot/write_back.h"
#include "services/cleanup.h"
#include "services/ledger.h"
#include "services/screenshot.h"
#include "services/service.h"

typedef struct Slot Slot;

/* How slots tell the monitors, which are above them. */
typedef struct {
    /* A host for the suite is about to start, or has exited. */
    void (*host_changed)(const PlannedSuite *planned, void *data);
    /* The slot's host has exited. Returns whether its tool has put the assemblies back. */
    bool (*take_coverage)(Slot *slot, void *data);
    /* Its host is about to be asked for those Tests, or with NULL which tests there are; and it has
     * answered. */
    void (*requested)(const Slot *slot, const GPtrArray *tests, void *data);
    void (*answered)(const Slot *slot, void *data);
    /* As in ClaimListener. */
    void (*claimed)(Slot *slot, const Claim *claim, void *data);
    void (*process_ended)(const Slot *slot, int process, void *data);
    /* Whether a host that still runs has written in the suite's real output folder. */
    bool (*owns_output)(const PlannedSuite *planned, void *data);
    /* May add to the message of a failure in that slot. */
    void (*add_hints)(const Slot *slot, GString *message, void *data);
    void *data;
} SlotListener;

/* How a service has fared in the whole run. */
typedef struct {
    bool is_prepared;
    int failed_starts; /* in a row */
    char *ended_by;    /* why no more units get it, or NULL */
} ServiceStatus;

/* The same for one that makes something outside the lanes. */
typedef struct {
    bool is_checked;    /* its server was there, or is to be waited for */
    char **servers;     /* what Claims call that server; NULL until it has had a database */
    GArray *leftovers;  /* of earlier runs; NULL until they have been looked for */
    int64_t removed_at; /* when a `stop` or a `drop` last ended */
    bool has_warned;    /* with the command's error, which is the same for the rest */
} OutsideStatus;

typedef struct {
    /* pool.c */
    const Plan *plan;
    SlotListener listener;
    Isolation isolation;
    GArray *mounts;
    char **reserved; /* as in LaneSpec */
    GPtrArray *slots;
    Slot *preparing; /* lane 0; NULL when no service is prepared */
    WriteBack *write_back;
    char *outside_folder; /* holds the data folders of services outside the lanes; or NULL */
    /* lanes.c */
    bool is_sealed; /* lanes were to have a way out, and have none */
    /* output_copies.c */
    GHashTable *output_copies; /* PlannedSuite -> how far it has got */
    /* services.c */
    ServiceStatus services[MAX_SERVICES];
    /* outside.c */
    OutsideStatus outside[MAX_SERVICES];
} SlotPool;

typedef struct {
    int threads;     /* of its hosts; 0 for their suite's */
    bool keeps_host; /* whatever the suite's policy is */
    bool is_outside; /* its lane has no isolation and no service */
    bool is_trial;
    bool computes_long, is_apart; /* as the scheduler says of its batch */
} SlotOptions;

/* What a slot works on, or did last. */
typedef struct {
    const PlannedSuite *planned;
    const char *unit_name; /* that has started last, or else its batch's first */
    Needs needs;
    SlotOptions options;
} SlotWork;

typedef struct {
    Host *host; /* NULL for none */
    const PlannedSuite *planned;
    int threads; /* as its slot had when it started */
    int64_t started_at;
    int64_t start_usec; /* how long it took to get ready; 0 until then */
    bool is_used;       /* it has been given a request */
    int requests;       /* for tests */
    bool is_restored;   /* its coverage tool has put the assemblies back */
    bool is_loss_known; /* whoever made its last request has dealt with its end */
} SlotHost;

typedef struct {
    /* lanes.c */
    const ServiceConfig *config;
    Placement placement;
    int reservation_fd; /* keeps its port ours; or -1 */
    /* services.c */
    Service *service; /* NULL while it does not run */
    bool was_ready;
    bool has_served; /* a request */
    bool must_stop;  /* before the lane's next request */
} SlotService;

/* A slot's container or database, which outlasts its lane. */
typedef struct {
    ServiceSite site;   /* has a lane while the service does */
    char **variables;   /* of that site */
    Cleanup *cleanup;   /* NULL when nothing is to be removed */
    LedgerEntry *entry; /* may be NULL */
    bool is_made;
    bool is_left; /* its last removal failed */
} OutsideService;

struct Slot {
    /* slot.c */
    SlotPool *pool;
    const RunInfo *info;
    Recorder *recorder;
    int number; /* from 1; 0 for the one that prepares services */
    SlotWork work;
    bool is_busy;

    /* lanes.c */
    char *folder; /* lane-N in the results */
    Lane *lane;   /* NULL until it is first needed */
    NetworkMode lane_network;
    bool is_lane_outside;
    bool is_written_back; /* what tests leave in its lane */
    ServiceSite service_site;
    char **variables;
    GArray *services; /* of SlotService, in the order of lanes.ini */
    StepPipe *steps;

    /* environment.c */
    GHashTable *suite_variables; /* PlannedSuite -> those of its hosts in this lane; or NULL */

    /* outside.c */
    OutsideService outside[MAX_SERVICES];

    /* hosts.c */
    HostSite site;
    SlotHost current, spare;
    bool has_worked;
    bool is_dirty;       /* its lane has files that no new host may find */
    int hosts, requests; /* that have had tests so far */
    int64_t position;    /* of the last Unit that it has sent to a host */

    /* result_details.c */
    ConnectFailures connect_failures;
    Screen screen; /* since its last result */
    int64_t screen_seen_at;
    bool holds_screen; /* as it was when a host was found to hang */
};

Slot *slot_new(SlotPool *pool, int number);

void slot_begin_work(Slot *slot, SlotWork work);
void slot_note_unit(Slot *slot, const Unit *unit);
void slot_end_work(Slot *slot);

/* Whether its lane is alive, is not dirty and is of the kind that its work needs. */
bool slot_has_usable_lane(const Slot *slot);

static inline SlotService *slot_service(const Slot *slot, size_t index)
{
    return &g_array_index(slot->services, SlotService, index);
}

static inline Slot *pool_slot(const SlotPool *pool, size_t index)
{
    return pool->slots->pdata[index];
}
