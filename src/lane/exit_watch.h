/* The end of a process in a lane that is no child of the lane's agent. */
#pragma once
#include <glib.h>

/* A descriptor that becomes readable when it exits, or -1. The process was started with `variable`
 * ("NAME=value"), by a parent that has `parent_argument` among its arguments. */
int exit_watch_open(const char *variable, const char *parent_argument);

/* As waitpid gave it to its parent. -1 before that, and on kernels older than 6.15. */
int exit_watch_status(int fd);
