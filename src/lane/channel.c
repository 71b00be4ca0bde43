#include "lane/channel.h"

#include "base/files.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(CHANNEL_MAX_FDS * sizeof(int))];
} Rights;

void message_clear(Message *message)
{
    g_clear_pointer(&message->words, g_strfreev);
    message->count = 0;
    for (size_t i = 0; i < CHANNEL_MAX_FDS; i++)
        fd_close(&message->fds[i]);
}

bool message_is(const Message *message, const char *verb, size_t arguments)
{
    return message->count > arguments && strcmp(message->words[0], verb) == 0;
}

int message_number(const Message *message, size_t index)
{
    return (int)g_ascii_strtoll(message->words[index], NULL, 10);
}

bool channel_send(int fd, const char *const *words, const int *fds, size_t fd_count)
{
    g_autoptr(GString) packet = g_string_new(NULL);
    for (; *words != NULL; words++)
        g_string_append_len(packet, *words, (gssize)strlen(*words) + 1);
    struct iovec part = {packet->str, packet->len};
    Rights rights = {.bytes = {0}};
    struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
    if (fd_count > 0) {
        rights.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(fd_count * sizeof(int)),
                                         .cmsg_level = SOL_SOCKET,
                                         .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&rights.header), fds, fd_count * sizeof(int));
        header.msg_control = &rights;
        header.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
    }
    return TEMP_FAILURE_RETRY(sendmsg(fd, &header, MSG_NOSIGNAL)) >= 0;
}

bool channel_receive(int fd, Message *out)
{
    message_clear(out);
    ssize_t size = TEMP_FAILURE_RETRY(recv(fd, NULL, 0, MSG_PEEK | MSG_TRUNC));
    if (size == 0)
        errno = EPIPE;
    if (size <= 0)
        return false;

    g_autofree char *packet = g_malloc0(size + 1);
    struct iovec part = {packet, size};
    Rights rights = {.bytes = {0}};
    struct msghdr header = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    if (TEMP_FAILURE_RETRY(recvmsg(fd, &header, MSG_CMSG_CLOEXEC)) < 0)
        return false;
    if (header.msg_controllen > 0)
        memcpy(out->fds, CMSG_DATA(&rights.header), rights.header.cmsg_len - CMSG_LEN(0));

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *at = packet; at < packet + size; at += strlen(at) + 1, out->count++)
        g_strv_builder_add(words, at);
    out->words = g_strv_builder_end(words);
    return true;
}
