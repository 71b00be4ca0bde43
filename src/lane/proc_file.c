#include "lane/proc_file.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum {
    STAT_FIELD_STATE = 0, /* counted from after the name */
    STAT_FIELD_PARENT = 1,
    STAT_FIELD_THREADS = 17,
};

char *proc_file_read(const char *path)
{
    char *contents = NULL;
    g_file_get_contents(path, &contents, NULL, NULL);
    return contents;
}

bool proc_file_write(const char *path, const char *text)
{
    autofd int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && fd_write_all(fd, text, strlen(text));
}

int64_t proc_table_value(const char *table, const char *name)
{
    g_auto(GStrv) lines = g_strsplit(table != NULL ? table : "", "\n", -1);
    for (char **line = lines; line[0] != NULL && line[1] != NULL; line += 2) {
        g_auto(GStrv) names = g_strsplit(line[0], " ", -1);
        g_auto(GStrv) values = g_strsplit(line[1], " ", -1);
        for (size_t i = 0; names[i] != NULL && values[i] != NULL; i++)
            if (strcmp(names[i], name) == 0)
                return g_ascii_strtoll(values[i], NULL, 10);
    }
    return 0;
}

GArray *proc_pids(void)
{
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *name; proc != NULL && (name = g_dir_read_name(proc)) != NULL;) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid > 0)
            g_array_append_val(pids, pid);
    }
    return pids;
}

static char *read_proc(pid_t pid, const char *file, size_t *out_length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
    char *contents;
    return g_file_get_contents(path, &contents, out_length, NULL) ? contents : NULL;
}

pid_t proc_parent(pid_t pid)
{
    g_autofree char *stat = read_proc(pid, "stat", NULL);
    const char *name_end = stat == NULL ? NULL : strrchr(stat, ')');
    if (name_end == NULL)
        return 0;
    g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", STAT_FIELD_THREADS + 2);
    if (g_strv_length(fields) <= STAT_FIELD_THREADS)
        return 0;
    /* A zombie with more than one thread still runs, and still holds its ports. */
    if (fields[STAT_FIELD_STATE][0] == 'Z' && strcmp(fields[STAT_FIELD_THREADS], "1") == 0)
        return 0;
    return (pid_t)strtol(fields[STAT_FIELD_PARENT], NULL, 10);
}

static char **read_list(pid_t pid, const char *file)
{
    size_t length = 0;
    g_autofree char *contents = read_proc(pid, file, &length);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (size_t at = 0; contents != NULL && at < length; at += strlen(contents + at) + 1)
        g_strv_builder_add(list, contents + at);
    return g_strv_builder_end(list);
}

char **proc_arguments(pid_t pid)
{
    return read_list(pid, "cmdline");
}

char **proc_environment(pid_t pid)
{
    return read_list(pid, "environ");
}
