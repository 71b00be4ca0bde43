"""A make-believe machine for network tests: its own namespaces, servers, resolver and neighbour."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

from harness import Lanes

OWN = "192.0.2.1"
FAR = "192.0.2.9"
FAR_V6 = "2001:db8::9"
WIRE = Path(__file__).with_name("wire.py")


class Machine(contextlib.ExitStack):
    """Nothing on it can reach the real machine's network."""

    def __init__(self, lanes: Lanes) -> None:
        super().__init__()
        self.lanes = lanes
        # Only root can keep every user, which PostgreSQL needs where namespaces are refused.
        user = [] if os.getuid() == 0 else ["-Ur"]
        self.here = self.hold(["unshare", *user, "-nm"], bool(user))
        self.far = self.hold([*self.here, "unshare", "-n"], bool(user))
        resolver = lanes.write("resolv.conf", "nameserver 127.0.0.53\noptions attempts:1\n")
        self.sh(
            f"""ip link set lo up; ip link add near type veth peer far netns {self.far[2]}
            ip address add {OWN}/24 dev near; ip address add 2001:db8::1/64 dev near nodad
            ip link set near up; mount --bind {resolver} /etc/resolv.conf"""
        )
        self.sh(
            f"""ip address add {FAR}/24 dev far; ip address add {FAR_V6}/64 dev far nodad
            ip link set far up""",
            far=True,
        )
        lanes.prefix = self.here
        lanes.env = {key: value for key, value in lanes.env.items() if "proxy" not in key.lower()}

    def start(self, command: list[str]) -> "subprocess.Popen[str]":
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.enter_context(process)
        self.callback(process.kill)
        assert process.stdout is not None and process.stdout.readline() == "ready\n"
        return process

    def hold(self, unshare: list[str], has_user: bool) -> list[str]:
        """The prefix that runs a command in the namespaces that `unshare` makes."""
        holder = self.start([*unshare, "sh", "-c", "echo ready; exec sleep 100000"])
        user = ["-U", "--preserve-credentials"] if has_user else []
        return ["nsenter", "-t", str(holder.pid), *user, "-n", "-m", f"-w{self.lanes.folder}"]

    def sh(self, script: str, far: bool = False) -> None:
        command = [*(self.far if far else self.here), "sh", "-ec", f"PATH=$PATH:/sbin; {script}"]
        subprocess.run(command, check=True)

    def serve(self, kind: str, address: str, answer: str, far: bool = False) -> Path:
        """Starts a server of wire.py. Returns the file that gets a line for each client."""
        log = self.lanes.folder / f"clients-of-{answer}"
        log.touch()
        words = [sys.executable, str(WIRE), "serve", kind, address, answer, str(log)]
        self.start([*(self.far if far else self.here), *words])
        return log
