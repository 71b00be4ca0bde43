/* Calls one Lua script on a Redis server, one call at a time, and never blocks but to look up the
 * host's name. */
#pragma once
#include "queue/url.h"

#include <stdint.h>

typedef struct Link Link;

typedef enum {
    LINK_IDLE,
    LINK_WAITING,
    LINK_ANSWERED,
    LINK_DROPPED, /* the call may or may not have run; the next one connects anew */
    LINK_REFUSED, /* it would be no use to try again */
} LinkState;

/* Borrows both. `changed` is called from the main loop when link_poll has something to do. */
Link *link_new(const QueueUrl *url, const char *script, void (*changed)(void *data), void *data);
void link_free(Link *link);

/* For an idle link. */
void link_call(Link *link, const char *key, const char *argument, int64_t now);

/* Each of the last three states comes once, with the script's text or the problem in *out_text,
 * which the caller frees. */
LinkState link_poll(Link *link, int64_t now, char **out_text);
