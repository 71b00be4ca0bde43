#include "base/connection.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* One end of a socket pair, and what it has heard. */
typedef struct {
    Connection *connection;
    GPtrArray *frames;
    int closings;
    bool invalid, echoes;
} End;

static void end_clear(End *end)
{
    connection_free(end->connection);
    g_ptr_array_unref(end->frames);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(End, end_clear)

static void send_text(Connection *connection, const char *text)
{
    g_autoptr(GString) body = g_string_new(text);
    connection_send(connection, body);
}

static void on_frame(Connection *connection, const char *body, size_t length, void *data)
{
    End *end = data;
    g_assert_cmpint(end->closings, ==, 0);
    char *text = g_strndup(body, length);
    g_ptr_array_add(end->frames, text);
    if (end->echoes)
        send_text(connection, text);
}

static void on_closed(Connection *connection, bool invalid, void *data)
{
    End *end = data;
    end->closings++;
    end->invalid = invalid;
}

static void end_init(End *end, int fd, const Framing *framing)
{
    static const ConnectionListener listener = {on_frame, on_closed};
    *end = (End){.connection = connection_new(fd, framing, &listener, end),
                 .frames = g_ptr_array_new_with_free_func(g_free)};
}

/* Returns the peer's descriptor. */
static int end_open(End *end, const Framing *framing)
{
    int fds[2];
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, fds));
    end_init(end, fds[0], framing);
    return fds[1];
}

static void put(int fd, const char *text)
{
    g_assert_cmpint(write(fd, text, strlen(text)), ==, (ssize_t)strlen(text));
}

/* Runs the main loop until it has nothing to do; a source that spins fails the test. */
static void settle(void)
{
    for (int turns = 0; g_main_context_iteration(NULL, false); turns++)
        g_assert_cmpint(turns, <, 100000);
}

static void test_byte_by_byte(void)
{
    g_auto(End) end;
    int peer = end_open(&end, &framing_headers);
    for (const char *at = "Content-Length: 2\r\n\r\nhi"; *at != '\0'; at++) {
        g_assert_cmpuint(end.frames->len, ==, 0);
        put(peer, (char[]){*at, '\0'});
        settle();
    }
    g_assert_cmpuint(end.frames->len, ==, 1);
    g_assert_cmpstr(end.frames->pdata[0], ==, "hi");
    close(peer);
    settle();
    g_assert_cmpint(end.closings, ==, 1);
    g_assert_false(end.invalid);
}

/* Both directions overflow the socket's buffers, and one sends from inside its listener. */
static void test_echo(const void *framing)
{
    g_auto(End) near;
    g_auto(End) far;
    end_init(&far, end_open(&near, framing), framing);
    far.echoes = true;
    g_autoptr(GPtrArray) sent = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < 200; i++) {
        size_t length = i % 40 == 0 ? 1 << 20 : g_test_rand_int_range(0, 300);
        char *text = g_malloc0(length + 1);
        for (size_t at = 0; at < length; at++)
            text[at] = (char)(1 + (at + i) % 251);
        g_ptr_array_add(sent, text);
        send_text(near.connection, text);
        if (g_test_rand_int_range(0, 8) == 0)
            g_main_context_iteration(NULL, false);
    }
    settle();
    g_assert_cmpuint(near.frames->len, ==, sent->len);
    for (size_t i = 0; i < sent->len; i++)
        g_assert_true(g_str_equal(near.frames->pdata[i], sent->pdata[i]));
    g_assert_cmpint(near.closings + far.closings, ==, 0);
}

static void test_drain(void)
{
    g_auto(End) end;
    int peer = end_open(&end, &framing_leb128);
    g_autofree char *many = g_strnfill(100000, '\1');
    put(peer, many);
    connection_drain(end.connection);
    g_assert_cmpuint(end.frames->len, ==, 50000);
    g_assert_cmpint(end.closings, ==, 0);

    /* A peer that dies in the middle of a frame has crashed, not spoken nonsense. */
    put(peer, "\4last\7cut");
    close(peer);
    connection_drain(end.connection);
    g_assert_cmpuint(end.frames->len, ==, 50001);
    g_assert_cmpstr(end.frames->pdata[50000], ==, "last");
    g_assert_cmpint(end.closings, ==, 1);
    connection_drain(end.connection);
    settle();
    g_assert_cmpint(end.closings, ==, 1);
    g_assert_false(end.invalid);
}

static void test_invalid(void)
{
    g_auto(End) end;
    int peer = end_open(&end, &framing_leb128);
    put(peer, "\2ok\xFF\xFF\xFF\xFF\xFF");
    settle();
    put(peer, "\2no");
    close(peer);
    settle();
    g_assert_cmpuint(end.frames->len, ==, 1);
    g_assert_cmpint(end.closings, ==, 1);
    g_assert_true(end.invalid);
}

static void test_peer_leaves_unread(void)
{
    g_auto(End) end;
    int peer = end_open(&end, &framing_leb128);
    g_autofree char *large = g_strnfill(1 << 22, 'x');
    send_text(end.connection, large);
    put(peer, "\3bye");
    close(peer);
    settle();
    send_text(end.connection, "raises no SIGPIPE");
    settle();
    g_assert_cmpuint(end.frames->len, ==, 1);
    g_assert_cmpint(end.closings, ==, 1);
    g_assert_false(end.invalid);
}

static void test_free_while_sending(void)
{
    g_auto(End) near;
    g_auto(End) far;
    end_init(&far, end_open(&near, &framing_leb128), &framing_leb128);
    g_autofree char *large = g_strnfill(1 << 22, 'x');
    send_text(near.connection, large);
    g_clear_pointer(&near.connection, connection_free);
    settle();
    g_assert_cmpint(near.closings, ==, 0);
    g_assert_cmpint(far.closings, ==, 1);
    g_assert_cmpuint(far.frames->len, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/connection/byte-by-byte", test_byte_by_byte);
    g_test_add_data_func("/connection/echo/leb128", &framing_leb128, test_echo);
    g_test_add_data_func("/connection/echo/headers", &framing_headers, test_echo);
    g_test_add_func("/connection/drain", test_drain);
    g_test_add_func("/connection/invalid", test_invalid);
    g_test_add_func("/connection/peer-leaves-unread", test_peer_leaves_unread);
    g_test_add_func("/connection/free-while-sending", test_free_while_sending);
    return g_test_run();
}
