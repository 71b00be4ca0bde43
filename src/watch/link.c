#include "watch/link.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "lane/spec.h"

#include <fcntl.h>
#include <sys/prctl.h>

void warm_spec_clear(WarmSpec *spec)
{
    g_clear_pointer(&spec->mounts, g_array_unref);
    *spec = (WarmSpec){0};
}

void warm_spec_send(int fd, const WarmSpec *spec)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "warm", DECIMAL(spec->writes_unseen),
                            DECIMAL((long long)spec->services), NULL);
    for (EACH_AT(const Mount, mount, spec->mounts))
        g_strv_builder_add_many(builder, DECIMAL(mount->kind), mount->path, mount->name, NULL);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    channel_send(fd, (const char *const *)words, NULL, 0);
}

bool warm_spec_read(WarmSpec *spec, const Message *message)
{
    if (!message_is(message, "warm", 2))
        return false;
    warm_spec_clear(spec);
    *spec = (WarmSpec){g_ascii_strtoull(message->words[2], NULL, 10),
                       message_number(message, 1) != 0, mounts_new()};
    for (size_t i = 3; i + 2 < message->count; i += 3)
        mounts_append(spec->mounts, message_number(message, i), message->words[i + 1],
                      message->words[i + 2]);
    return true;
}

bool watch_link_open(WatchLink *link)
{
    if (g_getenv(WATCH_LINK_VARIABLE) == NULL)
        return false;
    g_unsetenv(WATCH_LINK_VARIABLE);
    *link = (WatchLink){WATCH_LINK_FD};
    fcntl(link->fd, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_NAME, "lanes");
    /* A watcher that has died before this line shows as the end of the socket. */
    prctl(PR_SET_PDEATHSIG, INTERRUPT_QUIETLY);
    interrupt_allow_quiet();
    return true;
}

void watch_link_clear(WatchLink *link)
{
    fd_close(&link->fd);
    warm_spec_clear(&link->warm);
}

bool watch_link_receive(WatchLink *link)
{
    g_auto(Message) message = MESSAGE_INIT;
    if (!channel_receive(link->fd, &message))
        return false;
    if (warm_spec_read(&link->warm, &message) || !message_is(&message, "go", 2))
        return true;
    link->kind = message_number(&message, 1);
    link->only_sources = message_number(&message, 2) != 0;
    link->configure(link->kind, link->data);
    /* The watcher may have died after it sent this. */
    return channel_send(link->fd, WORDS("going"), NULL, 0);
}

void watch_link_say(const WatchLink *link, const char *word)
{
    channel_send(link->fd, WORDS(word), NULL, 0);
}

void watch_link_add_root(const WatchLink *link, const char *path, RootKind kind)
{
    g_autofree char *resolved = path_resolve(path);
    channel_send(link->fd, WORDS("root", resolved, DECIMAL(kind)), NULL, 0);
}

void watch_link_claim(const WatchLink *link, const Claim *claim)
{
    bool is_folder = claim->kind == CLAIM_FOLDER || claim->kind == CLAIM_BULK;
    if (link != NULL && (is_folder || claim->kind == CLAIM_FILE || claim->kind == CLAIM_APPEND))
        channel_send(link->fd, WORDS("claim", claim->name, DECIMAL(is_folder)), NULL, 0);
}
