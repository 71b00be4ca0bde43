/* Keeps a run within the machine: sets its budget, and gives back the hosts that break it. */
#pragma once

#include "run/station.h"

/* Whether lanes come and go by what the machine has room for. */
bool governor_is_auto(const Run *run);

/* Makes run->admission for a new run->scheduler, and fills in the selection's budget. */
void governor_start(Run *run, TestsSelected *selection);

/* Once the subject's units have their demands: those above the whole budget are to run alone. */
void governor_review(Run *run, const Subject *subject);

/* When its batch has ended: replaces a host whose memory keeps growing. */
void governor_weigh_host(Station *station);

/* For an idle station: ends its host and services if their memory is needed. */
void governor_tend(Station *station);
