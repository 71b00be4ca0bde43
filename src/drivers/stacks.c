#include "drivers/stacks.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "drivers/driver.h"
#include "drivers/settings/outputs.h"
#include "formats/crash_report.h"
#include "lane/proc_file.h"
#include "lane/unix_sockets.h"

#include <poll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define TIMEOUT_USEC (20 * G_TIME_SPAN_SECOND)
#define DUMP_TIMEOUT_USEC (5 * G_TIME_SPAN_MINUTE)
/* A CI service that cancels a job sends a second signal after 7.5 s. */
#define BRIEF_TIMEOUT_USEC (4 * G_TIME_SPAN_SECOND)
#define MAGIC "DOTNET_IPC_V1"

enum {
    MAX_PROCESSES = 4,
    HEADER_BYTES = 20,
    COMMAND_GENERATE_DUMP = 0x0201, /* the set, 1, then the command, 2 */
    DUMP_NORMAL = 1,
    /* Runtimes before 8 ignore the second, and write a dump as well. */
    FLAGS_REPORT_ONLY = 4 | 8,
    FLAGS_WITH_REPORT = 4,
};

struct Stacks {
    GArray *connections;
    GPtrArray *paths; /* of the dump that each is asked for */
    bool keeps_dumps;
    int64_t deadline;
};

static void append_number(GString *out, uint32_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        g_string_append_c(out, (char)(value >> (8 * i)));
}

/* A `dump_type` of 0 asks for the report alone. */
static void ask_for_report(int fd, const char *path, int dump_type)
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
    append_number(message, dump_type != 0 ? dump_type : DUMP_NORMAL, 4);
    append_number(message, dump_type != 0 ? FLAGS_WITH_REPORT : FLAGS_REPORT_ONLY, 4);
    send(fd, message->str, message->len, MSG_NOSIGNAL);
}

/* The first that is free, so that no dump replaces another. */
static char *kept_dump_path(const Host *host, const Stacks *stacks, int connection)
{
    g_autofree char *name =
        dump_file_name(&host->catalog->given->hang_dump, "hang",
                       DECIMAL(proc_own_pid(unix_socket_peer(connection))), DECIMAL(time(NULL)));
    g_strdelimit(name, "%", '_');
    for (int number = 1;; number++) {
        g_autofree char *path =
            g_strdup_printf("%s/%s%s%s", host->site->results_folder,
                            number > 1 ? DECIMAL(number) : "", number > 1 ? "-" : "", name);
        if (access(path, F_OK) != 0 &&
            !g_ptr_array_find_with_equal_func(stacks->paths, path, g_str_equal, NULL))
            return g_steal_pointer(&path);
    }
}

static Stacks *request(const Lane *lane, const Host *host, int dump_type, int64_t timeout_usec)
{
    static unsigned requests;
    autofd int temp_fd = lane_open_temp_folder(lane);
    g_autofree char *temp = g_strdup_printf("/proc/self/fd/%d", temp_fd);
    Stacks *stacks = NEW(
        Stacks, unix_sockets_connect(temp, "dotnet-diagnostic-", host_mark(host), MAX_PROCESSES),
        g_ptr_array_new_with_free_func(g_free), dump_type != 0,
        g_get_monotonic_time() + timeout_usec);
    for (EACH_AT(const int, fd, stacks->connections)) {
        char *path = dump_type != 0
                         ? kept_dump_path(host, stacks, *fd)
                         : g_strdup_printf("%s/stacks-%u", lane_exchange_folder(lane), ++requests);
        g_ptr_array_add(stacks->paths, path);
        g_autoptr(GString) template = g_string_new(path);
        g_string_replace(template, "%", "%%", 0);
        ask_for_report(*fd, template->str, dump_type);
    }
    return stacks;
}

Stacks *stacks_request(const Lane *lane, const Host *host)
{
    int type = host->catalog->given->hang_dump.type;
    return request(lane, host, type, type != 0 ? DUMP_TIMEOUT_USEC : TIMEOUT_USEC);
}

Stacks *stacks_request_briefly(const Lane *lane, const Host *host)
{
    return request(lane, host, 0, BRIEF_TIMEOUT_USEC);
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
}

char *stacks_finish(Stacks *stacks)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < stacks->connections->len; i++) {
        const char *dump = stacks->paths->pdata[i];
        append_report(text, dump);
        g_autofree char *shown = path_for_display(dump);
        if (!stacks->keeps_dumps)
            unlink(dump);
        else if (access(dump, F_OK) == 0)
            g_string_append_printf(text, "%sIts dump is %s\n",
                                   text->len > 0 && text->str[text->len - 1] != '\n' ? "\n" : "",
                                   shown);
        fd_close(&g_array_index(stacks->connections, int, i));
    }
    g_array_unref(stacks->connections);
    g_ptr_array_unref(stacks->paths);
    g_free(stacks);
    return g_string_free(text, text->len == 0);
}
