"""Stands for a container engine, whose daemon runs servers outside any lane.

    engine.py SOCKET serve                          the daemon
    engine.py SOCKET run [-d] NAME PORT COMMAND...  publishes COMMAND, in which @ is its own port
    engine.py SOCKET rm NAME

As with Docker, a server outlives the client that asked for it, and its published port accepts
connections before the server does.
"""

import contextlib
import json
import socket
import subprocess
import sys
import threading


def copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


def relay(client: socket.socket, port: int) -> None:
    with contextlib.suppress(OSError), client:
        with socket.create_connection(("127.0.0.1", port)) as server:
            threading.Thread(target=copy, args=(client, server), daemon=True).start()
            copy(server, client)


class Container:
    def __init__(self, port: int, command: list[str]) -> None:
        self.published = socket.create_server(("127.0.0.1", port))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.process = subprocess.Popen([word.replace("@", str(self.port)) for word in command],
                                        stdout=subprocess.DEVNULL)
        threading.Thread(target=self.publish, daemon=True).start()

    def publish(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client = self.published.accept()[0]
                threading.Thread(target=relay, args=(client, self.port), daemon=True).start()

    def remove(self) -> None:
        self.published.shutdown(socket.SHUT_RDWR)
        self.published.close()
        self.process.kill()
        self.process.wait()


def serve(listener: socket.socket) -> None:
    """Prints each request that it has carried out."""
    containers: dict[str, Container] = {}
    attached: dict[str, socket.socket] = {}
    print("ready", flush=True)
    try:
        while True:
            client = listener.accept()[0]
            verb, name, *rest = json.loads(client.recv(65536))
            if (verb == "run") == (name in containers):
                client.sendall(f"cannot {verb} {name}".encode())
            elif verb == "run":
                containers[name] = Container(int(rest[0]), rest[1:])
                attached[name] = client.dup()
                print(verb, name, flush=True)
                client.sendall(b"ok")
            else:
                containers.pop(name).remove()
                attached.pop(name).close()
                print(verb, name, flush=True)
                client.sendall(b"ok")
            client.close()
    finally:
        for container in containers.values():
            container.remove()


def main(path: str, *words: str) -> None:
    with socket.socket(socket.AF_UNIX) as channel:
        if words[0] == "serve":
            channel.bind(path)
            channel.listen()
            with contextlib.suppress(KeyboardInterrupt):
                serve(channel)
            return
        channel.connect(path)
        channel.sendall(json.dumps([word for word in words if word != "-d"]).encode())
        if (answer := channel.recv(65536).decode()) != "ok":
            sys.exit(answer)
        if words[0] == "run" and "-d" not in words:
            channel.recv(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
