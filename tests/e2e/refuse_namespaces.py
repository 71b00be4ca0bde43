"""For root: runs a command where no namespace can be made but every user exists, as in Docker."""

import ctypes
import os
import sys
from pathlib import Path

CLONE_NEWUSER = 0x10000000

if __name__ == "__main__":
    own_pid, (unshared, tell) = os.getpid(), os.pipe()
    if os.fork() == 0:
        os.read(unshared, 1)
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{own_pid}/{name}").write_text("0 0 65535")
        os._exit(0)
    assert ctypes.CDLL(None).unshare(CLONE_NEWUSER) == 0
    os.write(tell, b"!")
    os.wait()
    for kind in ("user", "net", "mnt"):
        Path(f"/proc/sys/user/max_{kind}_namespaces").write_text("0")
    os.execv(sys.argv[1], sys.argv[1:])
