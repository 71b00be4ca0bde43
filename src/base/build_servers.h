/* The servers that `dotnet` leaves running, so that the next build is quick. */
#pragma once
#include <sys/types.h>

/* "VBCSCompiler", "MSBuild node" or "Razor server" for a process with these arguments; else NULL.
 */
const char *build_server_name(char **arguments);

/* Signals each process of that group that is no such server. Returns how many there are. */
int signal_all_but_build_servers(pid_t group, int signal_number);
