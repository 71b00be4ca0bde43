/* Reads the claims of a trial's hosts as the things that they use. */
#pragma once
#include "model/footprint.h"
#include "run/monitor/claims.h"

typedef struct {
    const SharingRules *rules;
    Config *no_config;
    SharingRules *own_rules; /* lanes' own, without the user's [shared] sections */
} ClaimReader;

ClaimReader claim_reader_make(const ClaimMonitor *monitor);
void claim_reader_clear(ClaimReader *reader);

/* Leaves out what lanes itself gives the slot, and the machine's daemons. */
void claim_reader_add(const ClaimReader *reader, const Slot *slot, const Claim *claim,
                      Footprint *footprint);
