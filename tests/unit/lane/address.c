#include "lane/net/address.h"

#include <arpa/inet.h>
#include <string.h>

static Address address_of(const char *text)
{
    Address raw = address_loopback(strchr(text, ':') != NULL ? AF_INET6 : AF_INET, 5432), read;
    void *bytes = raw.any.sa_family == AF_INET ? (void *)&raw.v4.sin_addr : &raw.v6.sin6_addr;
    g_assert_cmpint(inet_pton(raw.any.sa_family, text, bytes), ==, 1);
    g_assert_true(address_read(&read, &raw, address_size(&raw)));
    g_assert_false(address_read(&(Address){0}, &raw, sizeof raw.v4 - 1));
    return read;
}

/* A service's port is guarded under every spelling of the machine. */
static void test_spellings(void)
{
    static const struct {
        const char *given, *read;
        bool is_machine;
    } cases[] = {
        {"0.0.0.0", "127.0.0.1:5432", true},
        {"127.8.9.1", "127.8.9.1:5432", true},
        {"::", "[::1]:5432", true},
        {"::ffff:127.0.0.1", "127.0.0.1:5432", true},
        {"::ffff:0.0.0.0", "127.0.0.1:5432", true},
        {"::ffff:192.0.2.1", "192.0.2.1:5432", true},
        {"192.0.2.2", "192.0.2.2:5432", false},
        {"c000:201::", "[c000:201::]:5432", false},
    };
    g_autoptr(GArray) machine = g_array_new(false, false, sizeof(Address));
    Address own = address_with_port(address_of("192.0.2.1"), 0);
    g_array_append_val(machine, own);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Address address = address_of(cases[i].given);
        g_autofree char *text = address_text(&address);
        g_assert_cmpstr(text, ==, cases[i].read);
        g_assert_cmpint(address_is_among(&address, machine), ==, cases[i].is_machine);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/address/spellings", test_spellings);
    return g_test_run();
}
