/* One command in a lane, with every service of lanes.ini. */
#pragma once
#include "run/context.h"

/* For a run whose stations are open. Returns the command's code as a shell would. */
int exec_command(Run *run, char **arguments, GError **error);
