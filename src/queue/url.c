#include "queue/url.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>

#define DEFAULT_PORT 6379

void queue_url_free(QueueUrl *url)
{
    g_free(url->host);
    g_free(url->user);
    g_free(url->password);
    g_free(url->database);
    g_free(url->prefix);
    g_free(url->shown);
    g_free(url);
}

/* People paste passwords as they are, so a stray % stands for itself. */
static char *decoded(const char *start, const char *end)
{
    char *text = g_uri_unescape_segment(start, end, NULL);
    return text != NULL ? text : g_strndup(start, end - start);
}

/* As in redis-cli, one word before the @ is the password. */
static void read_login(QueueUrl *url, const char *start, const char *end)
{
    const char *colon = memchr(start, ':', end - start);
    const char *password = colon != NULL ? colon + 1 : start;
    url->user = colon != NULL && colon > start ? decoded(start, colon) : NULL;
    url->password = password < end || url->user != NULL ? decoded(password, end) : NULL;
}

static void read_path(QueueUrl *url, const char *path)
{
    path += strspn(path, "/");
    size_t digits = strspn(path, G_CSET_DIGITS);
    if (digits > 0 && (path[digits] == '/' || path[digits] == '\0')) {
        url->database = g_strndup(path, digits);
        path += digits + strspn(path + digits, "/");
    }
    int length = (int)strlen(path) - g_str_has_suffix(path, "/");
    url->prefix = g_strdup_printf("lanes:%.*s%s", length, path, path[0] != '\0' ? ":" : "");
}

QueueUrl *queue_url_parse(const char *text, GError **error)
{
    static const char *const schemes[] = {"redis", "valkey", NULL};
    g_autofree char *whole = g_strstrip(g_strdup(text));
    const char *scheme = g_uri_peek_scheme(whole), *login = strstr(whole, "://");
    if (g_strcmp0(scheme, "rediss") == 0 || g_strcmp0(scheme, "valkeys") == 0)
        return fail_null(
            error, EXIT_USAGE,
            "lanes does not speak TLS; reach the server through a tunnel, such as stunnel, with "
            "redis://");
    g_autoptr(QueueUrl) url = g_new0(QueueUrl, 1);
    g_autofree char *path = NULL, *query = NULL;
    if (scheme != NULL && login != NULL && g_strv_contains(schemes, scheme)) {
        const char *at = strrchr(login += 3, '@');
        if (at != NULL)
            read_login(url, login, at);
        url->shown = g_strconcat("redis://", at != NULL ? at + 1 : login, NULL);
        g_uri_split(url->shown, G_URI_FLAGS_NONE, NULL, NULL, &url->host, &url->port, &path, &query,
                    NULL, NULL);
    }
    if (text_is_empty(url->host) || query != NULL || strpbrk(url->shown, ",;=") != NULL)
        return fail_null(error, EXIT_USAGE,
                         "expected redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE][/PREFIX]");
    url->port = url->port > 0 ? url->port : DEFAULT_PORT;
    read_path(url, path);
    return g_steal_pointer(&url);
}

bool queue_url_is_given_away(const QueueUrl *url, const char *value)
{
    if (text_is_empty(url->password))
        return false;
    g_autofree char *plain = g_uri_unescape_string(value, NULL);
    g_autofree char *quoted = g_regex_escape_string(url->password, -1);
    g_autofree char *pattern = g_strdup_printf(
        "^%s$|[:/]%s@|(?i:pass(word)?|pwd) *= *[\"']?%s($|[,;& \"'])", quoted, quoted, quoted);
    return g_regex_match_simple(pattern, value, G_REGEX_RAW, 0) ||
           (plain != NULL && g_regex_match_simple(pattern, plain, G_REGEX_RAW, 0));
}

char **queue_url_clear_environment(const QueueUrl *url)
{
    g_auto(GStrv) names = g_listenv();
    g_autoptr(GStrvBuilder) removed = g_strv_builder_new();
    for (char **name = names; *name != NULL; name++) {
        char *value = getenv(*name);
        if (value == NULL || !queue_url_is_given_away(url, value))
            continue;
        /* /proc/PID/environ shows the bytes that the process started with. */
        memset(value, '*', strlen(value));
        g_unsetenv(*name);
        g_strv_builder_add(removed, *name);
    }
    return g_strv_builder_end(removed);
}
