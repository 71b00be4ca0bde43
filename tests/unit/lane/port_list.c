#include "lane/ports/port_list.h"

static int mirrored(int port)
{
    return UINT16_MAX - port;
}

static void append_row(GString *list, int row, bool is_v6, guint32 other, int own, int peer)
{
    const char *more = is_v6 ? "0000000000000000FFFF0000" : "";
    g_string_append_printf(list, "%4d: %s%08X:%04X %s%08X:%04X 0A %08X:%08X 00:%08X %08X 0 0 %u\n",
                           row, more, other, own, more, other, peer, other, other, other, other,
                           other);
}

static void test_only_ports_change(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) real = g_string_new("  sl  local_address rem_address   st\n");
    g_autoptr(GString) expected = g_string_new(real->str);
    for (int row = 0; row < 2000; row++) {
        int own = g_rand_int_range(random, 0, 65536), peer = g_rand_int_range(random, 0, 65536);
        guint32 other = g_rand_int(random);
        append_row(real, row, row % 2, other, own, peer);
        append_row(expected, row, row % 2, other, mirrored(own), mirrored(peer));
    }
    g_autofree char *shown = port_list_rewrite(real->str, mirrored);
    g_assert_cmpstr(shown, ==, expected->str);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/port-list/only-ports-change", test_only_ports_change);
    return g_test_run();
}
