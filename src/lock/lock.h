/* The build lock of a folder: first come, first served, and either exclusive or shared. */
#pragma once
#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct Lock Lock;

/* Takes the last ticket in the queue. Under a process that holds this lock, that is a queue of the
 * processes under holders. Fails with EXIT_SETUP. */
Lock *lock_join(const char *folder, bool exclusive, GError **error);
/* Gives up the ticket, once every copy of lock_fd is closed too. */
void lock_free(Lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lock, lock_free)

/* Who has to finish first, in words, for the caller to free; NULL when nobody does. */
char *lock_obstacle(const Lock *lock);

/* Returns once the lock is held, and puts that in the environment for nested commands. Fails with
 * EXIT_CANCELLED when `cancel_fd` becomes readable, and with EXIT_SETUP after `limit_usec`, unless
 * that is 0. */
bool lock_wait(Lock *lock, int64_t limit_usec, int cancel_fd, GError **error);

/* Turns an exclusive hold into a shared one, with no gap. */
void lock_share(Lock *lock);

/* Closes on exec. Whoever is given a copy keeps the ticket. */
int lock_fd(const Lock *lock);

/* Whether anyone holds it or waits for it, other than the holders above this process. */
bool lock_is_busy(const char *folder);

typedef struct {
    pid_t pid;
    char *command; /* "lanes run", without flags, which may hold secrets */
    bool exclusive;
    bool holds;
    bool nested;
} LockEntry;

/* The LockEntries: holders and waiters in order of arrival, then the nested ones. */
GArray *lock_entries(const char *folder, GError **error);
