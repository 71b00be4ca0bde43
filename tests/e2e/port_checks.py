"""What a program may expect of its sockets. `port_checks.py NAME PORT` runs one check."""

import contextlib
import errno
import os
import select
import socket
import subprocess
import sys
from collections.abc import Iterator

LOOPBACKS = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}


@contextlib.contextmanager
def fails_with(number: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        assert error.errno == number, error
    else:
        raise AssertionError(f"no {errno.errorcode[number]}")


def reads_back(port: int) -> None:
    for family, host in LOOPBACKS.items():
        with (socket.create_server((host, port), family=family) as server,
              socket.create_connection((host, port)) as client, server.accept()[0] as accepted):
            assert server.getsockname()[:2] == accepted.getsockname()[:2] == (host, port)
            assert client.getpeername()[:2] == (host, port)
            assert accepted.getpeername() == client.getsockname()
            assert client.connect_ex((host, port)) == errno.EISCONN


def both_families(port: int) -> None:
    with (socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True) as server,
          socket.create_connection(("127.0.0.1", port)), server.accept()[0] as accepted):
        assert accepted.getsockname()[:2] == ("::ffff:127.0.0.1", port)
        with fails_with(errno.EADDRINUSE):
            socket.create_server(("127.0.0.1", port))


def is_listed(port: int) -> None:
    with socket.create_server(("127.0.0.1", port)), open("/proc/net/tcp") as table:
        assert f"0100007F:{port:04X} 00000000:0000 0A" in table.read()


def frees_at_close(port: int) -> None:
    for listens in (False, True, False):
        with socket.socket() as server:
            server.bind(("127.0.0.1", port))
            assert server.getsockname()[1] == port
            if listens:
                server.listen()
    with fails_with(errno.ECONNREFUSED):
        socket.create_connection(("127.0.0.1", port))
    with socket.create_server(("127.0.0.1", port)) as server:
        socket.create_connection(("127.0.0.1", port)).close()
        assert server.accept()[0].recv(1) == b""


def tries_again(port: int) -> None:
    with socket.socket() as client:
        assert client.connect_ex(("127.0.0.1", port)) == errno.ECONNREFUSED
        other_number = client.dup()
    with other_number, socket.create_server(("127.0.0.1", port)):
        other_number.connect(("127.0.0.1", port))


def keeps_options(port: int) -> None:
    with socket.create_server(("", port)) as server, socket.socket() as client:
        watches = select.epoll()
        watches.register(client, select.EPOLLIN | select.EPOLLET)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        client.bind(("127.0.0.1", port + 1))
        client.setblocking(False)
        assert client.connect_ex(("127.0.0.1", port)) == errno.EINPROGRESS
        server.accept()[0].send(b"!")
        assert watches.poll(20)[0][0] == client.fileno() and client.recv(1) == b"!"
        assert client.getsockname()[1] == port + 1 and not client.get_inheritable()
        assert client.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
        assert not os.get_blocking(client.fileno()) and os.get_blocking(server.fileno())


def reaches_children(port: int) -> None:
    """`./static` is a program without a dynamic loader, and gets no environment."""
    with socket.create_server(("127.0.0.1", port)) as server:
        subprocess.run(["./static", str(port)], env={}, check=True)
        assert server.accept()[0].recv(9) == b"static"
        ask = f"import socket; print(socket.socket(fileno={server.fileno()}).getsockname()[1])"
        said = subprocess.check_output([sys.executable, "-c", ask], pass_fds=[server.fileno()])
        assert int(said) == port


def leaks_no_descriptor(port: int) -> None:
    """The keeper has fewer than this many."""
    with socket.create_server(("127.0.0.1", port)) as server:
        for _ in range(1500):
            socket.socket().close()
            socket.create_connection(("127.0.0.1", port)).close()
            server.accept()[0].close()


def needs_privilege(port: int) -> None:
    with open("/proc/sys/net/ipv4/ip_unprivileged_port_start") as lowest:
        is_free = os.geteuid() == 0 or int(lowest.read()) <= 81
    with contextlib.nullcontext() if is_free else fails_with(errno.EACCES):
        socket.create_server(("127.0.0.1", 81)).close()


CHECKS = [reads_back, both_families, is_listed, frees_at_close, tries_again, keeps_options,
          reaches_children, leaks_no_descriptor, needs_privilege]

if __name__ == "__main__":
    {check.__name__: check for check in CHECKS}[sys.argv[1]](int(sys.argv[2]))
