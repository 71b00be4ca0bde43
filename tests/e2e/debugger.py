"""Attaches to a .NET process through the runtime's own debugging library, and lets it go on.

Usage: debugger.py PID. It stays attached until that process exits.
"""
import ctypes
import os
import select
import sys
import threading
import uuid
from ctypes import CFUNCTYPE, POINTER, byref, c_int, c_void_p
from pathlib import Path

VERSION = 4
ICORDEBUG = uuid.UUID("3d6f5f61-7538-11d3-8d5b-00104b35e7ef").bytes_le
QUERY, INITIALIZE, CONTINUE, SET_HANDLER, ATTACH = 0, 3, 4, 5, 8
CALLBACKS = 32  # no callback interface has more


def call(instance: c_void_p, index: int, *arguments: object) -> int:
    method = ctypes.cast(instance, POINTER(POINTER(c_void_p)))[0][index]
    return int(CFUNCTYPE(c_int, *[c_void_p] * (1 + len(arguments)))(method)(instance, *arguments))


def main(pid: int) -> None:
    maps = Path(f"/proc/{pid}/maps").read_text().splitlines()
    runtime = next(line for line in maps if line.endswith("/libcoreclr.so"))
    library = ctypes.CDLL(str(Path(runtime.split(None, 5)[5]).with_name("libmscordbi.so")))
    library.DllMain(None, 1, None)
    unknown, debugger, process = c_void_p(), c_void_p(), c_void_p()
    base = c_void_p(int(runtime.split("-")[0], 16))
    assert library.CoreCLRCreateCordbObject(VERSION, pid, base, byref(unknown)) == 0
    assert call(unknown, QUERY, ICORDEBUG, byref(debugger)) == 0
    attached = threading.Event()

    @CFUNCTYPE(c_int, c_void_p, c_void_p, POINTER(c_void_p))
    def query(this: int, _: int, result: "ctypes._Pointer[c_void_p]") -> int:
        result[0] = this
        return 0

    @CFUNCTYPE(c_int)
    def count() -> int:
        return 1

    @CFUNCTYPE(c_int)
    def go_on() -> int:
        attached.wait()
        call(process, CONTINUE, None)
        return 0

    methods = [query, count, count, *[go_on] * CALLBACKS]
    table = (c_void_p * len(methods))(*(ctypes.cast(method, c_void_p) for method in methods))
    handler = ctypes.pointer(table)
    assert call(debugger, INITIALIZE) == 0
    assert call(debugger, SET_HANDLER, byref(handler)) == 0
    ended = os.pidfd_open(pid)
    assert call(debugger, ATTACH, pid, None, byref(process)) == 0
    attached.set()
    select.select([ended], [], [])
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
