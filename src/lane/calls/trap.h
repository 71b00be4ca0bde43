/* System calls of a lane's processes, each held by the kernel until the keeper answers it. */
#pragma once
#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Holds those calls of this process and of all that it starts. Returns the descriptor through which
 * they are answered, or -1. Without the privilege of a namespace's first process, setuid programs
 * lose theirs. */
int trap_install(const int *numbers, size_t count, GError **error);

typedef struct {
    int trap;
    uint64_t id;
    pid_t thread;
    int number;
    uint64_t arguments[6];
} TrappedCall;

/* Takes the next call. Each that it returns true for needs one trap_answer. */
bool trap_receive(int trap, TrappedCall *call);

/* Copies from the caller's memory, at the address in that argument. Returns how much it could. */
size_t trap_read(const TrappedCall *call, int argument, void *out, size_t size);

/* Whether the system lets this process do that to its children. */
bool trap_can_read_children(GError **error);

/* The other way. Returns whether it could copy all. */
bool trap_write(const TrappedCall *call, int argument, const void *bytes, size_t size);

/* False once its thread has been killed. */
bool trap_is_waiting(const TrappedCall *call);

enum {
    CALL_PROCEED = -1,
    CALL_HELD = -2,     /* for a handler to return: it is called again when its claim is allowed */
    CALL_ANSWERED = -3, /* the same, after trap_answer_with_fd */
};

/* `outcome` is 0, an errno, or CALL_PROCEED to let the kernel make the call. */
void trap_answer(const TrappedCall *call, int outcome);

/* Gives the caller a copy of the descriptor as its result. Returns its number there; or -1, with
 * the call still held. */
int trap_answer_with_fd(const TrappedCall *call, int fd, bool closes_on_exec);

/* Marks this process and all that it starts with an id, and reads a thread's mark back; 0 for none.
 */
void trap_mark_process(int id);
int trap_mark_of(pid_t thread);
