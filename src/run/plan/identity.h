/* What the shards or the workers of one run have to agree on. */
#pragma once

#include "run/plan/plan.h"

/* What tells this whole from any other, but for its plan. identity_clear frees the hashes. */
SharePlanned identity_describe(const Plan *plan, const GArray *weighted);
void identity_clear(SharePlanned *share);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SharePlanned, identity_clear)
