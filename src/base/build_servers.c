#include "base/build_servers.h"

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

static bool is_build_server(char **arguments)
{
    bool is_msbuild = false, is_razor = false;
    for (; *arguments != NULL; arguments++) {
        const char *name = strrchr(*arguments, '/');
        if (name != NULL && g_str_has_prefix(name, "/VBCSCompiler"))
            return true;
        if (is_msbuild && g_ascii_strcasecmp(*arguments, "/nodeReuse:true") == 0)
            return true;
        if (is_razor && g_str_equal(*arguments, "server"))
            return true;
        is_msbuild |= g_str_has_suffix(*arguments, "/MSBuild.dll");
        is_razor |= g_str_has_suffix(*arguments, "/rzc.dll");
    }
    return false;
}

/* One that has ended has no arguments. */
static bool runs_something_else(const char *pid)
{
    g_autofree char *path = g_build_filename("/proc", pid, "cmdline", NULL), *bytes = NULL;
    size_t length = 0;
    g_file_get_contents(path, &bytes, &length, NULL);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    for (size_t at = 0; at < length; at += strlen(bytes + at) + 1)
        g_ptr_array_add(arguments, bytes + at);
    g_ptr_array_add(arguments, NULL);
    return length > 0 && !is_build_server((char **)arguments->pdata);
}

int signal_all_but_build_servers(pid_t group, int signal_number)
{
    int count = 0;
    g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (pid > 0 && getpgid(pid) == group && runs_something_else(name))
            count += kill(pid, signal_number) == 0;
    }
    return count;
}
