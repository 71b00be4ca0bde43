/* The kernel's list of TCP sockets, with the ports that the lane's processes asked for. */
#pragma once
#include "lane/calls/call.h"

/* Whether that path is such a list, and the lane has ports that differ from those in it. */
bool port_list_is_at(const char *path);

/* For a call that opens one to read it. Returns as a CallHandler does. */
int port_list_handle_open(Call *call, const char *path, bool closes_on_exec);

/* The text of such a list, with each port as `shown` gives it. */
char *port_list_rewrite(const char *text, int (*shown)(int port));
