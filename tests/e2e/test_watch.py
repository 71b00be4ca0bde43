"""`lanes watch`: saves, keys, what the rounds write themselves, and services that start ahead."""

import os
import pty
import select
import shutil
import signal
import subprocess
import termios
from collections.abc import Iterator
from contextlib import contextmanager

import pytest
from harness import Finished, Lanes, processes_in, shell_suite, wait_until, write_project

HINT = "Watching for changes."
REDIS = "[service cache]\nuse = redis\n"


class Watcher:
    """`lanes watch` as a job of its own, with a terminal for its keys."""

    def __init__(self, lanes: Lanes) -> None:
        self.lanes = lanes
        self.keyboard, self.terminal = pty.openpty()
        self.unread = ""

    def start(self, *flags: str, has_keys: bool = True) -> None:
        self.process = subprocess.Popen(
            [self.lanes.binary, "watch", *flags], cwd=self.lanes.folder, env=self.lanes.env,
            stdin=self.terminal if has_keys else subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, process_group=0)
        self.lanes.started.append(self.process)

    def read_until(self, text: str) -> str:
        def has_come() -> bool:
            assert self.process.stdout is not None
            while text not in self.unread and select.select([self.process.stdout], [], [], 0)[0]:
                more = os.read(self.process.stdout.fileno(), 65536)
                assert more, self.unread
                self.unread += more.decode()
            return text in self.unread

        wait_until(has_come, text)
        read, _, self.unread = self.unread.partition(text)
        assert "Sanitizer" not in read and "runtime error" not in read, read
        return read

    def result(self) -> Finished:
        """Of the last round before it next waits, with all that it has printed until then."""
        printed = self.read_until(HINT)
        return Finished(0, printed, "", self.lanes.folder / "TestResults")

    @contextmanager
    def one_save(self) -> Iterator[None]:
        """However slow this machine is, it sees all that is written meanwhile at once."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        yield
        self.process.send_signal(signal.SIGCONT)

    def save(self, name: str, text: str) -> None:
        """As an editor does."""
        self.lanes.write(f"{name}~", text).rename(self.lanes.folder / name)

    def press(self, key: str) -> None:
        os.write(self.keyboard, key.encode())

    def echoes(self) -> bool:
        return bool(termios.tcgetattr(self.terminal)[3] & termios.ECHO)

    def await_warm_redis(self) -> None:
        log = self.lanes.folder / "TestResults/.next-1/lane-1/service-cache.log"
        wait_until(lambda: log.exists() and "Ready to accept" in log.read_text(), "a warm Redis")


@pytest.fixture
def watcher(lanes: Lanes) -> Iterator[Watcher]:
    made = Watcher(lanes)
    yield made
    os.close(made.keyboard)
    os.close(made.terminal)


def test_saves_and_keys(lanes: Lanes, watcher: Watcher) -> None:
    shell_suite(lanes, 'date +%N >"$1.out"; . "./cases/$1"', "one two")
    lanes.write("cases/one", "true")
    lanes.write("cases/two", "true")
    watcher.start("-j", "1")
    first = watcher.result()
    assert first.names("passed") == ["one", "two"] and first.stdout.count("---") == 1
    assert not watcher.echoes()

    watcher.press("f")
    nothing = watcher.result()
    assert "no failure" in nothing.stdout and nothing.summary == first.summary

    watcher.save("cases/one", "touch reached; sleep 1000")
    wait_until((lanes.folder / "reached").exists, "the stale round")
    watcher.save("cases/one", "false")
    second = watcher.result()
    assert second.names("failed") == ["one"] and second.stdout.count("cases/one changed") == 2
    assert not any(word in second.stdout for word in ("INTERRUPTED", "1 not run", "Cancelled"))

    watcher.save("cases/one", "test ! -e again || exit 1; touch again; sleep 1000")
    wait_until((lanes.folder / "again").exists, "the round that a key ends")
    watcher.press("f")
    assert [result["name"] for result in watcher.result().results] == ["one"]

    watcher.process.send_signal(signal.SIGTSTP)
    os.waitpid(watcher.process.pid, os.WUNTRACED)
    assert watcher.echoes()
    watcher.process.send_signal(signal.SIGCONT)
    wait_until(lambda: not watcher.echoes(), "the keys to be taken again")

    watcher.save("lanes.ini", "[nonsense]")
    assert "lanes.ini: line 1" in watcher.read_until(HINT)
    with watcher.one_save():
        shell_suite(lanes, 'test "$1" != one', "one two three")
    watcher.result()
    watcher.press("a")
    assert watcher.result().names("passed") == ["three", "two"]
    watcher.press("q")
    assert watcher.process.wait() == 2 and watcher.echoes()


def test_unclaimed_writes_do_not_keep_it_going(lanes: Lanes, watcher: Watcher) -> None:
    shell_suite(lanes, "date +%N >stamp; mktemp -p .; test -e new/fix")
    watcher.start("--isolation", "off", has_keys=False)
    printed = watcher.result().stdout
    assert "counts only between runs" in printed
    watcher.save("new/fix", "")
    fixed = watcher.result()
    assert fixed.names("passed") == ["one"] and fixed.stdout.count("\n--- ") == 1
    watcher.process.terminate()
    assert watcher.process.wait() == 0


def was_warm(result: Finished) -> bool:
    return not [span for span in result.events("span") if span["kind"] in ("service", "prepare")]


def test_services_start_ahead_with_fresh_data(lanes: Lanes, watcher: Watcher) -> None:
    script = f"""cat A.cs; test "$(redis-cli incr rounds)" = 1; touch "$LANES_ARTIFACTS/kept"
        {lanes.binary} lock --lock-timeout 1s -- true"""
    shell_suite(lanes, script, more=REDIS + "prepare = redis-cli set rounds 0\n")
    lanes.write("A.cs", "1")
    watcher.start("-j", "1", "--run-timeout", "10m")
    first = watcher.result()
    assert first.names("passed") == ["one"] and not was_warm(first)

    watcher.await_warm_redis()
    assert lanes("wait").expect(0).summary == first.summary
    lanes("lock", "--lock-timeout", "1s", "--", "true").expect(0)
    watcher.save("A.cs", "2")
    second = watcher.result()
    assert second.names("passed") == ["one"] and was_warm(second), second.stdout
    assert second.log[0]["event"] == "run_started"
    assert (second.folder / "lane-1/artifacts/kept").exists()
    assert (second.folder / "lane-1/service-cache.log").exists()

    with watcher.one_save():
        shell_suite(lanes, 'test "$(redis-cli get key)" = "$(cut -d" " -f3 seed)"',
                    more=REDIS + "prepare = sh -c 'redis-cli <seed'\n")
        lanes.write("seed", "set key old")
    watcher.result()
    watcher.await_warm_redis()
    watcher.save("seed", "set key new")
    third = watcher.result()
    assert third.names("passed") == ["one"] and third.notices("services-cold")

    watcher.await_warm_redis()
    watcher.process.kill()
    wait_until(lambda: processes_in(lanes.folder) == {}, "all its processes to end")
    assert not list(third.folder.glob(".next*"))


def test_warm_lanes_run_what_has_just_been_built(lanes: Lanes, watcher: Watcher) -> None:
    def save(name: str) -> None:
        watcher.save("Own.cs", "class T { [NUnit.Framework.Test] public void %s() {} }" % name)

    write_project(lanes, "Nunit", "")
    lanes.write("lanes.ini", REDIS)
    save("First")
    watcher.start("-j", "1")
    assert watcher.result().names("passed") == ["T.First"]

    watcher.await_warm_redis()
    save("Second")
    second = watcher.result()
    assert second.names("passed") == ["T.Second"] and was_warm(second), second.stdout

    watcher.await_warm_redis()
    shutil.rmtree(lanes.folder / "bin")
    save("Third")
    third = watcher.result()
    assert third.names("passed") == ["T.Third"] and third.notices("services-cold")
    watcher.process.send_signal(signal.SIGINT)
    assert watcher.process.wait() == 0 and processes_in(lanes.folder) == {}


@pytest.mark.parametrize("flags", ["--shard 1/2", "--until-fail", "--json", "--debug",
                                   "--results-directory ."])
def test_what_makes_no_sense_is_refused(lanes: Lanes, flags: str) -> None:
    assert flags.split()[0] in lanes("watch", *flags.split()).expect(5).stderr
