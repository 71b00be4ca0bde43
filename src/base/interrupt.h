/* INT, TERM and HUP, as a request to stop. */
#pragma once
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns a descriptor that becomes readable, and stays so, at the first of those signals. A second
 * one exits at once. Also ignores the signals that a failed write raises. */
int interrupt_watch(void);

/* Makes that descriptor readable after this long too, so that a blocking step ends. */
void interrupt_after(int64_t usec);

/* "SIGINT", or NULL while none has come. */
const char *interrupt_name(void);

/* Stops a run whose results nobody wants any more, if that is allowed before interrupt_watch. */
#define INTERRUPT_QUIETLY SIGUSR1
void interrupt_allow_quiet(void);
bool interrupt_is_quiet(void);

/* From now on those signals, and QUIT and WINCH, only wait to be taken. */
void interrupt_divert(void);
/* One that has come, or 0. */
int interrupt_take_diverted(void);
