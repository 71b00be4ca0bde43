"""Runs a command whose lanes cannot hold system calls, since a process has only one listener."""

import ctypes
import platform
import struct
import subprocess
import sys

SECCOMP = {"x86_64": 317, "aarch64": 277}[platform.machine()]
NO_NEW_PRIVILEGES, SET_FILTER, LISTENER_AND_SPECULATION = 38, 1, 8 | 4

if __name__ == "__main__":
    libc = ctypes.CDLL(None)
    allow_all = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
    program = struct.pack("HP", 1, ctypes.addressof(allow_all))
    libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    if libc.syscall(SECCOMP, SET_FILTER, LISTENER_AND_SPECULATION, program) < 0:
        sys.exit("the kernel refused a seccomp filter")
    sys.exit(subprocess.call(sys.argv[1:]))
