/* The lock's queue as the kernel keeps it: one-byte read locks on a folder. The kernel drops a lock
 * with the last copy of its descriptor, so nothing is ever stale, and a read-only tree will do. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A number in the order of arrival, then a pid. Later tickets are greater, and none is 0. */
typedef int64_t Ticket;
#define TICKET_END (INT64_C(1) << 56)

/* Those who run under a holder queue among themselves, one level deeper. */
enum {
    TICKET_LEVELS = 32
};

/* Everyone marks a ticket as present. Those who need the lock alone mark it as exclusive too. */
typedef enum {
    MARK_PRESENT,
    MARK_EXCLUSIVE,
} Mark;

/* The ticket of `pid` behind `last`, which is 0 for an empty queue. */
Ticket ticket_behind(Ticket last, pid_t pid);
/* The least of the tickets that drew the same number. */
Ticket ticket_floor(Ticket ticket);
pid_t ticket_pid(Ticket ticket);

/* Sets errno on failure. */
bool ticket_mark(int fd, int level, Mark mark, Ticket ticket);
void ticket_unmark(int fd, int level, Mark mark, Ticket ticket);

/* These two see every mark but those made through `fd`. */
bool tickets_any(int fd, int level, Mark mark, Ticket from, Ticket before);
/* The Tickets, in order. */
GArray *tickets_list(int fd, int level, Mark mark);
