/* How the keeper asks the dispatcher whether a held call may go on. */
#pragma once
#include "lane/calls/trap.h"
#include "model/claim.h"

typedef struct Call Call;

/* Returns an outcome as for trap_answer, or CALL_HELD. */
typedef int (*CallHandler)(Call *call);

struct Call {
    TrappedCall trapped;
    CallHandler handler;
    int process;  /* as in Claim; negative until call_process has read it */
    int kept_fd;  /* what the handler wants again if the call is held only for a moment; or -1 */
    bool deletes; /* as in Claim */
    /* The rest is for call.c. */
    GPtrArray *claims; /* the last is awaited while it is held, and the others are allowed */
    ClaimKind awaited;
    unsigned kept_timer;
};

/* Reads the dispatcher's answers on the main loop from now on. */
void calls_serve(void);

/* Lets the handler deal with the call, now and each time that a claim of it is allowed. */
void call_handle(const TrappedCall *trapped, CallHandler handler);

int call_process(Call *call);

/* Whether the call may do that. If not, the claim has been made, and the handler has to return
 * CALL_HELD. */
bool call_claim(Call *call, ClaimKind kind, const char *name);

/* The same without making the claim. With a NULL `name`, whether the whole kind is allowed. */
bool call_is_allowed(Call *call, ClaimKind kind, const char *name);

/* Whether the process has been allowed that for good. */
bool claim_is_remembered(int process, ClaimKind kind, const char *name);

/* Makes a claim for what a process has done already. */
void claim_late(int process, ClaimKind kind, const char *name);
