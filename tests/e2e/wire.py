"""A server that answers every client with one word, and clients that print it.

wire.py serve tcp|udp|unix|dns ADDRESS ANSWER LOG
wire.py ask tcp|udp|unix|sendto|epoll|retry ADDRESS
"""

import contextlib
import select
import socket
import sys
import time
from typing import Any


def make(kind: str, address: str) -> tuple[socket.socket, Any]:
    if kind == "unix":
        return socket.socket(socket.AF_UNIX), address.replace("@", "\0")
    host, port = address.rsplit(":", 1)
    style = socket.SOCK_DGRAM if kind in ("udp", "dns", "sendto") else socket.SOCK_STREAM
    family, _, _, _, target = socket.getaddrinfo(host.strip("[]"), port, type=style)[0]
    return socket.socket(family, style), target


def dns_answer(query: bytes, address: str) -> bytes:
    question = query[12:query.index(b"\0", 12) + 5]
    record = b"\xc0\x0c\0\1\0\1\0\0\0\1\0\4" + socket.inet_aton(address)
    is_v4 = question.endswith(b"\0\1\0\1")
    return query[:2] + b"\x81\x80\0\1\0" + bytes([is_v4, 0, 0, 0, 0]) + question + record * is_v4


def serve(kind: str, address: str, answer: str, log: str) -> None:
    server, target = make(kind, address)
    server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
    server.bind(target)
    if server.type == socket.SOCK_STREAM:
        server.listen(100)
    print("ready", flush=True)
    while True:
        select.select([server], [], [])
        with open(log, "a") as clients:
            print("client", file=clients)
        if server.type == socket.SOCK_STREAM:
            # A withdrawn host may have gone already.
            with server.accept()[0] as client, contextlib.suppress(ConnectionError):
                client.send(answer.encode(), socket.MSG_NOSIGNAL)
        else:
            query, sender = server.recvfrom(512)
            server.sendto(dns_answer(query, answer) if kind == "dns" else answer.encode(), sender)


def ask(kind: str, address: str) -> str:
    client, target = make(kind, address)
    client.settimeout(20)
    if kind == "sendto":
        client.sendmsg([b"?"], [], 0, target)
        answer, sender = client.recvfrom(100)
        assert sender == target
        return answer.decode()
    if kind == "epoll":
        # The set is newer than the process's first connection.
        ask("tcp", address)
        watches = select.epoll()
        watches.register(client, select.EPOLLIN | select.EPOLLET)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        client.connect(target)
        assert watches.poll(20)[0][0] == client.fileno() and not client.get_inheritable()
        assert client.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
    elif kind == "retry":
        client.settimeout(None)
        while client.connect_ex(target) != 0:
            time.sleep(0.05)
    else:
        client.connect(target)
    if kind == "udp":
        client.send(b"?")
    return client.recv(100).decode()


if __name__ == "__main__":
    try:
        print(serve(*sys.argv[2:]) if sys.argv[1] == "serve" else ask(*sys.argv[2:]))
    except OSError as error:
        sys.exit(type(error).__name__)
