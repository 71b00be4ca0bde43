#include "base/collections.h"
#include "config/sharing_advice.h"
#include "config/sharing_rules.h"

#include <string.h>

#define ROOT "/home/u/.cache/logs/work"

static Config *read_config(const char *text, GError **error)
{
    g_autoptr(Config) config = config_new();
    return config_read(config, text, strlen(text), ROOT, error) ? g_steal_pointer(&config) : NULL;
}

static void assert_all(SharedKind kind, Safety expected, const char *const *names)
{
    g_autoptr(Config) config = read_config("[shared a]\npath = out/*.png\nserver = 127.0.0.1:9000\n"
                                           "[shared b]\npath = data\nserver = *:9200\n",
                                           NULL);
    g_autoptr(SharingRules) rules = sharing_rules_new(
        config,
        WORDS("NUGET_PACKAGES=/opt/packages", "XDG_CACHE_HOME=/home/u",
              "HTTPS_PROXY=http://u:p@proxy.test:3128", "http_proxy=127.0.0.1:8118"),
        ROOT);
    for (; *names != NULL; names++)
        if (sharing_safety_of(rules, kind, *names) != expected)
            g_test_fail_printf("%s is not of kind %d", *names, expected);
}

static void test_paths(void)
{
    assert_all(SHARED_PATH, SAFETY_NEEDS_OWNER,
               WORDS(ROOT "/shop.db", ROOT "/cache/items.json", ROOT "/catalog.txt",
                     ROOT "/login/page.html", ROOT "/out/a.txt", ROOT "/database",
                     "/home/u/.shoprc", ROOT "/audit.log.json", ROOT "/logs/report.html",
                     "/opt/packages2/x"));
    assert_all(SHARED_PATH, SAFETY_IS_SAFE,
               WORDS("/dev/dri/card0", ROOT "/app.log", ROOT "/app.log.1", ROOT "/Logs/a.json",
                     ROOT "/log20300101.txt", ROOT "/web-log.txt", "/home/u/.nuget/packages/x",
                     "/home/u/.aspnet/DataProtection-Keys/key.xml", "/root/.cache/ms-playwright/x",
                     "/opt/packages/x", ROOT "/out/a.png", ROOT "/data/x/y",
                     ROOT "/.git/index.lock"));
}

static void test_servers(void)
{
    assert_all(SHARED_SERVER, SAFETY_NEEDS_OWNER,
               WORDS("localhost:5432", "localhost:80", "10.1.2.3:443", "172.17.0.2:80",
                     "192.168.1.1:80", "100.64.0.1:443", "[fd00::1]:443", "203.0.113.9:5432",
                     "/run/postgresql/.s.PGSQL.5432", "10.0.0.1:8118",
                     "/srv/docker-data/mysql.sock"));
    assert_all(SHARED_SERVER, SAFETY_IS_SAFE,
               WORDS("/var/run/docker.sock", "10.0.0.2:2375", "10.0.0.2:53", "/run/user/1/bus",
                     "localhost:9000", "10.0.0.2:9200"));
    assert_all(SHARED_SERVER, SAFETY_IS_PUBLIC,
               WORDS("203.0.113.9:443", "172.32.0.1:80", "[2001:db8::9]:443", "10.0.0.1:3128",
                     "localhost:8118"));
    assert_all(SHARED_MUTEX, SAFETY_NEEDS_OWNER, WORDS("Ledger"));
    assert_all(SHARED_MUTEX, SAFETY_IS_SAFE, WORDS("NuGet-Migrations", "abc.server"));
}

static void test_bad_sections(void)
{
    const char *const *texts = WORDS("[private a]\n", "[private a]\npath =\n", "[shared a]\n",
                                     "[shared a]\nserver = db.example:5432\n",
                                     "[shared a]\nserver = 5432\n", "[private a]\nserver = *\n");
    for (; *texts != NULL; texts++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(read_config(*texts, &error));
        g_assert_true(g_str_has_prefix(error->message, "line "));
    }
}

/* Whatever is printed can be pasted, all of it at once, and then has its effect. */
static void test_advice(void)
{
    static const SharingFound things[] = {
        {"s", SHARED_PATH, ROOT "/a b; #c.db"},
        {"s", SHARED_PATH, "/srv/x"},
        {"s", SHARED_PATH, ROOT "/report", .is_whole = true},
        {"s", SHARED_SERVER, "localhost:5433", .is_whole = true},
        {"s", SHARED_SERVER, "/run/postgresql/.s.PGSQL.5432"},
        {"s", SHARED_SERVER, "localhost:6379"},
        {"s", SHARED_SERVER, "@/tmp/.X11-unix/X0"},
        {"s", SHARED_SERVER, "[fd00::1]:1433"},
        {"s", SHARED_SERVER, "10.0.0.5:1433", .is_whole = true},
        {"s", SHARED_SERVER, "localhost:3306"},
    };
    g_autoptr(GHashTable) names = table_by_text(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(things); i++) {
        g_auto(SharingAdvice) advice = sharing_advice_make(&things[i], ROOT, names);
        g_string_append_printf(text, "%s%s", advice.own != NULL ? advice.own : "", advice.shared);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = read_config(text->str, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(config->services->len, ==, 6);
    const ServiceConfig *sql_server = config->services->pdata[4];
    g_assert_cmpstr(sql_server->server, ==, "10.0.0.5:1433");
    g_assert_true(sql_server->resets);
    g_assert_true(g_strv_contains((const char *const *)sql_server->argv, "10.0.0.5,1433"));
    g_assert_cmpuint(config->private_paths->len, ==, 2);
    g_assert_cmpstr(config->private_paths->pdata[0], ==, things[0].name);
    g_autoptr(SharingRules) rules = sharing_rules_new(config, WORDS("A=b"), ROOT);
    for (size_t i = 0; i < G_N_ELEMENTS(things); i++)
        g_assert_cmpint(sharing_safety_of(rules, things[i].kind, things[i].name), ==,
                        SAFETY_IS_SAFE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sharing/paths", test_paths);
    g_test_add_func("/sharing/servers-and-mutexes", test_servers);
    g_test_add_func("/sharing/bad-sections", test_bad_sections);
    g_test_add_func("/sharing/advice", test_advice);
    return g_test_run();
}
