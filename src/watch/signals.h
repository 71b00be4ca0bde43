/* The watcher's signals, which it reads in its loop so that it can put the terminal back. */
#pragma once

/* Blocks them, and returns a descriptor for signals_read; -1 and errno on failure. */
int signals_open(void);

/* 0 for none. */
int signals_read(int fd);

/* Does what the SIGTSTP that was read would have done. Returns when the process is continued. */
void signals_suspend(void);
