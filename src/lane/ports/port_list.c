#include "lane/ports/port_list.h"

#include "base/files.h"
#include "base/text.h"
#include "lane/ports/port_map.h"
#include "lane/proc_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HEX_DIGITS "0123456789ABCDEF"

enum {
    PORT_DIGITS = 4
};

/* Of the fields with a colon, only a port has four digits after it. */
char *port_list_rewrite(const char *text, int (*shown)(int port))
{
    char *list = g_strdup(text);
    for (char *at = list; (at = strchr(at, ':')) != NULL;) {
        if (strspn(++at, HEX_DIGITS) != PORT_DIGITS)
            continue;
        char digits[PORT_DIGITS + 1];
        g_snprintf(digits, sizeof digits, "%04X", shown((int)strtol(at, NULL, 16)));
        memcpy(at, digits, PORT_DIGITS);
    }
    return list;
}

bool port_list_is_at(const char *path)
{
    return port_map_changes_any() && g_str_has_prefix(path, "/proc/") &&
           text_matches("^/proc/(self/|\\d+/)?net/tcp6?$", path);
}

int port_list_handle_open(Call *call, const char *path, bool closes_on_exec)
{
    g_autofree char *real = proc_file_read("/proc/net%s", strrchr(path, '/'));
    g_autofree char *list = real != NULL ? port_list_rewrite(real, port_map_shown) : NULL;
    autofd int fd = memfd_create("tcp", MFD_CLOEXEC);
    return list != NULL && fd_write_all(fd, list, strlen(list)) && lseek(fd, 0, SEEK_SET) == 0 &&
                   trap_answer_with_fd(&call->trapped, fd, closes_on_exec) >= 0
               ? CALL_ANSWERED
               : CALL_PROCEED;
}
