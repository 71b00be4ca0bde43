"""The display, PostgreSQL and Redis, with and without namespaces, and their examples."""

import json
import os
import shutil
import struct
import sys
import zlib
from pathlib import Path

import pytest
from harness import (ROOT, SHARED_FOLDER, WITHOUT_ISOLATION, WITHOUT_NAMESPACES, Lanes,
                     processes_in, shell_suite)
from machine import Machine

DISPLAY = "[service screen]\nuse = display\nsize = 640x480\n"
DATABASE = """[service db]
    use = postgres
    database = my shop
    user = clerk
    password = it's secret
    port = 6543
    prepare = psql -c 'CREATE TABLE orders AS SELECT 1 AS id'
"""
CACHE = "[service cache]\nuse = redis\npassword = a@b\nprepare = redis-cli set seed 1\n"


def colour_at(png: Path, x: int, y: int) -> tuple[int, int, bytes]:
    """The size, and one pixel of an RGB file that is written without filters."""
    data, at, packed = png.read_bytes(), 8, b""
    width, height = struct.unpack(">II", data[16:24])
    while at < len(data):
        length, kind = struct.unpack(">I4s", data[at:at + 8])
        packed += data[at + 8:at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    line = zlib.decompress(packed)[y * (3 * width + 1):]
    assert line[0] == 0
    return width, height, line[1 + 3 * x:4 + 3 * x]


def test_a_display_has_its_size_and_manager_and_hides_the_user_s(
    lanes: Lanes, machine: Machine
) -> None:
    session = lanes.folder / "session"
    session.mkdir()
    users = machine.serve("unix", "@/tmp/.X11-unix/X7", "user")
    machine.serve("unix", f"{session}/wayland-0", "user")
    machine.serve("unix", f"{session}/bus", "user")
    script = f"""xdpyinfo | grep 640x480; xprop -root | grep -q OPENBOX || sleep 1
        xprop -root _NET_SUPPORTING_WM_CHECK | grep 'window id'
        [ "$DISPLAY ${{WAYLAND_DISPLAY-none}} $DBUS_SESSION_BUS_ADDRESS" = ":0 none disabled:" ]
        [ ! -S {session}/wayland-0 ]; [ ! -S {session}/bus ]
        if xdpyinfo -display :7; then false; fi
    """
    shell_suite(lanes, script, "a b c d e f g h", more=DISPLAY)
    run = lanes.run(DISPLAY=":7", WAYLAND_DISPLAY="wayland-0", XDG_RUNTIME_DIR=str(session))

    assert run.expect(0).summary["lanes"] == min(max(len(os.sched_getaffinity(0)) // 2, 1), 4)
    assert users.read_text() == ""
    shell_suite(lanes, "xprop -root _NET_SUPPORTING_WM_CHECK | grep -v 'window id'", "a b",
                more=f"{DISPLAY}window-manager = none")
    assert lanes.run("-j", 8).expect(0).summary["lanes"] == 2
    assert sorted(path.name for path in run.folder.glob("lane-*")) == ["lane-1", "lane-2"]


def test_displays_with_one_number_start_side_by_side(lanes: Lanes) -> None:
    """As root, each compiles its keymap into /var/lib/xkb/server-0.xkm."""
    script = "xdpyinfo >/dev/null; [ ! -w /var/lib/xkb ] || [ ! -e /var/lib/xkb/README.compiled ]"
    shell_suite(lanes, script, "a b c d e f g h i j k l", more=f"{DISPLAY}scope = unit")
    lanes.run("-j", 6).expect(0)


@pytest.mark.parametrize("ending", ["after(1500, w.destroy)", "update()"])
def test_a_failure_s_screenshot_shows_its_window(lanes: Lanes, ending: str) -> None:
    """Also when the window has closed before the test has failed."""
    window = "w = tkinter.Tk(); w.configure(bg='#f08010'); w.geometry('300x300+170+90')"
    script = f'{sys.executable} -c "import tkinter; {window}; w.{ending}; w.mainloop()"; false'
    shell_suite(lanes, f"{script}", more=DISPLAY)
    result = lanes.run("--timeout", "6s" if ending == "update()" else "1m").expect(2).result("one")

    [attachment] = result["attachments"]
    assert colour_at(lanes.folder / "TestResults" / attachment, 250, 200) == (
        640, 480, bytes.fromhex("f08010")
    )


@pytest.mark.parametrize("namespaces", [True, False])
def test_each_lane_has_its_own_of_each(lanes: Lanes, machine: Machine, namespaces: bool) -> None:
    script = """
        echo "$DISPLAY $PGPORT $LANES_CACHE_PORT" >seen-$LANES_LANE
        until [ -e seen-1 ] && [ -e seen-2 ]; do sleep 0.02; done; xdpyinfo >/dev/null
        [ "$(psql -Atc 'DELETE FROM orders' -c 'SELECT current_database(), user')" = "DELETE 1
my shop|clerk" ]
        if PGPASSWORD=wrong psql -c ''; then false; fi
        [ "$(redis-cli -u "$REDIS_URL" incr seed)" = 2 ]
        [ "$ConnectionStrings__cache" = "localhost:$LANES_CACHE_PORT,password=a@b" ]
    """
    more = f"{SHARED_FOLDER}{DISPLAY}{DATABASE}reset = unit\n{CACHE}reset = unit\n"
    shell_suite(lanes, script, "a b c", more=more)
    lanes.run("-j", 2, "--isolation", "auto" if namespaces else "off").expect(0)

    first, second = [(lanes.folder / f"seen-{lane}").read_text().split() for lane in (1, 2)]
    if namespaces:
        assert first == second == [":0", "6543", "6379"]
    else:
        assert len({*first, *second, "6543", "6379"}) == 8
    assert processes_in(lanes.folder) == {}


def test_a_password_that_no_connection_string_can_hold_is_told(lanes: Lanes) -> None:
    section = "[service cache]\nuse = redis\npassword = a,b\n"
    shell_suite(lanes, '[ -z "${ConnectionStrings__cache-}" ]', more=section)
    assert lanes.run().expect(0).notices("no-connection-string")

    shell_suite(lanes, '[ -z "${ConnectionStrings__cache-}" ]', more=f"{section}connection = none")
    assert not lanes.run().expect(0).notices("no-connection-string")


def test_without_namespaces_one_lane_has_the_usual_port(lanes: Lanes, machine: Machine) -> None:
    shell_suite(lanes, "psql -p 6543 -c 'TABLE orders'", "a b", more=DATABASE)
    if os.getuid() == 0:
        lanes.prefix = [*machine.here, *WITHOUT_ISOLATION]
        assert lanes.run().expect(0).notices("isolation-refused")
    lanes.run("--isolation", "off").expect(0)

    strangers = machine.serve("tcp", "127.0.0.1:6543", "stranger")
    assert "port 6543 of [service db]" in lanes.run("-j", 2, "--isolation", "off").expect(4).stderr
    assert strangers.read_text() == ""


def test_without_namespaces_a_fixed_port_takes_turns(lanes: Lanes, machine: Machine) -> None:
    more = f"[service web]\ncommand = {sys.executable} -m http.server 8123\nready = tcp:8123\n"
    shell_suite(lanes, "mkdir busy; sleep 0.2; rmdir busy", "a b c d", more=more)

    assert "{port}" in lanes.run("-j", 3, "--isolation", "off").expect(0).notices("fixed-port")[0]


def test_a_missing_program_names_its_package(lanes: Lanes) -> None:
    for program in ("sh", "printf"):
        (lanes.folder / program).symlink_to(shutil.which(program) or program)
    for section, package in [(DISPLAY, "xvfb"), (CACHE, "redis-server")]:
        shell_suite(lanes, "true", more=section)
        assert f"apt-get install {package}" in lanes.run(PATH=str(lanes.folder)).expect(4).stderr
        assert f"install {package}" in lanes("doctor", PATH=str(lanes.folder)).expect(4).stdout
    other = "[suite other]\nlist = printf a\ncommand = printf {}\n"
    shell_suite(lanes, "true", more=f"{other}{CACHE}suite = other\n")
    lanes.run("checks", PATH=str(lanes.folder)).expect(0)


def test_doctor_says_what_is_lost_and_how_to_fix_it(lanes: Lanes) -> None:
    healthy = json.loads(lanes("doctor", "--json").expect(0).stdout)
    assert all(check["works"] for check in healthy["checks"]) and healthy["fixes"] == {}

    lanes.prefix = WITHOUT_NAMESPACES
    said = lanes("doctor").expect(0).stdout
    assert "LOST  isolation" in said and "apparmor_restrict_unprivileged_userns=0" in said
    assert all(place in said for place in ("GitHub Actions", "Azure Pipelines", "Docker", "Ubuntu"))
    lanes("doctor", LANES_ISOLATION="require").expect(4)


@pytest.mark.parametrize(
    "name, flags, tests",
    [("desktop", ["--split", "test"], 7), ("orders", [], 6), ("browser", [], 4)],
)
def test_the_examples_pass_on_four_lanes_for_an_ordinary_user(
    ordinary: Lanes, name: str, flags: list[str], tests: int
) -> None:
    if name == "orders":
        # So that Npgsql has to read a connection string with quotes.
        own = (ROOT / "examples/orders/lanes.ini").read_text()
        ordinary.write("odd.ini", own.replace("password = shop", """password = a="b"; c'"""))
        flags = ["--config", "odd.ini"]
    run = ordinary.run_example(name, *flags, "-j", 4, "--network", "loopback").expect(0)

    assert run.summary["passed"] == tests
    assert {result["lane"] for result in run.results} == {1, 2, 3, 4}
