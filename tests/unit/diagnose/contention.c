#include "diagnose/contention.h"

#include "base/collections.h"

static void use(Footprint *footprint, Thing thing, const char *name)
{
    thing.name = (char *)name;
    footprint_add(footprint, &thing);
}

static void use_in_both(const Trial *trial, Thing thing, const char *name)
{
    use(trial->own, thing, name);
    use(trial->beside, thing, name);
}

static void expect(const Trial *trial, const char *message, bool in_one_host, const char *names)
{
    g_autoptr(GArray) found = contention_find(trial, message, in_one_host);
    g_autoptr(GString) text = g_string_new(NULL);
    for (EACH_AT(const Contended, one, found))
        g_string_append_printf(text, "%s%s", text->len > 0 ? " " : "", one->thing->name);
    g_assert_cmpstr(text->str, ==, names);
}

static const Thing read_only = {THING_PATH}, written = {THING_PATH, .is_changed = true};

static void test_one_has_to_change_it(void)
{
    g_autoptr(Trial) trial = trial_new(TRIAL_LANE, NULL);
    use_in_both(trial, read_only, "/src/data.json");
    use(trial->own, written, "/src/own.txt");
    use(trial->beside, written, "/src/other.txt");
    expect(trial, "own.txt", false, "");
    use(trial->beside, written, "/src/data.json");
    expect(trial, NULL, false, "/src/data.json");
    use(trial->beside, (Thing){THING_PATH, .is_changed = true, .is_folder = true}, "/src/o");
    expect(trial, NULL, false, "/src/data.json");
    use(trial->beside, (Thing){THING_PATH, .is_changed = true, .is_folder = true}, "/src");
    expect(trial, NULL, false, "/src /src/data.json");
}

static void test_the_likeliest_are_named(void)
{
    g_autoptr(Trial) trial = trial_new(TRIAL_LANE, NULL);
    use_in_both(trial, (Thing){THING_PATH, NULL, EXEMPT_TOOL, .is_changed = true},
                "/home/.cache/c.bin");
    expect(trial, NULL, false, "");
    use_in_both(trial, (Thing){THING_PATH, NULL, EXEMPT_LOG, .is_changed = true}, "/src/app.log");
    expect(trial, NULL, false, "/src/app.log");
    use_in_both(trial, (Thing){THING_PATH, NULL, EXEMPT_DECLARED, .is_changed = true},
                "/src/a(1).db");
    use_in_both(trial, (Thing){THING_SERVER, .is_changed = true}, "localhost:80");
    const char *unmentioned = "/src/a(1).db localhost:80";
    expect(trial, "localhost:8080 and myapp.log, app.log.1 \xff", false, unmentioned);
    expect(trial, "cannot open '/src/app.log'.", false, "/src/app.log");
    expect(trial, "locked: a(1).db.", false, "/src/a(1).db");
    expect(trial, "c.bin is in use", false, "/home/.cache/c.bin");
}

static void test_private_things_count_in_one_host(void)
{
    g_autoptr(Trial) trial = trial_new(TRIAL_LANE, NULL);
    Thing private = {THING_PATH, .is_private = true, .is_changed = true};
    use(trial->beside, private, "/tmp/out.txt");
    expect(trial, NULL, true, "");
    expect(trial, "/tmp/out.txt is in use", true, "/tmp/out.txt");
    use_in_both(trial, private, "/tmp/both");
    expect(trial, NULL, true, "/tmp/both");
    expect(trial, "/tmp/both and /tmp/out.txt", false, "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/contention/one-has-to-change-it", test_one_has_to_change_it);
    g_test_add_func("/contention/likeliest", test_the_likeliest_are_named);
    g_test_add_func("/contention/one-host", test_private_things_count_in_one_host);
    return g_test_run();
}
