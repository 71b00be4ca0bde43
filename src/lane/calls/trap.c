#include "lane/calls/trap.h"

#include "model/input_log.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OWN_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCH AUDIT_ARCH_AARCH64
#else
#error "lanes runs on x86-64 and Arm64"
#endif

/* Linux 5.19: once a call has been received, a signal no longer interrupts it. */
#define FLAG_WAIT_KILLABLE (1UL << 5)
/* Linux 6.6: the caller and the keeper hand one CPU to each other. */
#define SET_FLAGS SECCOMP_IOW(4, uint64_t)
#define FLAG_SYNC_WAKE_UP 1

static int install(const struct sock_fprog *program)
{
    unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    int fd =
        (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | FLAG_WAIT_KILLABLE, program);
    return fd < 0 && errno == EINVAL
               ? (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, program)
               : fd;
}

int trap_install(const int *numbers, size_t count, GError **error)
{
    g_autofree struct sock_filter *code = g_new(struct sock_filter, count + 9);
    struct sock_filter *at = code;
    *at++ =
        (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch));
    *at++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCH, 0, count + 5);
    *at++ =
        (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    /* The C library asks about an open descriptor in this way. */
    *at++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_newfstatat, 0, 3);
    *at++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                                         offsetof(struct seccomp_data, args[3]));
    *at++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, AT_EMPTY_PATH, count + 1, 0);
    *at++ =
        (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i < count; i++)
        *at++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, numbers[i], count - i, 0);
    *at++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    *at++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);

    struct sock_fprog program = {at - code, code};
    int fd = install(&program);
    if (fd < 0 && errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        fd = install(&program);
    if (fd >= 0)
        ioctl(fd, SET_FLAGS, FLAG_SYNC_WAKE_UP);
    else if (errno == EBUSY)
        fail(error, EXIT_SETUP,
             "another program, such as an outer lane, already watches system calls");
    else
        fail_errno(error, EXIT_SETUP, "the kernel refused a seccomp filter");
    return fd;
}

bool trap_receive(int trap, TrappedCall *call)
{
    struct seccomp_notif notification = {0};
    if (ioctl(trap, SECCOMP_IOCTL_NOTIF_RECV, &notification) < 0)
        return false;
    *call = (TrappedCall){trap, notification.id, (pid_t)notification.pid, notification.data.nr};
    memcpy(call->arguments, notification.data.args, sizeof call->arguments);
    return true;
}

size_t trap_read(const TrappedCall *call, int argument, void *out, size_t size)
{
    struct iovec here = {out, size}, there = {GSIZE_TO_POINTER(call->arguments[argument]), size};
    ssize_t copied = process_vm_readv(call->thread, &here, 1, &there, 1, 0);
    return MAX(copied, 0);
}

bool trap_can_read_children(GError **error)
{
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == parent)
            pause();
        _exit(EXIT_FAILURE);
    }
    TrappedCall call = {.thread = child, .arguments = {GPOINTER_TO_SIZE(&parent)}};
    bool can_read = (child > 0 && trap_read(&call, 0, &(pid_t){0}, sizeof parent) > 0) ||
                    fail_errno(error, EXIT_SETUP, "cannot read the memory of a child process");
    if (child > 0 && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);
    return can_read;
}

bool trap_write(const TrappedCall *call, int argument, const void *bytes, size_t size)
{
    struct iovec here = {(void *)bytes, size};
    struct iovec there = {GSIZE_TO_POINTER(call->arguments[argument]), size};
    return trap_is_waiting(call) &&
           process_vm_writev(call->thread, &here, 1, &there, 1, 0) == (ssize_t)size;
}

bool trap_is_waiting(const TrappedCall *call)
{
    return ioctl(call->trap, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

void trap_answer(const TrappedCall *call, int outcome)
{
    struct seccomp_notif_resp answer = {
        .id = call->id,
        .error = outcome == CALL_PROCEED ? 0 : -outcome,
        .flags = outcome == CALL_PROCEED ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0};
    ioctl(call->trap, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

int trap_answer_with_fd(const TrappedCall *call, int fd, bool closes_on_exec)
{
    struct seccomp_notif_addfd request = {
        .id = call->id, .srcfd = fd, .newfd_flags = closes_on_exec ? O_CLOEXEC : 0};
    struct seccomp_notif_resp answer = {
        .id = call->id, .val = ioctl(call->trap, SECCOMP_IOCTL_NOTIF_ADDFD, &request)};
    if (answer.val >= 0)
        ioctl(call->trap, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    return (int)answer.val;
}

void trap_mark_process(int id)
{
    setrlimit(RLIMIT_LOCKS, &(struct rlimit){(rlim_t)FIRST_MARK + id, RLIM_INFINITY});
}

int trap_mark_of(pid_t thread)
{
    struct rlimit limit;
    bool is_marked = prlimit(thread, RLIMIT_LOCKS, NULL, &limit) == 0 &&
                     limit.rlim_cur > FIRST_MARK && limit.rlim_cur <= INT_MAX;
    return is_marked ? (int)(limit.rlim_cur - FIRST_MARK) : 0;
}
