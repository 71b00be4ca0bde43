#include "config/sharing_rules.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"

#include <string.h>

#define SYSTEM_FOLDERS "^/(dev(?!/shm/)|proc|sys|run/user|var/log|var/cache)/"
#define LOGS                                                                                       \
    "/logs?(/(?!.*\\.(html?|xml|trx|db|sqlite3?)$)|$)|"                                            \
    "\\.(log|clef|binlog)([._-]?\\d+)*(\\.(gz|txt|lock))?$|"                                       \
    "[/._-]logs?([._-]?\\d+)*\\.txt$"
#define CACHES                                                                                     \
    "/(\\.cache|\\.nuget|\\.local/share/(NuGet|ASP\\.NET|pki)|NuGetScratch[^/]*|\\.dotnet|"        \
    "\\.templateengine|\\.aspnet|DataProtection-Keys|\\.npm|\\.pki|\\.mozilla|\\.docker|"          \
    "\\.config/(chromium|google-chrome|microsoft-edge)[^/]*|__pycache__|\\.(pytest|mypy)_cache|"   \
    "(Reqnroll|SpecFlow)/userid|\\.git/index(\\.lock)?)(/|$)"
/* What every .NET process makes in its temporary folder. */
#define RUNTIME_FILES "/(clr-debug-pipe-|dotnet-diagnostic-|sem\\.clr|lttng-ust-wait-)[^/]*$"
/* The machine's own daemons keep their clients apart, or hold nothing that a test changes. */
#define DAEMONS                                                                                    \
    "(docker|podman|containerd|dbus|agent)[^/]*$|/run/(nscd|systemd|dbus|avahi-daemon|docker)/|"   \
    "/bus$|^/dev/log$|/sss/pipes/|:(53|237[56])$"
/* Those by which the SDK's tools find their servers. */
#define TOOL_MUTEXES "nuget|msbuild|^dotnet|\\.(server|client)$"

struct SharingRules {
    const Config *config;
    char *root;
    GRegex *system, *paths, *daemons, *mutexes;
    GPtrArray *safe_paths; /* folders and patterns */
    GPtrArray *proxies;    /* patterns for servers */
};

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

/* A lane sees only the address of a proxy that has a name, so its port has to tell. */
static char *proxy_pattern(const char *value)
{
    g_autofree char *url = g_strconcat(strstr(value, "://") != NULL ? "" : "http://", value, NULL);
    g_autofree char *host = NULL;
    int port;
    if (!g_uri_split_network(url, G_URI_FLAGS_PARSE_RELAXED, NULL, &host, &port, NULL))
        return NULL;
    bool is_own = text_matches("^(localhost|127\\.[\\d.]+|::1)$", host);
    return g_strdup_printf("%s:%d",
                           is_own                            ? "localhost"
                           : text_matches("^[\\d.]+$", host) ? host
                                                             : "*",
                           port > 0                         ? port
                           : g_str_has_prefix(url, "https") ? 443
                                                            : 80);
}

static void read_variable(SharingRules *rules, const char *name, const char *value)
{
    static const char *const caches[] = {"NUGET_PACKAGES",
                                         "NUGET_HTTP_CACHE_PATH",
                                         "NUGET_SCRATCH",
                                         "XDG_CACHE_HOME",
                                         "PLAYWRIGHT_BROWSERS_PATH",
                                         "SE_CACHE_PATH",
                                         NULL};
    char *proxy = text_matches("^(https?|all)_proxy$", name) ? proxy_pattern(value) : NULL;
    if (proxy != NULL)
        g_ptr_array_add(rules->proxies, proxy);
    else if (g_strv_contains(caches, name) && value[0] == '/' &&
             path_inside(rules->root, value) == NULL)
        g_ptr_array_add(rules->safe_paths, path_resolve(value));
}

SharingRules *sharing_rules_new(const Config *config, const char *const *environment,
                                const char *root)
{
    SharingRules *rules =
        NEW(SharingRules, config, g_strdup(root), compile(SYSTEM_FOLDERS),
            compile(LOGS "|" CACHES "|" RUNTIME_FILES), compile(DAEMONS), compile(TOOL_MUTEXES),
            g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free));
    for (; *environment != NULL; environment++) {
        g_auto(GStrv) pair = g_strsplit(*environment, "=", 2);
        if (pair[0] != NULL && pair[1] != NULL)
            read_variable(rules, pair[0], pair[1]);
    }
    for (EACH(const char, path, config->shared_paths))
        g_ptr_array_add(rules->safe_paths, path_resolve(path));
    return rules;
}

void sharing_rules_free(SharingRules *rules)
{
    GRegex *all[] = {rules->system, rules->paths, rules->daemons, rules->mutexes};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_regex_unref(all[i]);
    g_ptr_array_unref(rules->safe_paths);
    g_ptr_array_unref(rules->proxies);
    g_free(rules->root);
    g_free(rules);
}

static bool matches_any(const GPtrArray *patterns, const char *name)
{
    for (EACH(const char, pattern, patterns))
        if (g_pattern_match_simple(pattern, name) || path_inside(name, pattern) != NULL)
            return true;
    return false;
}

/* A work tree may itself lie in a folder that is named like a cache. */
static const char *past_common_folders(const char *path, const char *root)
{
    const char *rest = path;
    for (size_t i = 0; path[i] != '\0'; i++) {
        if (path[i] == '/' && (root[i] == '/' || root[i] == '\0'))
            rest = path + i;
        if (path[i] != root[i])
            break;
    }
    return rest;
}

static bool is_safe_path(const SharingRules *rules, const char *path)
{
    return (g_regex_match(rules->system, path, 0, NULL) &&
            path_inside(path, rules->root) == NULL) ||
           g_regex_match(rules->paths, past_common_folders(path, rules->root), 0, NULL) ||
           matches_any(rules->safe_paths, path);
}

static bool is_public_web(const char *server)
{
    static const char private[] =
        "^(localhost|10\\.|127\\.|169\\.254\\.|192\\.168\\.|"
        "172\\.(1[6-9]|2\\d|3[01])\\.|"
        "100\\.(6[4-9]|[7-9]\\d|1[01]\\d|12[0-7])\\.|\\[(?![23]\\w{3}:)|[/@])";
    return text_matches(":(80|443)$", server) && !text_matches(private, server);
}

bool sharing_is_daemon(const SharingRules *rules, const char *server)
{
    return g_regex_match(rules->daemons, past_common_folders(server, rules->root), 0, NULL);
}

Safety sharing_safety_of(const SharingRules *rules, SharedKind kind, const char *name)
{
    if (kind == SHARED_PATH)
        return is_safe_path(rules, name) ? SAFETY_IS_SAFE : SAFETY_NEEDS_OWNER;
    if (kind == SHARED_MUTEX)
        return g_regex_match(rules->mutexes, name, 0, NULL) ? SAFETY_IS_SAFE : SAFETY_NEEDS_OWNER;
    if (sharing_is_daemon(rules, name) || matches_any(rules->config->shared_servers, name))
        return SAFETY_IS_SAFE;
    return matches_any(rules->proxies, name) || is_public_web(name) ? SAFETY_IS_PUBLIC
                                                                    : SAFETY_NEEDS_OWNER;
}
