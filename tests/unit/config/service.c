#include "config/config.h"

#include "../formats/sample_tests.h"
#include "base/collections.h"

static Config *config_of(const char *text, GError **error)
{
    Config *config = config_new();
    config_read(config, text, strlen(text), "/repo", error);
    return config;
}

#define DATABASE "[service s]\ncreate = a {database}\ndrop = b {database}\n"

static void test_presets(void)
{
    g_autoptr(Config) config = config_of("[service my-db.1]\nuse = Postgres\nuser = clerk\n"
                                         "[service x]\nuse = display\nsize = 800x600\n"
                                         "window-manager = None\n",
                                         NULL);
    g_assert_cmpuint(config->services->len, ==, 2);
    const ServiceConfig *db = config->services->pdata[0], *screen = config->services->pdata[1];
    g_assert_cmpint(db->port, ==, 5432);
    g_assert_cmpstr(db->database, ==, "clerk");
    g_assert_null(db->password);
    g_autofree char *variable = service_variable(db, "PORT");
    g_assert_cmpstr(variable, ==, "LANES_MY_DB_1_PORT");
    g_assert_cmpstr(screen->screen, ==, "800x600x24");
    g_assert_null(screen->manager);
}

static void test_readiness(void)
{
    static const struct {
        const char *keys, *path;
        int port;
        bool by_port, is_fixed;
    } cases[] = {
        {"", NULL, 0, false, false},
        {"ready = tcp:7001", NULL, 7001, true, true},
        {"port = 7001", NULL, 7001, true, true},
        {"port = 7001\nready = tcp:{port}\nenv.PORT = {port}", NULL, 7001, true, false},
        {"ready = http://localhost", "/", 80, true, true},
        {"ready = \"http://[::1]:5000/a%20b?c=d&e\"", "/a%20b?c=d&e", 5000, true, true},
        {"port = 7001\nready = curl http://localhost", NULL, 7001, false, true},
        {"ready = curl -k https://localhost:7001/up", NULL, 7001, false, true},
        {"ready = curl 127.0.0.1:7001", NULL, 7001, false, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text = g_strconcat("[service s]\ncommand = app\n", cases[i].keys, NULL);
        g_autoptr(Config) config = config_of(text, &error);
        g_assert_no_error(error);
        const ServiceConfig *service = config->services->pdata[0];
        g_assert_cmpint(service->port, ==, cases[i].port);
        g_assert_cmpstr(service->ready_path, ==, cases[i].path);
        g_assert_cmpint(service->ready_by_port, ==, cases[i].by_port);
        g_assert_cmpint(service_has_fixed_port(service), ==, cases[i].is_fixed);
    }
}

static void test_errors(void)
{
    static const char *const cases[][2] = {
        {"[service a/b]\nuse = redis", "line 1: a service's name"},
        {"[service s]", "line 1: [service s] needs `command`"},
        {"[service s]\nuse = mysql", "line 2: use: "},
        {"[service s]\nuse = redis\ndatabase = 1", "line 3: unknown key \"database\""},
        {"[service s]\nuse = redis\nport = 65536", "line 3: port: "},
        {"[service s]\nuse = display\nsize = big", "line 3: size: expected a width"},
        {"[service s]\ncommand = a {port}", "give its usual one as `port`"},
        {"[service s]\ncommand = a\nready = tcp:0", "line 3: ready: expected tcp:"},
        {"[service s]\ncommand = a\nready = tcp:{port}", "{port} needs `port`"},
        {"[service s]\ncommand = a\nport = 1\nready = tcp:2", "names port 2, but `port` is 1"},
        {"[service s]\ncommand = a\nready = https://localhost", "only over http"},
        {"[service s]\ncommand = a\nready = http://example.org", "or a URL such as"},
        {"[service s]\ncommand = a\nready = 7001", "expected tcp:PORT"},
        {"[service s]\ncommand = a\nready = localhost:7001", "expected tcp:PORT"},
        {"[service s]\ncommand = a\nready = tcp:{7000+lane}", "use {port}"},
        {"[service s]\nuse = redis\ncommand = a", "line 3: command: lanes starts a preset"},
        {"[service a-b]\ncommand = a\n[service A_b]\ncommand = a", "LANES_A_B_DATA too"},
        {"[service s]\ncommand = a\nsuite = A,", "line 3: suite: expected a name"},
        {"[service s]\ncommand = a\nscope = class", "line 3: scope: "},
        {"[service s]\nuse = redis\nstop = a", "line 3: stop: lanes starts a preset"},
        {"[service s]\ncommand = a\nstop = a | b", "line 3: stop: no shell"},
        {"[service s]\ncommand = a\nconnection = b:{port}", "give its usual one"},
        {"[service s]\nuse = display\nconnection = a", "unknown key \"connection\""},
        {DATABASE, "needs all of `server`, `create` and `drop`"},
        {DATABASE "server = localhost,1433", "line 4: server: expected HOST:PORT"},
        {DATABASE "server = db:0", "line 4: server: expected HOST:PORT"},
        {DATABASE "server =", "line 4: server: expected HOST:PORT"},
        {DATABASE "server = db:1\ncommand = a", "line 5: command: with `server`"},
        {DATABASE "server = db:1\nready = tcp:1", "line 5: ready: expected a command"},
        {DATABASE "server = db:1\nprepare = a {database}", "line 5: prepare: it runs once"},
        {DATABASE "server = db:1\nconnection = db:{port}", "has no {port}"},
        {DATABASE "server = localhost:5432\n[service t]\nuse = postgres", "has the port of"},
        {"[service s]\nserver = db:1\ncreate = a {database}\ndrop = b ${database}",
         "line 4: drop: put {database}"},
        {"[resource r]\nlimit = 1", "line 1: [resource r] needs"},
        {"[resource r]\nfilter = A\nlimit = 0", "line 3: limit: "},
        {"[network n]\nfilter = A\nnetwork = bridge", "line 3: network: "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Config) config = config_of(cases[i][0], &error);
        assert_holds(error != NULL ? error->message : NULL, cases[i][1]);
        g_assert_error(error, LANES_ERROR, EXIT_USAGE);
    }
}

static void test_suites_and_scopes(void)
{
    g_autoptr(Config) config = config_of("[service a]\ncommand = a\nsuite = Web Tests , Api\n"
                                         "scope = test\n[service b]\ncommand = b\nreset = test\n"
                                         "[service c]\ncommand = c\nscope = unit\n"
                                         "[resource r]\nsuite = Api\n",
                                         NULL);
    ServiceConfig **all = (ServiceConfig **)config->services->pdata;
    g_assert_cmpstrv(all[0]->suites, KEYS("Web Tests", "Api"));
    g_assert_true(all[0]->is_per_unit && all[0]->is_per_test && !all[0]->resets);
    g_assert_true(all[1]->suites == NULL && all[1]->resets && all[1]->is_per_test);
    g_assert_true(all[2]->is_per_unit && !all[2]->is_per_test);
    const Rule *resource = config->resources->pdata[0];
    g_assert_cmpstrv(resource->suites, KEYS("Api"));
    g_assert_null(resource->filter);
}

/* The names differ only at their ends, where one that is too long is cut. */
static void test_database_names(void)
{
    g_autoptr(GHashTable) seen = table_by_text(NULL);
    for (int round = 0; round < 2000; round++) {
        g_autofree char *stem = g_strnfill(g_test_rand_int_range(1, 36), 'A');
        g_autofree char *name =
            g_strdup_printf("%s%c%d", stem, "-._"[g_test_rand_int_range(0, 3)], round);
        char *database = service_database_name(&(ServiceConfig){name}, "20300101-235959-0badcafe",
                                               round % 2 == 0 ? 1024 : 1);
        g_assert_true(g_regex_match_simple("^lanes_20300101_235959_0badcafe_(1|1024)_a[a-z0-9_]+$",
                                           database, 0, 0));
        g_assert_cmpuint(strlen(database), <=, 63);
        g_assert_true(g_hash_table_add(seen, database));
    }
}

static void test_limit(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int count = 1; count <= MAX_SERVICES + 1; count++) {
        g_autoptr(GError) error = NULL;
        g_string_append_printf(text, "[service s%d]\ncommand = app\n", count);
        g_autoptr(Config) config = config_of(text->str, &error);
        g_assert_cmpint(error != NULL, ==, count > MAX_SERVICES);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/service/presets", test_presets);
    g_test_add_func("/service/readiness", test_readiness);
    g_test_add_func("/service/errors", test_errors);
    g_test_add_func("/service/limit", test_limit);
    g_test_add_func("/service/suites-and-scopes", test_suites_and_scopes);
    g_test_add_func("/service/database-names", test_database_names);
    return g_test_run();
}
