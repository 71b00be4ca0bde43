/* The servers that `dotnet` leaves running, so that the next build is quick. */
#pragma once
#include <sys/types.h>

/* Signals each process of that group that is no such server. Returns how many there are. */
int signal_all_but_build_servers(pid_t group, int signal_number);
