/* The tests that each suite had when it was last discovered, kept in the state folder. They spare a
 * host for a suite in which --filter can select nothing. No test is ever run by a listing. */
#pragma once
#include "run/subject.h"

/* Fills the subject's catalog, and returns true, when its discovery can be left out. */
bool listing_stands_in(Run *run, Subject *subject);

/* After a discovery. A listing that cannot be written is no error. */
void listing_store(const Run *run, const Subject *subject);
