/* The requests that a trial makes in one lane, each as a Unit. */
#pragma once
#include "model/trial.h"
#include "run/subject.h"

/* What a request for those Tests, which are of one suite, needs. */
Unit *leg_new(const Run *run, const GPtrArray *tests);

/* For the victim's lane, and for the second lane of a TRIAL_LANE. */
GPtrArray *legs_of_victim(const Run *run, const Trial *trial, const Target *victim);
GPtrArray *legs_of_others(const Run *run, const Trial *trial, const Target *victim);
