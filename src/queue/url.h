/* Where a queue is, and how its password is kept out of sight. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *host;
    int port;
    char *user, *password; /* may be NULL */
    char *database;        /* a number, or NULL */
    char *prefix;          /* of its keys */
    char *shown;           /* without the user and the password */
} QueueUrl;

/* redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE][/PREFIX]. No error (EXIT_USAGE) quotes it. */
QueueUrl *queue_url_parse(const char *text, GError **error);
void queue_url_free(QueueUrl *url);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueueUrl, queue_url_free)

/* Whether `value` is the password, or a URL or a connection string that holds it. */
bool queue_url_is_given_away(const QueueUrl *url, const char *value);

/* Removes such variables from this process, wiping their first copy, and returns their names. */
char **queue_url_clear_environment(const QueueUrl *url);
