/* What the watcher and the process of one round tell each other, as in lane/channel.h.
 *
 * To the round:
 *   "warm" UNSEEN SERVICES (KIND PATH NAME)...   start those while you wait; only as the first
 *   "go" KIND ONLY_SOURCES
 * To the watcher:
 *   "ready"                                      the services have started, or never will
 *   "going"
 *   "claim" PATH IS_FOLDER                       before the write
 *   "root" PATH KIND
 *   "warm" ...                                   for the next round
 *   "skipped"                                    it has run nothing, and has no verdict
 */
#pragma once
#include "lane/channel.h"
#include "model/claim.h"
#include "watch/tree.h"

#include <stdint.h>

#define WATCH_LINK_VARIABLE "LANES_WATCH_LINK"
#define WATCH_LINK_FD 3

typedef enum {
    ROUND_NONE,
    ROUND_AFFECTED,
    ROUND_ALL,
    ROUND_FAILED,
} RoundKind;

/* What lets a round start its services before it has built anything. */
typedef struct {
    uint64_t services;  /* as in Needs; 0 for no warm start */
    bool writes_unseen; /* one of them makes no claims */
    GArray *mounts;     /* of the last round's lanes; may be NULL without services */
} WarmSpec;

void warm_spec_clear(WarmSpec *spec);
void warm_spec_send(int fd, const WarmSpec *spec);

/* Replaces the spec, if the message is one. */
bool warm_spec_read(WarmSpec *spec, const Message *message);

/* A round's end of it. */
typedef struct {
    int fd;
    WarmSpec warm;
    RoundKind kind;    /* none until it is told to go */
    bool only_sources; /* no other file has been saved while it waited */
    /* Called when it is told, to give the settings for that kind. */
    void (*configure)(RoundKind kind, void *data);
    void *data;
} WatchLink;

/* False unless a watcher has started this process. From now on the watcher's end is a quiet
 * interrupt, as is its own request to stop. */
bool watch_link_open(WatchLink *link);
void watch_link_clear(WatchLink *link);

/* Waits for one message. False when the watcher has gone. */
bool watch_link_receive(WatchLink *link);

/* For "ready" and "skipped". */
void watch_link_say(const WatchLink *link, const char *word);
void watch_link_add_root(const WatchLink *link, const char *path, RootKind kind);

/* Passes it on if it is for a write. Accepts a NULL link. */
void watch_link_claim(const WatchLink *link, const Claim *claim);
