#include "drivers/stacks.h"

#include "base/files.h"
#include "formats/crash_report.h"
#include "lane/unix_sockets.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define TIMEOUT_USEC (20 * G_TIME_SPAN_SECOND)
#define MAGIC "DOTNET_IPC_V1"

enum {
    MAX_PROCESSES = 4,
    HEADER_BYTES = 20,
    COMMAND_GENERATE_DUMP = 0x0201, /* the set, 1, then the command, 2 */
    DUMP_NORMAL = 1,
    /* Runtimes before 8 ignore the second, and write a dump as well. */
    FLAGS_REPORT_ONLY = 4 | 8,
};

struct Stacks {
    GArray *connections;
    char *prefix; /* of the files that they write */
    int64_t deadline;
};

static void append_number(GString *out, uint32_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        g_string_append_c(out, (char)(value >> (8 * i)));
}

static void ask_for_report(int fd, const char *path)
{
    long length = 0;
    g_autofree gunichar2 *units = g_utf8_to_utf16(path, -1, NULL, &length, NULL);
    size_t count = units == NULL ? 0 : (size_t)length + 1;
    g_autoptr(GString) message = g_string_new_len(MAGIC, sizeof MAGIC);
    append_number(message, HEADER_BYTES + 3 * sizeof(uint32_t) + 2 * count, 2);
    append_number(message, COMMAND_GENERATE_DUMP, 4);
    append_number(message, count, 4);
    for (size_t i = 0; i < count; i++)
        append_number(message, units[i], 2);
    append_number(message, DUMP_NORMAL, 4);
    append_number(message, FLAGS_REPORT_ONLY, 4);
    send(fd, message->str, message->len, MSG_NOSIGNAL);
}

static char *dump_path(const Stacks *stacks, size_t index)
{
    return g_strdup_printf("%s-%zu", stacks->prefix, index);
}

Stacks *stacks_request(const Lane *lane, const Host *host)
{
    static unsigned requests;
    autofd int temp_fd = lane_open_temp_folder(lane);
    g_autofree char *temp = g_strdup_printf("/proc/self/fd/%d", temp_fd);
    Stacks *stacks = g_new(Stacks, 1);
    *stacks =
        (Stacks){unix_sockets_connect(temp, "dotnet-diagnostic-", host_mark(host), MAX_PROCESSES),
                 g_strdup_printf("%s/stacks-%u", lane_exchange_folder(lane), ++requests),
                 g_get_monotonic_time() + TIMEOUT_USEC};
    for (size_t i = 0; i < stacks->connections->len; i++) {
        g_autofree char *path = dump_path(stacks, i);
        ask_for_report(g_array_index(stacks->connections, int, i), path);
    }
    return stacks;
}

bool stacks_are_ready(const Stacks *stacks)
{
    for (size_t i = 0; i < stacks->connections->len; i++)
        if (poll(&(struct pollfd){g_array_index(stacks->connections, int, i), POLLIN}, 1, 0) <= 0)
            return g_get_monotonic_time() >= stacks->deadline;
    return true;
}

static void append_report(GString *text, const char *dump)
{
    g_autofree char *path = g_strconcat(dump, ".crashreport.json", NULL);
    g_autofree char *bytes = NULL;
    size_t length;
    if (g_file_get_contents(path, &bytes, &length, NULL)) {
        g_autoptr(json_t) report = json_parse(bytes, length, NULL);
        g_string_append(text, text->len > 0 ? "In another process:\n" : "");
        crash_report_append_stacks(text, report);
    }
    unlink(path);
    unlink(dump);
}

char *stacks_finish(Stacks *stacks)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < stacks->connections->len; i++) {
        g_autofree char *dump = dump_path(stacks, i);
        append_report(text, dump);
        fd_close(&g_array_index(stacks->connections, int, i));
    }
    g_array_unref(stacks->connections);
    g_free(stacks->prefix);
    g_free(stacks);
    return g_string_free(text, text->len == 0);
}
