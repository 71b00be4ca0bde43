#include "services/probe.h"

#include "base/files.h"
#include "lane/net/address.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

#define PROXY_PATIENCE_USEC (100 * G_TIME_SPAN_MILLISECOND)

/* Where things are in the X server's answer to a new client. */
enum {
    X_VENDOR_LENGTH = 24,
    X_FORMAT_COUNT = 29,
    X_VENDOR = 40,
    X_FORMAT_BYTES = 8,
    X_REDIRECT_BYTE = 18,  /* in a screen: the third of the events that clients have selected */
    X_REDIRECT_BIT = 0x10, /* SubstructureRedirect, which only a window manager selects */
};

static bool connect_to_port(Probe *probe, Lane *lane, int port)
{
    probe->family = probe->family == AF_INET ? AF_INET6 : AF_INET;
    probe->fd = lane_socket(lane, probe->family, port);
    /* On the loopback the handshake is over at once. */
    return socket_is_connected(probe->fd);
}

/* The proxy on a container's published port accepts at once, and hangs up if the server inside
 * does not. */
static bool keeps_connection(Probe *probe, Lane *lane, int port)
{
    if (probe->fd < 0 && !connect_to_port(probe, lane, port)) {
        fd_close(&probe->fd);
        probe->connected_at = 0;
        return false;
    }
    int64_t now = g_get_monotonic_time();
    probe->connected_at = probe->connected_at != 0 ? probe->connected_at : now;
    ssize_t length = recv(probe->fd, &(char){0}, 1, 0);
    bool is_quiet = length < 0 && errno == EAGAIN;
    if (is_quiet && now - probe->connected_at < PROXY_PATIENCE_USEC)
        return false;
    fd_close(&probe->fd);
    probe->connected_at = 0;
    return is_quiet || length > 0;
}

static bool ask_http(Probe *probe, Lane *lane, const char *path, int port)
{
    g_autofree char *request = g_strdup_printf(
        "GET %s HTTP/1.1\r\nHost: localhost:%d\r\nConnection: close\r\n\r\n", path, port);
    return connect_to_port(probe, lane, port) &&
           send(probe->fd, request, strlen(request), MSG_NOSIGNAL) > 0;
}

static bool ask_display(Probe *probe, Lane *lane, int number)
{
    static const char greeting[12] = {'l', 0, 11};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length =
        g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "/tmp/.X11-unix/X%d", number);
    probe->fd = lane_socket(lane, AF_UNIX, 0);
    return connect(probe->fd, (struct sockaddr *)&address,
                   offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0 &&
           send(probe->fd, greeting, sizeof greeting, MSG_NOSIGNAL) > 0;
}

static bool is_managed(const uint8_t *answer, size_t length)
{
    size_t vendor = (answer[X_VENDOR_LENGTH] + (size_t)3) / 4 * 4;
    size_t at =
        X_VENDOR + vendor + (size_t)X_FORMAT_BYTES * answer[X_FORMAT_COUNT] + X_REDIRECT_BYTE;
    return answer[0] == 1 && at < length && (answer[at] & X_REDIRECT_BIT) != 0;
}

static bool is_http_success(Probe *probe, const char *answer)
{
    const char *blank = g_str_has_prefix(answer, "HTTP/") ? strchr(answer, ' ') : NULL;
    long status = blank == NULL ? 0 : strtol(blank, NULL, 10);
    g_free(probe->last_answer);
    probe->last_answer = status == 0 ? g_strdup("not HTTP") : g_strdup_printf("HTTP %ld", status);
    return status >= 200 && status < 400;
}

bool probe_poll(Probe *probe, Lane *lane, const Stage *stage, int port)
{
    bool is_display = stage->readiness == READY_MANAGED;
    if (!is_display && stage->text == NULL) {
        if (stage->may_exit)
            return keeps_connection(probe, lane, port);
        bool accepts = connect_to_port(probe, lane, port);
        fd_close(&probe->fd);
        return accepts;
    }
    if (probe->fd < 0 &&
        !(is_display ? ask_display(probe, lane, port) : ask_http(probe, lane, stage->text, port))) {
        fd_close(&probe->fd);
        return false;
    }
    char answer[1 << 14] = "";
    ssize_t length = recv(probe->fd, answer, sizeof answer - 1, 0);
    if (length < 0 && errno == EAGAIN)
        return false;
    fd_close(&probe->fd);
    return length > 0 &&
           (is_display ? is_managed((uint8_t *)answer, length) : is_http_success(probe, answer));
}

void probe_clear(Probe *probe)
{
    fd_close(&probe->fd);
    g_clear_pointer(&probe->last_answer, g_free);
}
