/* A suite that is unchanged, and so quick that discovery would be most of its time, runs whole in
 * one request. Its host finds the tests, so none is missed; its listing says what to expect. It is
 * discovered only if that request leaves a listed test without a result. */
#pragma once
#include "run/jobs.h"
#include "run/listings.h"

/* Whether the run has any use for the subject's listing to this end. */
bool express_is_allowed(const Run *run, const Subject *subject);

/* Whether the history says that the listed tests pass, and are quick enough. */
bool express_pays(const Run *run, const Subject *subject, const Listing *listing);

/* Discovers the suite if the job needs that first. Returns true for as long as the job has to wait.
 */
bool express_holds_back(Jobs *jobs, const Job *job);

/* Returns true when it has settled the job, or put others in its place. */
bool express_takes_over(Jobs *jobs, const Job *job);
