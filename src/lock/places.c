#include "lock/places.h"

#include <fcntl.h>

#define PID_RANGE (INT64_C(1) << 22) /* the kernel's limit */

Place place_floor(Place place)
{
    return place - place % PID_RANGE;
}

Place place_behind(Place last, pid_t pid)
{
    return place_floor(last) + PID_RANGE + pid;
}

pid_t place_pid(Place place)
{
    return (pid_t)(place % PID_RANGE);
}

static struct flock range(short type, int level, Mark mark, Place from, Place before)
{
    /* The first region is left out, for other programs that lock the folder's start. */
    off_t region = (1 + 2 * level + (int)mark) * PLACE_END;
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = region + from, .l_len = before - from};
}

bool place_mark(int fd, int level, Mark mark, Place place)
{
    struct flock byte = range(F_RDLCK, level, mark, place, place + 1);
    return fcntl(fd, F_OFD_SETLK, &byte) == 0;
}

void place_unmark(int fd, int level, Mark mark, Place place)
{
    struct flock byte = range(F_UNLCK, level, mark, place, place + 1);
    fcntl(fd, F_OFD_SETLK, &byte);
}

/* One of the marked places in the range, or 0. */
static Place find(int fd, int level, Mark mark, Place from, Place before)
{
    struct flock asked = range(F_WRLCK, level, mark, from, before), found = asked;
    if (from >= before || fcntl(fd, F_OFD_GETLK, &found) != 0 || found.l_type == F_UNLCK ||
        found.l_len != 1)
        return 0;
    return from + (found.l_start - asked.l_start);
}

bool places_any(int fd, int level, Mark mark, Place from, Place before)
{
    return find(fd, level, mark, from, before) != 0;
}

GArray *places_list(int fd, int level, Mark mark)
{
    GArray *places = g_array_new(false, false, sizeof(Place));
    for (Place from = 1, first; (first = find(fd, level, mark, from, PLACE_END)) != 0;) {
        for (Place earlier; (earlier = find(fd, level, mark, from, first)) != 0;)
            first = earlier;
        g_array_append_val(places, first);
        from = first + 1;
    }
    return places;
}
