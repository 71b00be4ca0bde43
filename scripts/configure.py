"""Sets up a build folder in which GCC reads GLib's headers once, not once for each file.

Usage: configure.py BUILD [MESON_OPTION...]

Every file then sees GLib, whatever it includes. Clang does not, so clang-tidy still finds a
missing include.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADER = "precompiled.h"
# Meson's checks of the compiler read this too, without GLib's folders.
TEXT = "#if !defined(__clang__) && __has_include(<glib.h>)\n#include <glib.h>\n#endif\n"


def run(*command: str | Path, folder: Path = ROOT) -> bool:
    return subprocess.run(command, cwd=folder, check=False).returncode == 0


def precompile(build: Path, header: Path) -> bool:
    """GCC takes the result only for a file with the same flags, so these are a real file's."""
    entry = json.loads((build / "compile_commands.json").read_text())[0]
    words = shlex.split(entry["command"])
    flags = [word for word in words[:words.index("-MD")] if word not in ("-include", HEADER)]
    return run(*flags, "-x", "c-header", header, "-o", f"{header}.gch", folder=build)


def configure(build: Path, options: list[str], c_flags: list[str]) -> bool:
    # Named by its path, Clang would take GCC's precompiled header for one of its own.
    header = build / "precompiled" / HEADER
    if not header.exists():
        header.parent.mkdir(parents=True)
        header.write_text(TEXT)
    if (build / "build.ninja").exists():
        is_ready = run("ninja", "-C", build, "build.ninja")
    else:
        flags = [*c_flags, f"-I{header.parent}", "-include", HEADER, "-Wno-invalid-pch"]
        is_ready = run("meson", "setup", build, *options, "-Db_staticpic=false",
                       f"-Dc_args={shlex.join(flags)}")
    return is_ready and precompile(build, header)


if __name__ == "__main__":
    sys.exit(0 if configure(Path(sys.argv[1]).resolve(), sys.argv[2:], []) else 1)
