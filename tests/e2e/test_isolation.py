"""What a lane keeps private, what it keeps visible, and what is left without namespaces."""

import os
import shutil
import socket
from pathlib import Path

from harness import (
    NOBODY,
    WITHOUT_ISOLATION,
    WITHOUT_NAMESPACES,
    Lanes,
    act,
    classes,
    new_trace,
    puppet,
    read_trace,
    shell_suite,
)

COLLIDE = act({"C..setup": "claim", "C..[ABC]": "check", "C..teardown": "release"})


def test_classes_that_share_a_port_a_file_and_a_static_pass_only_in_lanes(lanes: Lanes) -> None:
    run = lanes.run(puppet(), "-j", 8, **COLLIDE).expect(0)
    assert (run.summary["passed"], run.summary["isolated"]) == (24, True)

    # The first class to take the port keeps it until another has been refused.
    flag = lanes.folder / "refused"
    hold = act({
        "C..setup": "claim",
        "C..A": f"sh until grep -q 'Address already' {lanes.folder}/TestResults/events.jsonl; "
        f"do sleep 0.05; done; touch {flag}",
    })
    lanes.prefix = ["unshare", "-Urn", "sh", "-c", '/sbin/ip link set lo up; exec "$@"', "-"]
    run = lanes.run(puppet(), "-j", 8, "--isolation", "off", *classes(1, 2), **hold).expect(2)
    Path("/tmp/lanes-puppet-owner.txt").unlink()
    assert "Address already in use" in run.stdout and flag.exists()


def test_a_lane_sees_no_port_or_process_of_the_machine(lanes: Lanes) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        shell_suite(lanes, f"""
            test "$(cat /proc/1/comm)" = lanes-agent
            test "$(grep -c ':{port:04X} ' /proc/net/tcp)" = 0
            for kind in user mnt net pid ipc; do readlink /proc/self/ns/$kind; done
        """)
        output = lanes.run().expect(0).result("one")["output"].split()
    ours = {os.readlink(path) for path in Path("/proc/self/ns").iterdir()}
    assert len(output) == 5 and not ours & set(output)


def test_what_tests_write_is_kept_in_the_results_too(lanes: Lanes) -> None:
    out = Path(shutil.copytree(puppet().parent, lanes.folder / "out"))
    write = act({
        "C1.A": "sh mkdir logs && echo $LANES_RUN >logs/run.txt && rm PuppetNunit.pdb",
        "C1.B": "sh echo $LANES_LANE >$LANES_ARTIFACTS/lane.txt",
    })

    run = lanes.run(out / puppet().name, *classes(1), **write).expect(0)

    kept = run.folder / "lane-1"
    assert (kept / "PuppetNunit/logs/run.txt").read_text().strip() == run.summary["run_id"]
    assert (kept / "artifacts/lane.txt").read_text() == "1\n"
    assert (out / "logs/run.txt").exists() and (out / "PuppetNunit.pdb").exists()


def test_an_ordinary_user_gets_lanes_and_stays_that_user(ordinary: Lanes) -> None:
    shutil.copytree(puppet().parent, ordinary.folder / "out")
    ordinary.hand_over()
    uid = os.getuid() or NOBODY
    script = act({
        "C..B": f"sh test $(id -u) = {uid} && grep -q 'CapEff:.0*$' /proc/self/status && touch x",
    })

    run = ordinary.run(
        "out/PuppetNunit.dll", "-j", 3, "--isolation", "require", *classes(1, 2, 3), **script
    ).expect(0)

    assert run.summary["passed"] == 9 and (ordinary.folder / "out" / "x").stat().st_uid == uid
    assert (run.folder / "lane-1/PuppetNunit/x").stat().st_uid == uid


def test_refused_isolation_keeps_a_suite_whole_and_says_so_once(lanes: Lanes) -> None:
    lanes.prefix = WITHOUT_ISOLATION
    trace = new_trace(lanes.folder)
    own_tmp = act({"C1.A": 'sh test "$TMPDIR" != /tmp && test -d "$TMPDIR"'})

    run = lanes.run(puppet(), FIXTURE_TRACE=str(trace), **own_tmp).expect(0)

    assert run.stdout.count("not isolated") == 1 and not run.summary["isolated"]
    assert len(run.events("batch_started")) == 1 and len(read_trace(trace)) == 24


def test_refused_namespaces_are_an_error_where_they_are_required(lanes: Lanes) -> None:
    lanes.prefix = WITHOUT_NAMESPACES
    run = lanes.run(puppet(), "--isolation", "require").expect(4)
    assert "isolation is required" in run.stderr and run.summary["verdict"] == "error"
