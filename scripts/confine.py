"""Runs a command under the limits of a place that refuses namespaces, for tests and benchmarks.

confine.py container|ubuntu|sandbox COMMAND...

container  The calls that Docker's default profile refuses, as far as lanes might make them, and
           for root only Docker's default capabilities.
ubuntu     As under AppArmor on Ubuntu 24.04: a user namespace can be made, but not used.
sandbox    A container that refuses seccomp notification too.
"""

import ctypes
import errno
import os
import platform
import struct
import sys

# Each call's number on x86-64 and on Arm64.
CALLS = {"clone": (56, 220), "clone3": (435, 435), "unshare": (272, 97), "setns": (308, 268),
         "mount": (165, 40), "umount2": (166, 39), "pivot_root": (155, 41), "ioctl": (16, 29),
         "open_tree": (428, 428), "move_mount": (429, 429), "fsopen": (430, 430),
         "mount_setattr": (442, 442), "pidfd_getfd": (438, 438), "kcmp": (312, 272),
         "io_uring_setup": (425, 425), "bpf": (321, 280), "perf_event_open": (298, 241),
         "keyctl": (250, 219), "userfaultfd": (323, 282), "seccomp": (317, 277)}
MOUNTING = ["mount", "umount2", "pivot_root", "open_tree", "move_mount", "fsopen", "mount_setattr"]
PRIVILEGED = ["unshare", "setns", "pidfd_getfd", "kcmp", "io_uring_setup", "bpf", "keyctl",
              "perf_event_open", "userfaultfd"]
NAMESPACE_FLAGS, NEW_LISTENER, SET_INTERFACE_FLAGS = 0x7E020000, 8, 0x8914
DOCKER_CAPABILITIES, LAST_CAPABILITY = 0xA80425FB, 63
LOAD, IF_EQUAL, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
ALLOW, FAIL_WITH = 0x7FFF0000, 0x50000
DROP_CAPABILITY, NO_NEW_PRIVILEGES, SET_FILTER, ALLOW_SPECULATION = 24, 38, 1, 4


def number(call: str) -> int:
    return CALLS[call][platform.machine() == "aarch64"]


def step(code: int, value: int, skip_unless: int = 0) -> bytes:
    return struct.pack("HBBI", code, 0, skip_unless, value)


def refuse(call: str, error: int = errno.EPERM, when: tuple[int, int, int] | None = None) -> bytes:
    """`when` is an argument's index, a comparison and a value."""
    condition = [step(LOAD, 16 + 8 * when[0]), step(when[1], when[2], 1)] if when else []
    return b"".join([step(LOAD, 0), step(IF_EQUAL, number(call), len(condition) + 1), *condition,
                     step(RETURN, FAIL_WITH | error)])


def rules(place: str) -> list[bytes]:
    container = [*map(refuse, MOUNTING + PRIVILEGED), refuse("clone3", errno.ENOSYS),
                 refuse("clone", when=(0, IF_ANY_BIT, NAMESPACE_FLAGS))]
    return {
        "container": container,
        "ubuntu": [*map(refuse, MOUNTING),
                   refuse("ioctl", when=(1, IF_EQUAL, SET_INTERFACE_FLAGS))],
        "sandbox": [*container, refuse("seccomp", errno.EINVAL, (1, IF_ANY_BIT, NEW_LISTENER))],
    }[place]


def main() -> None:
    libc = ctypes.CDLL(None)
    steps = b"".join(rules(sys.argv[1])) + step(RETURN, ALLOW)
    code = ctypes.create_string_buffer(steps)
    program = struct.pack("HP", len(steps) // 8, ctypes.addressof(code))
    if os.geteuid() != 0:
        libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    if libc.syscall(number("seccomp"), SET_FILTER, ALLOW_SPECULATION, program) < 0:
        sys.exit("the kernel refused a seccomp filter")
    for capability in range(LAST_CAPABILITY + 1):
        if not DOCKER_CAPABILITIES >> capability & 1:
            libc.prctl(DROP_CAPABILITY, capability, 0, 0, 0)
    os.execvp(sys.argv[2], sys.argv[2:])


if __name__ == "__main__":
    main()
