"""A real Redis or Valkey on loopback, which a test may stop and start again."""

import os
import socket
import subprocess
from pathlib import Path

from harness import wait_until

PASSWORD = "s3cr3t/pw"
PROGRAM = os.environ.get("REDIS_SERVER", "redis-server")


class Redis:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"redis://:{PASSWORD.replace('/', '%2F')}@127.0.0.1:{self.port}/2"
        self.start()

    def start(self) -> None:
        """With what `SAVE` last wrote, or else empty."""
        self.process = subprocess.Popen(
            [PROGRAM, "--bind", "127.0.0.1", "--port", str(self.port), "--save", "",
             "--requirepass", PASSWORD], cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_until(lambda: self("PING") == "PONG" or self.process.poll() is not None, "Redis")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def __call__(self, *words: object) -> str:
        command = ["redis-cli", "-p", str(self.port), "-n", "2", *map(str, words)]
        return subprocess.run(command, env={**os.environ, "REDISCLI_AUTH": PASSWORD}, text=True,
                              capture_output=True, check=False).stdout.strip()
