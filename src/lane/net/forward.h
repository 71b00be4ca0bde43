/* Copies bytes both ways between two TCP sockets, on the main loop. */
#pragma once

/* Takes both, which do not block. `dialed` may still be connecting. The end of either's bytes, or
 * its reset, is passed on to the other. */
void forward_start(int accepted, int dialed);
