/* One command in a lane, with every service of lanes.ini. */
#pragma once
#include "run/work/dispatcher.h"

/* Returns the command's code as a shell would. */
int exec_command(Dispatcher *dispatcher, char **arguments, GError **error);
