"""Compiles one C# file to an assembly that every .NET can load, with the newest installed SDK."""

import re
import subprocess
import sys
from pathlib import Path


def main() -> int:
    dotnet, kind, source, target = sys.argv[1:]
    listed = subprocess.run([dotnet, "--list-sdks"], check=True, stdout=subprocess.PIPE, text=True)
    sdks = [Path(folder, version)
            for version, folder in re.findall(r"^(\S+) \[(.+)\]$", listed.stdout, re.MULTILINE)]
    if not sdks:
        sys.exit(f"{dotnet} has no SDK. Install the .NET SDK: https://dot.net/download")
    return subprocess.run(
        [dotnet, "exec", sdks[-1] / "Roslyn/bincore/csc.dll", "-nologo", "-noconfig", "-nostdlib",
         "-deterministic", "-optimize", "-warnaserror", f"-target:{kind}",
         f'-reference:"{sdks[-1]}/ref/netstandard.dll"', f'-out:"{target}"', source],
        check=False,
    ).returncode


if __name__ == "__main__":
    sys.exit(main())
