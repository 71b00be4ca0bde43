"""Workers that share a queue on a real Redis, and what may happen to either."""

import shutil
import signal
import subprocess
from collections import Counter
from collections.abc import Iterator

import pytest
from harness import (Finished, Gate, Lanes, act, assembly, bodies_run, new_trace, puppet,
                     read_events, shell_suite, wait_until)
from redis_server import PASSWORD, Redis

NAMES = list("abcdef")


class Crew:
    """Workers by name. Each has one lane, a results folder, and its name in WORKER."""

    def __init__(self, lanes: Lanes, redis: Redis) -> None:
        self.lanes, self.redis = lanes, redis
        self.workers: dict[str, "subprocess.Popen[str]"] = {}

    def suite(self, script: str, more: str = "", tests: list[str] = NAMES) -> None:
        shell_suite(self.lanes, f'echo "$1" >>ran\n{script}', " ".join(tests), more)

    def gated(self, condition: str, before: str = "") -> Gate:
        gate = Gate(self.lanes.folder)
        self.suite(f"{before}\nif {condition}; then {gate.command}; fi")
        return gate

    def start(self, name: str, *arguments: object, **env: str) -> "subprocess.Popen[str]":
        self.workers[name] = self.lanes.start(
            "run", "--queue", self.redis.url, "--run-key", "k", "-j", 1, "--results-directory",
            f"all/{name}", *arguments, WORKER=name, **env)
        return self.workers[name]

    def finish(self, name: str) -> Finished:
        return self.lanes.finish(self.workers[name], f"all/{name}")

    def run(self, name: str, *arguments: object, **env: str) -> Finished:
        self.start(name, *arguments, **env)
        return self.finish(name)

    def kill(self, name: str) -> None:
        self.workers[name].kill()
        self.workers[name].wait()

    def await_done(self, units: int) -> None:
        wait_until(
            lambda: self.redis("HGET", "lanes:{k}:plan", "units_done") == str(units), "results"
        )

    def ran(self) -> Counter[str]:
        return Counter((self.lanes.folder / "ran").read_text().split())

    def merge(self, pattern: str = "*") -> Finished:
        return self.lanes("merge", *sorted(self.lanes.folder.glob(f"all/{pattern}")))


@pytest.fixture
def crew(lanes: Lanes) -> Iterator[Crew]:
    redis = Redis(lanes.folder)
    yield Crew(lanes, redis)
    redis.stop()


QUICK = ("--worker-timeout", "1s")


@pytest.mark.parametrize("variant, hosts", [("Nunit", "reuse"), ("Xunit3Mtp", "auto")])
def test_workers_run_each_test_once_and_share_the_verdict(
    crew: Crew, variant: str, hosts: str
) -> None:
    dll, lanes = assembly("conformance", variant), crew.lanes
    whole, parts = new_trace(lanes.folder, "whole"), new_trace(lanes.folder, "parts")
    expected = lanes.run(dll, "-j", 1, FIXTURE_TRACE=str(whole)).expect(2).summary
    for name in "xy":
        crew.start(name, dll, "-j", 2, "--hosts", hosts, FIXTURE_TRACE=str(parts),
                   FIXTURE_REUSE="1" if hosts == "reuse" else "0")
    for name in "xy":
        assert not crew.finish(name).expect(2).is_green_anywhere()
    assert bodies_run(parts) == bodies_run(whole)
    for pattern in ("*", "*/results.trx", "*/junit.xml"):
        merge = crew.merge(pattern).expect(2)
        for count in ("total", "passed", "failed", "skipped", "flaky"):
            assert merge.summary[count] == expected[count]
        assert len(merge.result("Outcomes.Attaches")["attachments"]) == 1


def test_the_longest_goes_first_and_a_late_worker_has_the_verdict(crew: Crew) -> None:
    crew.suite('test "$1" != b')
    crew.lanes.write(
        "times.json",
        '{"version": 1, "classes": [{"suite": "checks", "class": "checks", '
        '"tests": 6, "seconds": 9, "methods": [{"method": "e", "tests": 1, "seconds": 8}]}]}',
    )
    first = crew.run("x", "--durations", "times.json").expect(2)
    assert first.results[0]["name"] == "e"
    late = crew.run("y").expect(2)
    assert late.names("failed") == ["b"] and late.summary["total"] == 6
    assert "rerun" not in late.result("b") and "had finished" in late.stdout
    assert crew.ran() == Counter(NAMES) and crew.merge().expect(2).summary["total"] == 6
    keys = crew.redis("KEYS", "*").split()
    assert "lanes:{k}:line:1" in keys and all(int(crew.redis("TTL", key)) > 3600 for key in keys)


def test_a_worker_whose_report_is_missing_is_named(crew: Crew) -> None:
    gate = crew.gated('[ "$1" = a ]')
    gate.await_arrival(crew.start("x"))
    crew.start("y")
    crew.await_done(5)
    gate.open()
    lost = crew.finish("x").expect(0).summary["run_id"]
    crew.finish("y").expect(0)
    merge = crew.merge("y").expect(9)
    assert lost in merge.summary["reason"] and merge.summary["not_run"] == 1


@pytest.mark.parametrize("is_uploaded", [True, False])
def test_a_dead_workers_units_are_reclaimed_and_its_results_kept(
    crew: Crew, is_uploaded: bool
) -> None:
    gate = crew.gated('[ "$1$WORKER" = bx ]')
    gate.await_arrival(crew.start("x", *QUICK))
    crew.kill("x")
    assert crew.run("y").expect(0).names("passed") == NAMES
    if not is_uploaded:
        shutil.rmtree(crew.lanes.folder / "all/x")
    assert crew.merge().expect(0).names("passed") == NAMES
    assert crew.ran() == Counter(NAMES + ["b"])


def test_a_cancelled_worker_leaves_its_units_at_once(crew: Crew) -> None:
    gate = crew.gated('[ "$1$WORKER" = bx ]')
    gate.await_arrival(crew.start("x", "--worker-timeout", "1h"))
    crew.workers["x"].terminate()
    assert crew.finish("x").expect(3).names("passed") == ["a"]
    assert crew.merge().expect(9).summary["not_run"] == 5
    crew.run("y").expect(0)
    assert crew.merge().expect(0).names("passed") == NAMES


@pytest.mark.parametrize("fails", [False, True])
def test_a_unit_counts_once_when_a_stalled_worker_comes_back(crew: Crew, fails: bool) -> None:
    gate = Gate(crew.lanes.folder)
    crew.suite(f'if [ "$1$WORKER" = bx ]; then {gate.command}; exit {int(fails)}; fi')
    gate.await_arrival(crew.start("x", *QUICK))
    crew.workers["x"].send_signal(signal.SIGSTOP)
    crew.run("y").expect(0)
    gate.open()
    crew.workers["x"].send_signal(signal.SIGCONT)
    assert "took over b" in crew.finish("x").expect(2 * fails).notices("queue-reclaimed")[0]
    summary = crew.merge().expect(2 * fails).summary
    assert (summary["total"], summary["flaky"]) == (6, fails)


def test_a_queue_that_lost_its_results_is_no_empty_green(crew: Crew) -> None:
    crew.suite("true")
    crew.run("x").expect(0)
    crew.redis("DEL", "lanes:{k}:results")
    crew.run("y").expect(9)


def test_a_failure_outlives_its_worker(crew: Crew) -> None:
    gate = Gate(crew.lanes.folder)
    actions = act({"C1.A": "fail", "C1.B": f"sh {gate.command}"})
    gate.await_arrival(crew.start("x", puppet(), *QUICK, **actions))
    wait_until(lambda: crew.redis("HLEN", "lanes:{k}:failures") == "1", "the failure")
    crew.kill("x")
    flaky = crew.run("y", puppet()).expect(2).result("C1.A")
    assert flaky["flaky"] and "failed on purpose" in flaky["message"]
    assert crew.merge().expect(2).summary["total"] == 24


def test_a_unit_that_kills_its_workers_is_failed(crew: Crew) -> None:
    gate = crew.gated('[ "$1" = b ]')
    for name in "xyz":
        gate.await_arrival(crew.start(name, *QUICK))
        crew.kill(name)
        gate.reached.unlink()
    last = crew.run("last").expect(2)
    assert last.names("failed") == ["b"] and "3 workers died" in last.result("b")["message"]
    assert crew.ran()["b"] == 3 and crew.merge().expect(2).summary["passed"] == 5


@pytest.mark.parametrize("fault", ["connection", "restart", "old snapshot"])
def test_no_finished_result_is_lost_with_the_server(crew: Crew, fault: str) -> None:
    gates = [Gate(crew.lanes.folder, name) for name in "af"]
    crew.suite("\n".join(f'[ "$1" != {n} ] || {{ {g.command}; }}' for n, g in zip("af", gates)))
    gates[0].await_arrival(crew.start("x"))
    if fault == "old snapshot":
        crew.redis("SAVE")
    gates[1].await_arrival(crew.start("y"))
    if fault == "connection":
        crew.redis("CLIENT", "KILL", "TYPE", "normal")
    else:
        crew.redis.stop()
    gates[0].open()
    wait_until(lambda: any("lost the connection" in event.get("text", "")
                           for event in read_events(crew.lanes.folder / "all/x")), "the warning")
    if fault != "connection":
        crew.redis.start()
    crew.await_done(5)
    gates[1].open()
    assert sum(crew.finish(name).expect(0).summary["total"] for name in "xy") == 6
    assert crew.ran() == Counter(NAMES) and crew.merge().expect(0).names("passed") == NAMES


def test_a_server_that_stays_away_ends_the_worker_with_its_results(crew: Crew) -> None:
    gate = crew.gated('[ "$1" = b ]')
    gate.await_arrival(crew.start("x", *QUICK))
    crew.redis.stop()
    gate.open()
    worker = crew.finish("x").expect(4)
    assert {"a", "b"} <= set(worker.names("passed")) and "cannot reach" in worker.summary["reason"]
    crew.merge().expect(9)


def test_a_resource_holds_across_workers(crew: Crew) -> None:
    crew.suite('case $1 in r*) mkdir held; sleep 0.2; rmdir held;; esac',
               "[resource db]\nfilter = Name~r\n", [f"r{n}" for n in range(6)] + ["a", "b"])
    for name in "xyz":
        crew.start(name, "-j", 2)
    assert [crew.finish(name).code for name in "xyz"] == [0, 0, 0]
    assert crew.merge().expect(0).summary["passed"] == 8


def test_fail_fast_stops_every_worker(crew: Crew) -> None:
    gate = crew.gated('[ "$1" = a ]', 'test "$1" != b')
    gate.await_arrival(crew.start("x", "--fail-fast"))
    crew.run("y", "--fail-fast").expect(2)
    crew.finish("x").expect(2)
    summary = crew.merge().expect(2).summary
    assert (summary["failed"], summary["not_run"]) == (1, 5)


def test_a_worker_that_differs_is_refused(crew: Crew) -> None:
    crew.suite("true")
    crew.run("x").expect(0)
    assert "another selection" in crew.run("y", "--filter", "Name!=a").expect(5).stderr
    crew.suite("true", "[resource db]\nfilter = Name=a\n")
    assert "resources" in crew.run("y").expect(5).stderr
    crew.suite("true # changed")
    refused = crew.run("y").expect(5)
    assert "other binaries" in refused.stderr and not refused.is_green_anywhere()
    assert crew.ran() == Counter(NAMES)


def test_the_queue_can_only_name_what_the_worker_has(crew: Crew) -> None:
    gate = crew.gated('[ "$1" = a ]')
    gate.await_arrival(crew.start("x"))
    crew.redis("XADD", "lanes:{k}:line:1", "0-7", "unit", 99, "cost", 1)
    gate.open()
    assert "does not have" in crew.finish("x").expect(4).summary["reason"]


def test_the_key_comes_from_ci_and_a_new_attempt_runs_anew(crew: Crew) -> None:
    crew.suite("true")
    assert "--run-key" in crew.lanes.run("--queue", crew.redis.url).expect(5).stderr
    for attempt in "112":
        crew.lanes.run(
            "--queue", crew.redis.url, BUILD_BUILDID="9", SYSTEM_JOBATTEMPT=attempt
        ).expect(0)
    assert crew.ran() == Counter(NAMES * 2)


def test_the_password_shows_nowhere(crew: Crew) -> None:
    crew.suite(
        "env; cat /proc/$PPID/environ /proc/$(cat pid)/cmdline /proc/$(cat pid)/environ; false",
        tests=["a"],
    )
    url = crew.redis.url
    crew.lanes.prefix = ["sh", "-c", 'echo $$ >pid; exec "$@"', "-"]
    run = crew.run("x", "--isolation", "off", LANES_QUEUE=url, REDIS_URL=url, PW=PASSWORD,
                   CONNECT=f'Host=h;Password="{PASSWORD}"').expect(2)
    assert "--run-key" in run.result("a")["output"] and "REDIS_URL" in run.stderr
    wrong = crew.lanes.run("--queue", url.replace("3t", "3t!"), "--run-key", "k").expect(4)
    assert "WRONGPASS" in wrong.stderr
    malformed = crew.lanes.run("--queue", url + "?x", "--run-key", "k").expect(5)
    others = [crew.lanes.run(url), crew.lanes.run("--queue", f"redis://h/0,password={PASSWORD}")]
    shown = "".join(each.stdout + each.stderr for each in (run, wrong, malformed, *others)).encode()
    stored = [path.read_bytes() for path in crew.lanes.folder.rglob("*") if path.is_file()]
    assert not any(b"s3cr3t" in text for text in (shown, *stored))
