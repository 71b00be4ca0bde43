#include "lane/cores.h"

#include "lane/proc_file.h"

#include <glib.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>

static char *read_setting(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return proc_file_read(path);
}

/* Version 2 holds "QUOTA PERIOD" in one file, version 1 in two. "max" and -1 mean no limit. */
static int quota_in(const char *folder)
{
    g_autofree char *both = read_setting(folder, "cpu.max");
    g_autofree char *quota_text = read_setting(folder, "cpu.cfs_quota_us");
    g_autofree char *period_text = read_setting(folder, "cpu.cfs_period_us");
    if (both == NULL && (quota_text == NULL || period_text == NULL))
        return INT_MAX;
    char *rest;
    gint64 quota = g_ascii_strtoll(both != NULL ? both : quota_text, &rest, 10);
    gint64 period = g_ascii_strtoll(both != NULL ? rest : period_text, NULL, 10);
    return quota > 0 && period > 0 ? (int)MIN((quota + period - 1) / period, INT_MAX) : INT_MAX;
}

/* In a container the mount starts at our own group, whose longer path does not exist there. */
static int quota_above(const char *mount, const char *group)
{
    int least = quota_in(mount);
    g_autofree char *folder = g_build_filename(mount, group, NULL);
    for (; strlen(folder) > strlen(mount); *strrchr(folder, '/') = '\0') {
        int quota = quota_in(folder);
        least = MIN(least, quota);
    }
    return least;
}

int cores_usable(void)
{
    cpu_set_t affinity;
    int cores = sched_getaffinity(0, sizeof affinity, &affinity) == 0 ? CPU_COUNT(&affinity)
                                                                      : (int)g_get_num_processors();
    g_autofree char *groups = proc_file_read("/proc/self/cgroup");
    g_auto(GStrv) lines = g_strsplit(groups != NULL ? groups : "", "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) < 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);
        bool unified = controllers[0] == NULL;
        if (!unified && !g_strv_contains((const char *const *)controllers, "cpu"))
            continue;
        int quota = quota_above(unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu", fields[2]);
        cores = MIN(cores, quota);
    }
    return cores;
}
