/* Root in a default container may not look into another user's process, such as PostgreSQL's. It
 * may become that user, though, which the keeper does while it answers that user's call. */
#pragma once
#include "lane/calls/trap.h"

/* Once, in a lane without a user namespace. Until then the keeper stays who it is. */
void caller_user_allow(void);

/* Returns whether the keeper has changed its user, so that caller_user_leave has to follow. */
bool caller_user_enter(const TrappedCall *call);
void caller_user_leave(void);
