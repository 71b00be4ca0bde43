"""What --affected does with files, servers, failures and records, mostly on suites of commands."""

import shutil
import socket
import sys
from pathlib import Path

import pytest
from affected_suite import reasons
from harness import WITHOUT_ISOLATION, Finished, Gate, Lanes, assembly, shell_suite
from redis_server import Redis


def scripts(lanes: Lanes, more: str = "", **tests: str) -> None:
    for name, script in tests.items():
        lanes.write(f"{name}.sh", script)
    shell_suite(lanes, '. "./$1.sh"', " ".join(tests), more)


def run(lanes: Lanes, *flags: object, **env: str) -> Finished:
    return lanes.run("--affected", *flags, **env)


def use_own_temp_folder(lanes: Lanes) -> Path:
    temp = lanes.folder.with_name(f"{lanes.folder.name}-temp")
    temp.mkdir()
    lanes.env["TMPDIR"] = str(temp)
    return temp


def test_it_is_off_unless_asked_for_and_unaffected_is_never_passed(lanes: Lanes) -> None:
    scripts(lanes, a="grep -q 1 a.txt", b="grep -q 1 b.txt")
    for name in ("a.txt", "b.txt"):
        lanes.write(name, "1")
    run(lanes).expect(0)
    lanes.write("b.txt", "1")
    lanes.write("a.txt", "11")
    assert lanes("list", "--affected").stdout == "checks\n  a: a.txt has changed\n"
    some = run(lanes).expect(0)
    assert (some.names("passed"), some.names("unaffected")) == (["a"], ["b"])
    assert "Running 1 of 2 tests" in some.stdout and "1 passed, 1 unaffected" in some.stdout
    trx, junit = some.reports().values()
    assert sorted(result.get("outcome", "") for result in trx.iterfind(".//{*}UnitTestResult")) \
        == ["NotExecuted", "Passed"]
    assert junit.findall(".//skipped")[0].get("message", "").startswith("Unaffected")
    assert run(lanes, "--until-fail", "--minimum-expected-tests", 2).expect(0).names("passed") == []
    assert lanes.run().expect(0).names("passed") == ["a", "b"]
    assert reasons(lanes, "--always-run", "Name=b") == {"b": "--always-run selects it"}
    assert set(reasons(lanes, "--affected-expiry", "1ms").values()) == {"its record has expired"}


def test_what_a_test_makes_is_no_input_but_what_it_finds_is(lanes: Lanes) -> None:
    scripts(
        lanes,
        scratch='d=$(mktemp -d); date +%N >$d/a; cat $d/a; date +%N >made; cat made',
        appends="echo line >>log.txt",
        leaves='cd "$TMPDIR"; for f in $(date +%s%N) k3xq0wzp.m1d; do [ -e $f ] || : >$f; done',
        rewrites="unlink report; echo longer >report",
        counts="echo $(($(cat count) + 1)) >count.new; mv count.new count",
        looks="[ -s looked ]",
        beside="[ ! -e ../lanes-absent ]",
    )
    use_own_temp_folder(lanes)
    lanes.write("report", "a")
    lanes.write("count", "0")
    lanes.write("looked", "a")
    run(lanes).expect(0)
    assert reasons(lanes) == {"counts": "it reads count, which changed during the run"}
    lanes.write("looked", "b")
    assert reasons(lanes)["looks"] == "looked has changed"


def test_calls_that_fail_or_redirect_hide_no_input(lanes: Lanes) -> None:
    scripts(
        lanes,
        snapshot="[ -e issue1234 ] || echo a >issue1234; grep a issue1234",
        overwrites="echo a >out/log",
        keeps="echo b >new; mv -n new kept || true; rm new; grep a kept",
        lacks="mv missing target || true; grep a target",
        relinks='d=$(mktemp -d); for v in v1 v2; do ln -sfn "$PWD/$v" $d/v; grep a $d/v/f; done',
        unmarks="bash -c 'ulimit -x 100; cat v1/f'",
    )
    for name in ("out/log", "kept", "target", "v1/f", "v2/f"):
        lanes.write(name, "a")
    run(lanes).expect(0)
    assert sorted(reasons(lanes)) == ["snapshot", "unmarks"]
    shutil.rmtree(lanes.folder / "out")
    for name in ("kept", "target", "v2/f"):
        lanes.write(name, "b")
    assert run(lanes).expect(2).names("failed") == ["keeps", "lacks", "overwrites", "relinks"]


READ_ELSEWHERE = """
import os, threading
fd = os.open("queue", os.O_RDWR | os.O_CREAT)
reader = threading.Thread(target=os.pread, args=(fd, 9, 0))
reader.start()
reader.join()
os.ftruncate(fd, 0)
"""


def test_a_file_counts_whatever_its_name_and_whatever_the_test_does_to_it(lanes: Lanes) -> None:
    temp = use_own_temp_folder(lanes)
    seeds = 'f="$TMPDIR/{}"; [ -e "$f" ] || echo good >"$f"; grep good "$f" && rm "$f"'
    scripts(
        lanes,
        dated=seeds.format("rates-20240131.json"),
        short=seeds.format("settings.cnf"),
        lists="! grep -r bad samples/TestResults",
        awaits="[ ! -e more/TestResults ]",
        measures='[ "$(stat -c %s seed)" = 1 ]; printf b >seed',
        empties=f"{sys.executable} -IS empty.py",
    )
    lanes.write("empty.py", READ_ELSEWHERE)
    for name in ("samples/TestResults/a.trx", "more/a", "seed", "queue"):
        lanes.write(name, "a")
    run(lanes).expect(0)
    assert reasons(lanes) == {"empties": "it reads queue, which changed during the run"}
    for name in ("samples/TestResults/b.trx", "more/TestResults/a", "seed"):
        lanes.write(name, "bad")
    for name in ("rates-20240131.json", "settings.cnf"):
        (temp / name).write_text("bad")
    assert run(lanes).expect(2).names("failed") == ["awaits", "dated", "lists", "measures", "short"]


def test_a_temporary_file_that_appears_during_the_run_is_a_change(lanes: Lanes) -> None:
    gate, temp = Gate(lanes.folder), use_own_temp_folder(lanes)
    scripts(lanes, a='[ ! -e "$TMPDIR/flag" ]', b=gate.command)
    process = lanes.start("run", "--affected", "-j", 1)
    gate.await_arrival(process)
    (temp / "flag").touch()
    gate.open()
    lanes.finish(process).expect(0)
    assert reasons(lanes)["a"].endswith("flag has appeared")


def test_a_skipped_test_stays_skipped(lanes: Lanes) -> None:
    dll = assembly("conformance", "Mstest4")
    selection = ["--filter", "Name=Skipped|ClassName=Conformance.Foo"]
    first, second = (run(lanes, dll, *selection).expect(0) for _ in range(2))
    assert second.names("skipped") == first.names("skipped") != []
    assert second.names("unaffected") == first.names("passed") != []


def test_variables_and_settings_count_and_leave_no_trace(lanes: Lanes) -> None:
    scripts(lanes, a="cat secrets.json", b='[ ! -e "$GH_PAT.txt" ]')
    lanes.write("secrets.json", "first")
    lanes.env.update(GH_PAT="hunter2hunter2", MODE="a")
    run(lanes).expect(0)
    [records] = (lanes.folder / ".lanes/affected").iterdir()
    assert b"hunter2" not in records.read_bytes() and b"secrets.json" in records.read_bytes()
    assert list(reasons(lanes, SHLVL="7", LANES_JOBS="3")) == ["b"]
    assert reasons(lanes, MODE="b")["a"] == "the variable MODE has changed"
    assert reasons(lanes, "-e", "A=b")["a"] == "a variable or a setting has changed"
    lanes.write("secrets.json", "other")
    assert reasons(lanes)["a"] == "secrets.json has changed"
    run(lanes, "--volatile-variables", "X,MO*").expect(0)
    assert "a" not in reasons(lanes, "--volatile-variables", "X,MO*", MODE="c")


def test_failed_and_flaky_tests_always_run_and_verify_names_a_miss(lanes: Lanes) -> None:
    """The count of a folder's links is one of the things that lanes does not see."""
    scripts(lanes, unseen='[ "$(stat -c %h folder)" = 2 ]', seen="grep -q 1 seen.txt", other="true")
    (lanes.folder / "folder").mkdir()
    if (lanes.folder / "folder").stat().st_nlink != 2:
        pytest.skip("this filesystem does not count the links of folders")
    lanes.write("seen.txt", "1")
    run(lanes).expect(0)
    (lanes.folder / "folder/inner").mkdir()
    lanes.write("seen.txt", "2")
    verified = lanes.run("--affected=verify").expect(2)
    assert (verified.names("failed"), verified.names("passed")) == (["seen", "unseen"], ["other"])
    [notice] = verified.notices("affected-missed")
    assert "2 of 3 tests, and so missed 1 failure:\n  unseen\n" in notice
    assert run(lanes).expect(2).names("failed") == ["seen", "unseen"]
    (lanes.folder / "folder/inner").rmdir()
    lanes.write("seen.txt", "1")
    assert run(lanes).expect(0).names("passed") == ["seen", "unseen"]
    assert reasons(lanes) == {"unseen": "it is flaky"}


def test_a_failure_in_a_run_without_the_flag_counts(lanes: Lanes) -> None:
    scripts(lanes, a='[ -z "${BREAK-}" ]')
    run(lanes).expect(0)
    lanes.run(BREAK="1").expect(2)
    assert reasons(lanes) == {"a": "it failed, or did not run, in an earlier run"}


def test_a_server_outside_the_lane_is_always_used(lanes: Lanes) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        ports = [each.getsockname()[1] for each in (server, silent)]
        dial = "bash -c ': </dev/tcp/127.0.0.1/{}'"
        scripts(lanes, served=dial.format(ports[0]), refused="! " + dial.format(ports[1]))
        run(lanes).expect(0)
        assert reasons(lanes) == {
            "served": f"it uses a server outside its lane, at localhost:{ports[0]}"}
        silent.listen()
        assert reasons(lanes)["refused"] == f"a server now listens at localhost:{ports[1]}"


def test_a_service_adds_what_it_and_its_preparation_read(lanes: Lanes) -> None:
    service = "[service cache]\nuse = redis\nprepare = sh -c 'redis-cli set key \"$(cat seed)\"'\n"
    scripts(lanes, service, a='[ "$(redis-cli get key)" = good ]')
    lanes.write("seed", "good")
    run(lanes).expect(0)
    assert run(lanes).expect(0).events("span") == []
    lanes.write("seed", "evil")
    assert reasons(lanes) == {"a": "seed has changed"}


def test_where_lanes_sees_nothing_everything_runs(lanes: Lanes) -> None:
    scripts(lanes, a="true")
    run(lanes, "--network", "host").expect(0)
    assert "machine's network" in reasons(lanes, "--network", "host")["checks"]
    lanes.prefix = WITHOUT_ISOLATION
    run(lanes).expect(0)
    assert "without isolation" in reasons(lanes)["checks"]


def test_coverage_needs_every_test(lanes: Lanes) -> None:
    dll = assembly("coverage", "CoveredTunit")
    everything = run(lanes, dll).expect(0).names("passed")
    assert run(lanes, dll, "--coverage").expect(0).names("passed") == everything


def test_damaged_records_mean_that_tests_run(lanes: Lanes) -> None:
    scripts(lanes, a="true")
    run(lanes).expect(0)
    [records] = (lanes.folder / ".lanes/affected").iterdir()
    records.write_bytes(records.read_bytes()[:-20])
    again = run(lanes).expect(0)
    assert again.names("passed") == ["a"] and "damaged" in again.notices("affected-records")[0]
    assert run(lanes).expect(0).notices("affected-records") == []


def checkout(lanes: Lanes, folder: Path) -> Lanes:
    other = Lanes(folder)
    other.env = {**lanes.env, "TEST_MARK": str(folder), "XDG_STATE_HOME": str(other.state)}
    shutil.copytree(lanes.folder, folder, ignore=shutil.ignore_patterns("shards", "TestResults"))
    return other


def test_a_merge_gathers_the_records_of_shards_for_other_machines_and_a_queue(
    lanes: Lanes, tmp_path_factory: pytest.TempPathFactory
) -> None:
    scripts(lanes, a="true", b="true", c="true", d="true")
    lanes.env["LANES_VOLATILE_VARIABLES"] = "XDG_STATE_HOME"
    machines = tmp_path_factory.mktemp("machines")
    shards = str(lanes.folder / "shards")
    for number in (1, 2):
        checkout(lanes, machines / str(number)).shard(f"{number}/2", "--affected", into=shards)
    lanes("merge", shards).expect(0)
    shutil.rmtree(shards)

    lanes.write("c.sh", "true # edited")
    later = checkout(lanes, machines / "later")
    for number in (1, 2):
        later.shard(f"{number}/2", "--affected").expect(0)
    merged = later("merge", "shards").expect(0)
    assert (merged.names("passed"), merged.names("unaffected")) == (["c"], ["a", "b", "d"])

    redis = Redis(machines)
    try:
        queued = lanes.data("run", "--affected", "--queue", redis.url, "--run-key", "key")
    finally:
        redis.stop()
    assert (queued["passed"], queued["unaffected"]) == (1, 3)
