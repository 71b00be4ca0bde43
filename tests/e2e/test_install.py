"""The packages of `make dist`, as an ordinary user gets them, and `make install`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from affected_suite import Suite, only
from harness import ROOT, Lanes, shell_suite


def output(*command: object, user: Lanes | None = None) -> str:
    return subprocess.run([*(user.prefix if user else ()), *map(str, command)], check=True,
                          cwd=user.folder if user else ROOT, env=user.env if user else None,
                          stdout=subprocess.PIPE, text=True).stdout


def complete(share: Path, line: str) -> list[str]:
    script = f"""source "$0"; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _lanes; echo "${{COMPREPLY[@]}}" """
    return output("bash", "-c", script, share / "bash-completion/completions/lanes").split()


@pytest.mark.long
def test_every_way_to_install_gives_a_lanes_that_works(
    ordinary: Lanes, lanes: Lanes, tmp_path: Path
) -> None:
    """One test, since the build is most of its time. That build is not optimised."""
    build, home = tmp_path / "build-dist", ordinary.folder
    output(sys.executable, "scripts/configure.py", build, "--prefix=/usr", "-Dprefer_static=true",
           "-Dbuildtype=plain")
    made = output("make", "--no-print-directory", "dist", f"BUILD={tmp_path}/build",
                  f"DIST={home}/dist")
    tarball, tool, deb = made.split()[-3:]
    shutil.unpack_archive(tarball, home / "tar")
    [unpacked] = (home / "tar").iterdir()
    output("dpkg-deb", "--extract", deb, home / "deb")
    output("make", "install", f"BUILD={build}", "PREFIX=/opt/my lanes", "DESTDIR=~/staged",
           f"HOME={home}")
    assert list(build.glob("tests/**/*.o")) == []
    shell_suite(ordinary, '[ "$(cat /proc/1/comm)" = lanes-agent ]')
    ordinary.hand_over()
    output("dotnet", "tool", "install", "lanes", "--tool-path", "tool", "--source",
           os.path.dirname(tool), user=ordinary)

    for binary in ("tool/lanes", "deb/usr/bin/lanes", "staged/opt/my lanes/bin/lanes",
                   unpacked / "bin/lanes"):
        ordinary.binary = home / binary
        run = ordinary.run().expect(0)
        assert "<canvas" in (run.folder / "report.html").read_text()
    assert "There is no dynamic section" in output("readelf", "--dynamic", ordinary.binary)
    lanes.binary, suite = ordinary.binary, Suite(lanes, "Mstest4")
    suite.run(*only("Body")).expect(0)
    suite.change("Body")
    assert suite.reasons(*only("Body")) == {"Body": "the method Library.Body.Holds has changed"}

    share = unpacked / "share"
    assert complete(share, "lanes du") == ["durations"]
    assert complete(share, "lanes why --bud") == ["--budget"]
    assert complete(share, "lanes list --spl") == ["--split"]
    assert complete(share, "lanes run --split c") == ["collection", "class"]
    assert r"\-\-shard" in (share / "man/man1/lanes.1").read_text()
    assert (home / "deb/usr/share/man/man1/lanes.1.gz").exists()
    assert "userns," in (home / "deb/usr/share/lanes/apparmor").read_text()

    # What the LGPL asks for: its text, and a source from which lanes can be linked again.
    doc = share / "doc/lanes"
    assert "glib2.0=" in (doc / "NOTICE").read_text() and (doc / "licences/LGPL-2.1").exists()
    shutil.unpack_archive(next(doc.glob("*-source.tar.gz")), tmp_path / "source")
    output("meson", "setup", tmp_path / "again", *(tmp_path / "source").iterdir())
