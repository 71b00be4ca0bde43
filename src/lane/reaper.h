/* Once its keeper has been killed, the held calls of an agent fail, and with them its search for
 * the lane's processes. Without a pid namespace it therefore needs a parent whose calls are not
 * held. */
#pragma once
#include <stdbool.h>

/* Forks, and returns in the child; false if there is none. The parent closes its descriptors, and
 * ends every process below it when the child exits or SIGHUP comes. Both signals must be blocked.
 */
bool reaper_start(void);
