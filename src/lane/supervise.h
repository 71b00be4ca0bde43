/* Runs a command so that it cannot go on once this process has been killed. */
#pragma once
#include "base/error.h"

/* The command shares our terminal and standard descriptors, and gets the INT, TERM and HUP that are
 * sent to us. Our other descriptors stay open until it has ended, even after a KILL. Daemons that
 * it leaves when it ends by itself are left alone.
 *
 * Returns what a shell would: its exit code, 128 plus its signal, or 127 or 126 when it is missing
 * or cannot run. */
int supervise_command(char **arguments, GError **error);
