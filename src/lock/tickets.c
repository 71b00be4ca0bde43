#include "lock/tickets.h"

#include <fcntl.h>

#define PID_RANGE (INT64_C(1) << 22) /* the kernel's limit */

Ticket ticket_floor(Ticket ticket)
{
    return ticket - ticket % PID_RANGE;
}

Ticket ticket_behind(Ticket last, pid_t pid)
{
    return ticket_floor(last) + PID_RANGE + pid;
}

pid_t ticket_pid(Ticket ticket)
{
    return (pid_t)(ticket % PID_RANGE);
}

static struct flock range(short type, int level, Mark mark, Ticket from, Ticket before)
{
    /* The first region is left out, for other programs that lock the folder's start. */
    off_t region = (1 + 2 * level + (int)mark) * TICKET_END;
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = region + from, .l_len = before - from};
}

bool ticket_mark(int fd, int level, Mark mark, Ticket ticket)
{
    struct flock byte = range(F_RDLCK, level, mark, ticket, ticket + 1);
    return fcntl(fd, F_OFD_SETLK, &byte) == 0;
}

void ticket_unmark(int fd, int level, Mark mark, Ticket ticket)
{
    struct flock byte = range(F_UNLCK, level, mark, ticket, ticket + 1);
    fcntl(fd, F_OFD_SETLK, &byte);
}

/* One of the marked tickets in the range, or 0. */
static Ticket find(int fd, int level, Mark mark, Ticket from, Ticket before)
{
    struct flock asked = range(F_WRLCK, level, mark, from, before), found = asked;
    if (from >= before || fcntl(fd, F_OFD_GETLK, &found) != 0 || found.l_type == F_UNLCK ||
        found.l_len != 1)
        return 0;
    return from + (found.l_start - asked.l_start);
}

bool tickets_any(int fd, int level, Mark mark, Ticket from, Ticket before)
{
    return find(fd, level, mark, from, before) != 0;
}

GArray *tickets_list(int fd, int level, Mark mark)
{
    GArray *tickets = g_array_new(false, false, sizeof(Ticket));
    for (Ticket from = 1, first; (first = find(fd, level, mark, from, TICKET_END)) != 0;) {
        for (Ticket earlier; (earlier = find(fd, level, mark, from, first)) != 0;)
            first = earlier;
        g_array_append_val(tickets, first);
        from = first + 1;
    }
    return tickets;
}
