/* The process inside a lane that starts, signals and reaps all the others. */
#pragma once
#include "lane/net/network.h"

/* Answers requests (lane/channel.h) until the dispatcher goes or SIGHUP says that the keeper has,
 * then ends every process. SIGCHLD and SIGHUP must be blocked. */
void agent_serve(Network *network);
