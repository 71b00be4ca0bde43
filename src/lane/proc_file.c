#include "lane/proc_file.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STAT_FIELD_PARENT = 1, /* counted from after the name */
    STAT_FIELD_FIRST_TIME = 11,
    STAT_FIELD_LAST_TIME = 14,
    STAT_FIELD_THREADS = 17,
    STAT_FIELD_RESIDENT = 21,
};

char *proc_file_read(const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);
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

bool proc_status(pid_t pid, ProcStatus *out)
{
    g_autofree char *stat = proc_file_read("/proc/%d/stat", pid);
    char *at = stat == NULL ? NULL : strrchr(stat, ')');
    if (at == NULL || strlen(at) < strlen(") S "))
        return false;
    bool is_zombie = at[2] == 'Z';
    int64_t fields[STAT_FIELD_RESIDENT + 1] = {0};
    at += strlen(") S");
    for (size_t i = STAT_FIELD_PARENT; i < G_N_ELEMENTS(fields); i++)
        fields[i] = strtoll(at, &at, 10);
    int64_t ticks = 0;
    for (size_t i = STAT_FIELD_FIRST_TIME; i <= STAT_FIELD_LAST_TIME; i++)
        ticks += fields[i];
    /* A zombie with more than one thread still runs, and still holds its ports. */
    *out =
        (ProcStatus){(pid_t)fields[STAT_FIELD_PARENT], is_zombie && fields[STAT_FIELD_THREADS] == 1,
                     ticks * G_USEC_PER_SEC / sysconf(_SC_CLK_TCK),
                     fields[STAT_FIELD_RESIDENT] * sysconf(_SC_PAGESIZE)};
    return true;
}

pid_t proc_parent(pid_t pid)
{
    ProcStatus status;
    return proc_status(pid, &status) && !status.has_ended ? status.parent : 0;
}

static char **read_list(pid_t pid, const char *file)
{
    size_t length = 0;
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
    g_autofree char *contents = NULL;
    g_file_get_contents(path, &contents, &length, NULL);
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

long proc_status_number(pid_t pid, const char *name)
{
    g_autofree char *text = proc_file_read("/proc/%d/status", pid);
    g_autofree char *label = g_strconcat("\n", name, ":", NULL);
    const char *at = text == NULL ? NULL : strstr(text, label);
    return at == NULL ? 0 : strtol(at + strlen(label), NULL, 10);
}

pid_t proc_process_of(pid_t thread)
{
    return (pid_t)proc_status_number(thread, "Tgid");
}

/* The last on its line is that of the innermost namespace. */
pid_t proc_own_pid(pid_t thread)
{
    g_autofree char *status = proc_file_read("/proc/%d/status", thread);
    char *line = status != NULL ? strstr(status, "\nNStgid:") : NULL;
    if (line == NULL)
        return 0;
    line[strcspn(line + 1, "\n") + 1] = '\0';
    return (pid_t)g_ascii_strtoll(strrchr(line, '\t'), NULL, 10);
}
