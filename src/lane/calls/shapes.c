#include "lane/calls/shapes.h"

#include <sys/syscall.h>

const Shape call_shapes[] = {
    {SYS_openat, ACTION_OPEN, {0, 1}, 2},
    {SYS_openat2, ACTION_OPEN_HOW, {0, 1}, 2},
    {SYS_newfstatat, ACTION_LOOK, {0, 1}},
    {SYS_statx, ACTION_LOOK, {0, 1}},
    {SYS_faccessat, ACTION_LOOK, {0, 1}},
    {SYS_faccessat2, ACTION_LOOK, {0, 1}},
    {SYS_truncate, ACTION_WRITE, {-1, 0}},
    {SYS_fchmodat, ACTION_WRITE, {0, 1}},
    {SYS_unlinkat, ACTION_DELETE, {0, 1}},
    {SYS_linkat, ACTION_REPLACE, {2, 3}, 0, {0, 1}},
    {SYS_symlinkat, ACTION_REPLACE, {1, 2}},
    {SYS_mkdirat, ACTION_MAKE_FOLDER, {0, 1}},
    {SYS_renameat, ACTION_RENAME, {0, 1}, 0, {2, 3}},
    {SYS_renameat2, ACTION_RENAME, {0, 1}, 4, {2, 3}},
    {SYS_execve, ACTION_EXECUTE, {-1, 0}},
    {SYS_execveat, ACTION_EXECUTE, {0, 1}, .is_input_only = true},
    {SYS_readlinkat, ACTION_LOOK, {0, 1}, .is_input_only = true},
    {SYS_chdir, ACTION_LOOK, {-1, 0}, .is_input_only = true},
    {SYS_ftruncate, ACTION_TRUNCATE_OPEN, .is_input_only = true},
#ifdef SYS_open
    {SYS_readlink, ACTION_LOOK, {-1, 0}, .is_input_only = true},
    {SYS_open, ACTION_OPEN, {-1, 0}, 1},
    {SYS_stat, ACTION_LOOK, {-1, 0}},
    {SYS_lstat, ACTION_LOOK, {-1, 0}},
    {SYS_access, ACTION_LOOK, {-1, 0}},
    {SYS_creat, ACTION_WRITE, {-1, 0}},
    {SYS_chmod, ACTION_WRITE, {-1, 0}},
    {SYS_unlink, ACTION_DELETE, {-1, 0}},
    {SYS_rmdir, ACTION_DELETE, {-1, 0}},
    {SYS_link, ACTION_REPLACE, {-1, 1}, 0, {-1, 0}},
    {SYS_symlink, ACTION_REPLACE, {-1, 1}},
    {SYS_mkdir, ACTION_MAKE_FOLDER, {-1, 0}},
    {SYS_rename, ACTION_RENAME, {-1, 0}, 0, {-1, 1}},
#endif
    {-1},
};

const Shape *call_shape(int number)
{
    const Shape *shape = call_shapes;
    while (shape->number >= 0 && shape->number != number)
        shape++;
    return shape->number >= 0 ? shape : NULL;
}

uint64_t call_open_flags(const TrappedCall *call, const Shape *shape)
{
    uint64_t flags = call->arguments[shape->flags];
    if (shape->action == ACTION_OPEN_HOW)
        trap_read(call, shape->flags, &flags, sizeof flags);
    return flags;
}
