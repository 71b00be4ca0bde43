/* Connection strings, and the variables in which .NET's configuration finds them. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Before the name of a connection string. */
#define CONNECTION_PREFIX "ConnectionStrings__"

/* A value as ADO.NET reads it, quoted only where it has to be. */
char *connection_string_quote(const char *value);

/* For Npgsql. `password` may be NULL. */
char *connection_string_for_postgres(int port, const char *database, const char *user,
                                     const char *password);

/* For StackExchange.Redis, which knows no quoting. NULL for a password that it would misread. */
char *connection_string_for_redis(int port, const char *password);

/* Whether `entry`, a NAME or a NAME=value, is that connection string to .NET, which ignores case
 * and takes : for __. */
bool connection_string_is_named(const char *entry, const char *name);
