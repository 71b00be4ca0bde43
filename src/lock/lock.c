#include "lock/lock.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/secrets.h"
#include "base/text.h"
#include "lane/proc_file.h"
#include "lock/tickets.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    POLL_MS = 20,
    MAX_BACK_OFF_USEC = 500,
    MAX_COMMAND_WORDS = 4,
};

struct Lock {
    int fd;
    bool exclusive;
    char *variable; /* names the tickets of the holders above a process */
    int level;
    /* Those of the holders above, then our own. Marking theirs too keeps the lock held for as long
     * as we run, should they end first. */
    Ticket tickets[TICKET_LEVELS];
};

static int open_folder(const char *folder, GError **error)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        fail_errno(error, EXIT_SETUP, "cannot open %s for its build lock", folder);
    return fd;
}

static bool mark_level(const Lock *lock, int level, bool exclusive)
{
    /* In this order, nobody who sees us present can take us for a sharer. */
    return (!exclusive || ticket_mark(lock->fd, level, MARK_EXCLUSIVE, lock->tickets[level])) &&
           ticket_mark(lock->fd, level, MARK_PRESENT, lock->tickets[level]);
}

static void unmark_level(const Lock *lock, int level)
{
    ticket_unmark(lock->fd, level, MARK_PRESENT, lock->tickets[level]);
    ticket_unmark(lock->fd, level, MARK_EXCLUSIVE, lock->tickets[level]);
}

/* A daemon keeps the variable after its holder has gone, so each ticket has to prove alive. */
static void join_holders(Lock *lock)
{
    const char *value = g_getenv(lock->variable);
    g_auto(GStrv) words = g_strsplit(value != NULL ? value : "", " ", TICKET_LEVELS - 1);
    for (; words[lock->level] != NULL; lock->level++) {
        Ticket *ticket = &lock->tickets[lock->level];
        if (!g_ascii_string_to_signed(words[lock->level], 10, 1, TICKET_END - 1, ticket, NULL))
            return;
        bool is_alone = tickets_any(lock->fd, lock->level, MARK_EXCLUSIVE, *ticket, *ticket + 1);
        if (!mark_level(lock, lock->level, lock->exclusive && is_alone) ||
            !tickets_any(lock->fd, lock->level, MARK_PRESENT, *ticket, *ticket + 1)) {
            unmark_level(lock, lock->level);
            return;
        }
    }
}

/* A ticket counts only if nobody is level with it or behind it once it is marked. So whoever comes
 * to stand before it was visible by then. */
static bool take_ticket(Lock *lock)
{
    Ticket *own = &lock->tickets[lock->level];
    for (;;) {
        g_autoptr(GArray) taken = tickets_list(lock->fd, lock->level, MARK_PRESENT);
        Ticket last = taken->len > 0 ? g_array_index(taken, Ticket, taken->len - 1) : 0;
        *own = ticket_behind(last, getpid());
        if (!mark_level(lock, lock->level, lock->exclusive))
            return false;
        if (!tickets_any(lock->fd, lock->level, MARK_PRESENT, ticket_floor(*own), TICKET_END))
            return true;
        unmark_level(lock, lock->level);
        g_usleep(g_random_int_range(0, MAX_BACK_OFF_USEC));
    }
}

static Lock *lock_open(const char *folder, bool exclusive, GError **error)
{
    g_autoptr(Lock) lock = NEW(Lock, .fd = open_folder(folder, error), .exclusive = exclusive);
    if (lock->fd < 0)
        return NULL;
    struct stat status = {0};
    fstat(lock->fd, &status);
    lock->variable =
        g_strdup_printf("LANES_HOLDER_%jx_%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    join_holders(lock);
    return g_steal_pointer(&lock);
}

Lock *lock_join(const char *folder, bool exclusive, GError **error)
{
    g_autoptr(Lock) lock = lock_open(folder, exclusive, error);
    if (lock == NULL || take_ticket(lock))
        return g_steal_pointer(&lock);
    fail_errno(error, EXIT_SETUP, "cannot lock %s (--no-lock runs without the lock)", folder);
    return NULL;
}

void lock_free(Lock *lock)
{
    fd_close(&lock->fd);
    g_free(lock->variable);
    g_free(lock);
}

static Mark mark_that_blocks(bool exclusive)
{
    return exclusive ? MARK_PRESENT : MARK_EXCLUSIVE;
}

static bool is_blocked(int fd, int level, Ticket ticket, bool exclusive)
{
    return tickets_any(fd, level, mark_that_blocks(exclusive), 1, ticket);
}

static char *command_of(pid_t pid)
{
    g_auto(GStrv) words = proc_arguments(pid);
    GString *command = g_string_new("lanes");
    /* The pid may be from another namespace, or its process gone while its lanes end. */
    bool is_ours = words[0] != NULL && g_str_has_suffix(words[0], "lanes");
    bool shows = true;
    for (size_t i = 1, shown = 0; is_ours && words[i] != NULL && shown < MAX_COMMAND_WORDS; i++) {
        shows = (shows && words[i][0] != '-') ||
                (g_str_equal(words[i], "--") && g_str_equal(words[1], "lock"));
        g_autofree char *masked = secrets_mask(words[i]);
        if (shows)
            text_append_printable(g_string_append_c(command, ' '), masked, TEXT_LINE);
        shown += shows;
    }
    return g_string_free(command, false);
}

char *lock_obstacle(const Lock *lock)
{
    g_autoptr(GArray) tickets =
        tickets_list(lock->fd, lock->level, mark_that_blocks(lock->exclusive));
    size_t ahead = 0;
    while (ahead < tickets->len &&
           g_array_index(tickets, Ticket, ahead) < lock->tickets[lock->level])
        ahead++;
    if (ahead == 0)
        return NULL;
    pid_t pid = ticket_pid(g_array_index(tickets, Ticket, 0));
    g_autofree char *command = command_of(pid);
    return ahead == 1 ? g_strdup_printf("`%s` (pid %d)", command, pid)
                      : g_strdup_printf("`%s` (pid %d) and %zu more", command, pid, ahead - 1);
}

static void export_tickets(const Lock *lock)
{
    g_autoptr(GString) value = g_string_new(NULL);
    for (int level = 0; level <= lock->level; level++)
        g_string_append_printf(value, "%s%" PRId64, level > 0 ? " " : "", lock->tickets[level]);
    g_setenv(lock->variable, value->str, true);
}

bool lock_wait(Lock *lock, int64_t limit_usec, int cancel_fd, GError **error)
{
    int64_t started = g_get_monotonic_time();
    while (is_blocked(lock->fd, lock->level, lock->tickets[lock->level], lock->exclusive)) {
        bool is_late = limit_usec > 0 && g_get_monotonic_time() - started >= limit_usec;
        g_autofree char *obstacle = is_late ? lock_obstacle(lock) : NULL;
        if (obstacle != NULL) {
            g_autofree char *limit = text_duration(limit_usec);
            return fail(error, EXIT_SETUP,
                        "waited %s (--lock-timeout) for the build lock, behind %s; "
                        "`lanes status` shows the queue",
                        limit, obstacle);
        }
        if (poll(&(struct pollfd){cancel_fd, POLLIN}, 1, POLL_MS) > 0)
            return fail(error, EXIT_CANCELLED, "stopped while waiting for the build lock");
    }
    export_tickets(lock);
    return true;
}

void lock_share(Lock *lock)
{
    lock->exclusive = false;
    for (int level = 0; level <= lock->level; level++)
        ticket_unmark(lock->fd, level, MARK_EXCLUSIVE, lock->tickets[level]);
}

int lock_fd(const Lock *lock)
{
    return lock->fd;
}

bool lock_is_busy(const char *folder)
{
    g_autoptr(Lock) lock = lock_open(folder, false, NULL);
    return lock != NULL && tickets_any(lock->fd, lock->level, MARK_PRESENT, 1, TICKET_END);
}

static void clear_entry(void *entry)
{
    g_free(((LockEntry *)entry)->command);
}

GArray *lock_entries(const char *folder, GError **error)
{
    autofd int fd = open_folder(folder, error);
    if (fd < 0)
        return NULL;
    GArray *entries = array_new(sizeof(LockEntry), clear_entry);
    for (int level = 0; level < TICKET_LEVELS; level++) {
        g_autoptr(GArray) tickets = tickets_list(fd, level, MARK_PRESENT);
        for (size_t i = 0; i < tickets->len; i++) {
            Ticket ticket = g_array_index(tickets, Ticket, i);
            bool exclusive = tickets_any(fd, level, MARK_EXCLUSIVE, ticket, ticket + 1);
            LockEntry entry = {ticket_pid(ticket), command_of(ticket_pid(ticket)), exclusive,
                               !is_blocked(fd, level, ticket, exclusive), level > 0};
            g_array_append_val(entries, entry);
        }
    }
    return entries;
}
