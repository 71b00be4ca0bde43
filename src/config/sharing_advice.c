#include "config/sharing_advice.h"

#include "base/files.h"
#include "base/text.h"

#include <string.h>

static const char *take_name(GHashTable *names, const char *wanted)
{
    char *name = g_strdup(wanted);
    for (int number = 2; g_hash_table_contains(names, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s-%d", wanted, number);
    }
    g_hash_table_add(names, name);
    return name;
}

static char *path_for_config(const char *path, const char *folder)
{
    const char *below = path_inside(path, folder), *at_home = path_inside(path, g_get_home_dir());
    g_autofree char *short_form = !text_is_empty(below)     ? g_strdup(below)
                                  : !text_is_empty(at_home) ? g_strconcat("~/", at_home, NULL)
                                                            : g_strdup(path);
    return text_printable(short_form, TEXT_LINE);
}

static SharingAdvice advise_on_path(const SharingFound *found, const char *folder,
                                    GHashTable *names)
{
    g_autofree char *path = path_for_config(found->name, folder);
    const char *name = take_name(names, "file");
    /* What an assembly's fixture writes once would be written for each batch, in any copy. */
    return (SharingAdvice){
        found->is_whole ? NULL : g_strdup_printf("[private %s]\npath = %s\n", name, path),
        .shared = g_strdup_printf("[shared %s]\npath = %s\n", name, path)};
}

char *sharing_advice_database(DatabaseKind kind, const char *name, const char *host, int port)
{
    static const char *const keys[] = {
        [DATABASE_SQL_SERVER] =
            "create = sqlcmd -C -b -S HOST,PORT -U sa -Q \"CREATE DATABASE {database}\"\n"
            "drop = sqlcmd -C -b -S HOST,PORT -U sa -Q \"IF DB_ID('{database}') IS NOT NULL BEGIN "
            "ALTER DATABASE {database} SET SINGLE_USER WITH ROLLBACK IMMEDIATE; DROP DATABASE "
            "{database} END\"\n"
            "connection = Server=HOST,PORT;Database={database};User Id=sa;"
            "Password={env.SQLCMDPASSWORD};TrustServerCertificate=true\n",
        [DATABASE_MYSQL] =
            "create = mysql -h HOST -P PORT -u root -e \"CREATE DATABASE {database}\"\n"
            "drop = mysql -h HOST -P PORT -u root -e \"DROP DATABASE IF EXISTS {database}\"\n"
            "connection = Server=HOST;Port=PORT;Database={database};User Id=root;"
            "Password={env.MYSQL_PWD}\n",
    };
    GString *section = g_string_new(keys[kind]);
    /* For localhost, the MySQL client would take its socket. */
    g_string_replace(section, "HOST",
                     kind == DATABASE_MYSQL && strcmp(host, "localhost") == 0 ? "127.0.0.1" : host,
                     0);
    g_string_replace(section, "PORT", DECIMAL(port), 0);
    g_autofree char *heading =
        g_strdup_printf("[service %s]\n# Name it as your connection string is named: tests get "
                        "ConnectionStrings__%s.\nserver = %s:%d\n",
                        name, name, host, port);
    return g_string_free(g_string_prepend(section, heading), false);
}

static SharingAdvice advise_on_database(const SharingFound *found, DatabaseKind kind,
                                        GHashTable *names)
{
    const char *colon = strrchr(found->name, ':'), *name = take_name(names, "db");
    g_autofree char *host = g_strndup(found->name, colon - found->name);
    g_autofree char *own =
        sharing_advice_database(kind, name, host, (int)g_ascii_strtoll(colon + 1, NULL, 10));
    return (SharingAdvice){g_strconcat(own, found->is_whole ? "reset = unit\n" : NULL, NULL),
                           PRESET_NONE, true,
                           g_strdup_printf("[shared %s]\nserver = %s\n", name, found->name)};
}

static SharingAdvice advise_on_server(const SharingFound *found, GHashTable *names)
{
    const char *server = found->name;
    if (text_matches("^(localhost|[\\d.]+):(1433|3306)$", server))
        return advise_on_database(
            found, g_str_has_suffix(server, "1433") ? DATABASE_SQL_SERVER : DATABASE_MYSQL, names);
    const char *port = text_matches("^localhost:\\d+$", server) ? strchr(server, ':') + 1 : NULL;
    const char *socket_port = strstr(server, "/.s.PGSQL.");
    port = socket_port != NULL ? socket_port + strlen("/.s.PGSQL.") : port;
    SharingAdvice advice = {.preset =
                                socket_port != NULL || text_matches("^\\d?543\\d$|^5432\\d$", port)
                                    ? PRESET_POSTGRES
                                : text_matches("^\\d?63(79|80)$", port) ? PRESET_REDIS
                                : strstr(server, ".X11-unix/") != NULL  ? PRESET_DISPLAY
                                                                        : PRESET_NONE};
    const char *name = take_name(names, advice.preset == PRESET_POSTGRES  ? "db"
                                        : advice.preset == PRESET_REDIS   ? "cache"
                                        : advice.preset == PRESET_DISPLAY ? "screen"
                                                                          : "server");
    g_autofree char *shown = text_printable(server, TEXT_LINE);
    advice.shared = g_strdup_printf("[shared %s]\nserver = %s\n", name, shown);
    if (port == NULL && advice.preset == PRESET_NONE)
        return advice;

    GString *own = g_string_new(NULL);
    g_string_printf(own, "[service %s]\n", name);
    if (advice.preset == PRESET_POSTGRES)
        g_string_append_printf(own,
                               "use = postgres\nport = %s\n# Where your connection string has "
                               "other names, or your tests need tables:\n# user = postgres\n"
                               "# database = postgres\n# prepare = psql -f schema.sql\n",
                               port);
    else if (advice.preset == PRESET_REDIS)
        g_string_append_printf(own, "use = redis\nport = %s\n", port);
    else if (advice.preset == PRESET_DISPLAY)
        g_string_append(own, "use = display\n");
    else
        g_string_append_printf(own, "command = (what starts it)\nready = tcp:%s\n", port);
    /* An assembly's set-up runs for each batch, and may need an empty server each time. */
    if (found->is_whole && advice.preset != PRESET_DISPLAY)
        g_string_append(own, "reset = unit\n");
    advice.is_partial = advice.preset == PRESET_NONE;
    advice.own = g_string_free(own, false);
    return advice;
}

SharingAdvice sharing_advice_make(const SharingFound *found, const char *folder, GHashTable *names)
{
    return found->kind == SHARED_PATH     ? advise_on_path(found, folder, names)
           : found->kind == SHARED_SERVER ? advise_on_server(found, names)
                                          : (SharingAdvice){0};
}

void sharing_advice_clear(SharingAdvice *advice)
{
    g_free(advice->own);
    g_free(advice->shared);
}
