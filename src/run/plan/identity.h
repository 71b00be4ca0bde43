/* What the shards or the workers of one run have to agree on. */
#pragma once

#include "config/inputs.h"
#include "run/plan/plan.h"

/* What tells this whole from any other, but for its plan. identity_clear frees the hashes. */
SharePlanned identity_describe(const Plan *plan, const GArray *weighted);
void identity_clear(SharePlanned *share);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SharePlanned, identity_clear)

/* Adds the settings, options and variables that are given to that suite alone. */
void identity_add_suite(Inputs *inputs, const PlannedSuite *planned);
/* For Inputs. */
char **identity_local_folders(const Plan *plan);
