#include "lane/limits.h"

#include "lane/proc_file.h"

#include <glib.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>

/* Version 2 holds "QUOTA PERIOD" in one file, version 1 in two. "max" and -1 mean no limit. */
static int64_t quota_in(const char *folder)
{
    g_autofree char *both = proc_file_read("%s/cpu.max", folder);
    g_autofree char *quota_text = proc_file_read("%s/cpu.cfs_quota_us", folder);
    g_autofree char *period_text = proc_file_read("%s/cpu.cfs_period_us", folder);
    if (both == NULL && (quota_text == NULL || period_text == NULL))
        return INT_MAX;
    char *rest;
    gint64 quota = g_ascii_strtoll(both != NULL ? both : quota_text, &rest, 10);
    gint64 period = g_ascii_strtoll(both != NULL ? rest : period_text, NULL, 10);
    return quota > 0 && period > 0 ? (int)MIN((quota + period - 1) / period, INT_MAX) : INT_MAX;
}

static int64_t number_after(const char *text, const char *label, int64_t fallback)
{
    const char *at = text != NULL ? strstr(text, label) : NULL;
    char *end;
    int64_t number = at != NULL ? g_ascii_strtoll(at + strlen(label), &end, 10) : 0;
    return at != NULL && end != at + strlen(label) ? number : fallback;
}

/* The page cache counts toward the limit, but gives way. */
static int64_t memory_left_in(const char *folder)
{
    g_autofree char *new_limit = proc_file_read("%s/memory.max", folder);
    g_autofree char *old_limit = proc_file_read("%s/memory.limit_in_bytes", folder);
    g_autofree char *stat = proc_file_read("%s/memory.stat", folder);
    g_autofree char *lines = g_strconcat("\n", stat, NULL);
    return number_after(new_limit != NULL ? new_limit : old_limit, "", INT64_MAX) -
           number_after(lines, new_limit != NULL ? "\nanon " : "\ntotal_rss ", 0);
}

/* Over our group and those above it. In a container the mount starts at our own group, whose
 * longer path does not exist there. */
static int64_t least_in_groups(const char *controller, int64_t (*read)(const char *folder),
                               int64_t least)
{
    g_autofree char *groups = proc_file_read("/proc/self/cgroup");
    g_auto(GStrv) lines = g_strsplit(groups != NULL ? groups : "", "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) < 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);
        bool unified = controllers[0] == NULL;
        if (!unified && !g_strv_contains((const char *const *)controllers, controller))
            continue;
        g_autofree char *mount =
            g_build_filename("/sys/fs/cgroup", unified ? NULL : controller, NULL);
        g_autofree char *folder = g_build_filename(mount, fields[2], NULL);
        for (; strlen(folder) >= strlen(mount); *strrchr(folder, '/') = '\0') {
            int64_t own = read(folder);
            least = MIN(least, own);
        }
    }
    return least;
}

int cores_usable(void)
{
    cpu_set_t affinity;
    return (int)least_in_groups("cpu", quota_in,
                                sched_getaffinity(0, sizeof affinity, &affinity) == 0
                                    ? CPU_COUNT(&affinity)
                                    : (int)g_get_num_processors());
}

int64_t memory_usable(void)
{
    g_autofree char *info = proc_file_read("/proc/meminfo");
    int64_t least = least_in_groups("memory", memory_left_in,
                                    number_after(info, "MemAvailable:", INT32_MAX) << 10);
    return MAX(least, 1);
}

int memory_stall_percent(void)
{
    g_autofree char *pressure = proc_file_read("/proc/pressure/memory");
    return (int)number_after(pressure, "some avg10=", 0);
}
