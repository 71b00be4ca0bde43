/* Which things outside the lanes may be used by many hosts at once. */
#pragma once
#include "config/config.h"
#include "model/event.h"

typedef struct SharingRules SharingRules;

/* It borrows `config`. The tests inherit `environment`, and work in the tree at `root`. */
SharingRules *sharing_rules_new(const Config *config, const char *const *environment,
                                const char *root);
void sharing_rules_free(SharingRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SharingRules, sharing_rules_free)

typedef enum {
    SAFETY_NEEDS_OWNER,
    SAFETY_IS_SAFE,   /* it is made for many users, or lanes.ini says how it is used */
    SAFETY_IS_PUBLIC, /* the same, but worth a mention: a proxy or a public web server */
} Safety;

/* `name` is as in a Claim. */
Safety sharing_safety_of(const SharingRules *rules, SharedKind kind, const char *name);

/* Whether the server is one of the machine's own, such as Docker. */
bool sharing_is_daemon(const SharingRules *rules, const char *server);
