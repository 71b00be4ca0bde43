"""Services and resources of lanes.ini, with the user's own commands."""

import signal
import sys

import pytest
from harness import (
    PROTOCOLS,
    SHARED_FOLDER,
    Finished,
    Gate,
    Lanes,
    act,
    assembly,
    classes,
    new_trace,
    processes_in,
    puppet,
    read_trace,
    shell_suite,
)

WEB = f"{sys.executable} -m http.server --bind 127.0.0.1"


def service(lanes: Lanes, script: str, keys: str = "", name: str = "app") -> str:
    """A section for a service that runs `script`, says that it is ready, and stays."""
    ready = f'"$LANES_{name.upper()}_DATA/up"'
    lanes.write(f"{name}.sh", f"set -e\n{script}\ntouch {ready}\nsleep 1000 & wait\n")
    return f"[service {name}]\ncommand = sh {name}.sh\nready = test -e {{data}}/up\n{keys}\n"


def starts(run: Finished, kind: str = "service") -> list[tuple[str, int]]:
    return [(span["name"], span["lane"]) for span in run.events("span") if span["kind"] == kind]


@pytest.mark.parametrize("ready", ["tcp:8123", "http://localhost:8123/lanes.ini"])
def test_each_lane_has_its_own_on_the_usual_port(lanes: Lanes, ready: str) -> None:
    section = f"""[service web]
        command = sh -c 'sleep 0.3; exec {WEB} 8123'
        ready = {ready}
        env.SITE = http://localhost:{{port}}/lanes.ini?lane={{lane}}
    """
    fetch = "import os, urllib.request as r; r.urlopen(os.environ['SITE'])"
    shell_suite(lanes, f'no_proxy=* {sys.executable} -c "{fetch}"', "a b c d e f", more=section)
    run = lanes.run("-j", 2).expect(0)

    assert sorted(starts(run)) == [("web", 1), ("web", 2)] and run.summary["passed"] == 6
    assert processes_in(lanes.folder) == {}


def test_a_service_s_start_is_not_charged_to_a_test(lanes: Lanes) -> None:
    shell_suite(lanes, "true", more=service(lanes, "sleep 3"))

    lanes.run("--timeout", "2s").expect(0)


def test_only_the_lanes_that_need_it_pay_for_it(lanes: Lanes) -> None:
    section = service(lanes, "", "filter = needs")
    script = 'if [ "$1" = needs ]; then test -e "$LANES_APP_DATA/up"; fi; sleep 0.2'
    shell_suite(lanes, script, "a needs b c", more=section)

    assert len(starts(lanes.run("-j", 3).expect(0))) == 1
    assert starts(lanes.run("--filter", "FullyQualifiedName=a").expect(0)) == []


def suites(*names: str) -> str:
    return "".join(f"[suite {name}]\nlist = echo one\ncommand = sh {name}.sh {{}}\n"
                   for name in names)


def test_other_suites_know_nothing_of_it(lanes: Lanes) -> None:
    for name in ("web", "api"):
        lanes.write(f"{name}.sh", 'test -e "$LANES_APP_DATA/up" -a "$ConnectionStrings__app" = own')
    lanes.write("plain.sh", 'test "${LANES_APP_DATA-none} $ConnectionStrings__app" = "none mine"')
    lanes.write("seed.sh", f"touch {lanes.folder}/prepared")
    keys = "suite = web, api\nprepare = sh seed.sh\nconnection = own"
    lanes.write("lanes.ini", suites("web", "plain", "api") + service(lanes, "", keys))
    lanes.env["ConnectionStrings__app"] = "mine"

    assert starts(lanes.run("plain").expect(0)) == [] and not (lanes.folder / "prepared").exists()
    assert lanes.run("-j", 1).expect(0).summary["passed"] == 3

    lanes.write("lanes.ini", suites("web", "plain") + "[service app]\ncommand = false\nport = 1\n"
                "suite = web\nfolder = missing\n")
    lanes.run("plain").expect(0)
    assert "there is no folder missing" in lanes.run().expect(4).stderr


@pytest.mark.parametrize("section", ["[service app]\ncommand = false", "[resource staging]"])
def test_an_unknown_suite_is_refused(lanes: Lanes, section: str) -> None:
    lanes.write("plain.sh", "true")
    lanes.write("lanes.ini", f"{suites('plain')}{section}\nsuite = Web.Test\n")
    lanes.write("web/Web.Tests.csproj", '<Project Sdk="Microsoft.NET.Sdk" />')
    assert 'did you mean "Web.Tests"' in lanes.run().expect(5).stderr
    assert "suite = Web.Test`" in lanes.run("plain").expect(0).notices("section-unmatched")[0]

    lanes.write("lanes.ini", f"{suites('plain')}{section}\nsuite = Web.Tests\n")
    assert lanes.run("plain").expect(0).notices("section-unmatched") == []
    assert "the suite of" in lanes.run().expect(0).notices("section-unmatched")[0]


def test_a_resource_can_be_for_one_suite(lanes: Lanes) -> None:
    lanes.write("free.sh", "touch $1; until [ -e a ] && [ -e b ]; do sleep 0.02; done")
    lanes.write("held.sh", "mkdir seat && sleep 0.1 && rmdir seat")
    both = suites("free", "held").replace("echo one", "printf '%s\\n' a b")
    lanes.write("lanes.ini", f"{SHARED_FOLDER}{both}[resource staging]\nsuite = held\n")

    assert lanes.run("-j", 4).expect(0).summary["passed"] == 4


def test_each_row_gets_a_fresh_one(lanes: Lanes) -> None:
    """Each start numbers the trace folder, so the folders tell what one start has served."""
    script = "n=$(ls served | wc -l); mkdir served/$n; ln -sfn served/$n trace"
    (lanes.folder / "served").mkdir()
    keys = "scope = test\nfolder = .\nsuite = Xunit2"
    lanes.write("lanes.ini", service(lanes, script, keys))
    lanes.run(assembly("conformance", "Xunit2"), "-j", 1, "--filter", "FullyQualifiedName~.Foo.Row",
              FIXTURE_TRACE=str(lanes.folder / "trace")).expect(0)

    served = [[body.name for body in read_trace(each)] for each in lanes.folder.glob("served/*")]
    assert sorted(served) == [["Conformance.Foo.Row(1,a)"], ["Conformance.Foo.Row(2,b)"]]


def test_a_row_with_no_lasting_name_still_runs(lanes: Lanes) -> None:
    trace = new_trace(lanes.folder)
    lanes.write("lanes.ini", service(lanes, "", "reset = test\nfolder = ."))
    run = lanes.run(assembly("conformance", "NunitMtp"), "--filter", "FullyQualifiedName~.NewGuid",
                    FIXTURE_TRACE=str(trace)).expect(0)

    assert (run.summary["passed"], run.summary["total"]) == (2, 2)
    assert [body.name for body in read_trace(trace)].count(
        "Conformance.VaryingRows.NewGuid(varying)") == 1


def test_the_user_s_connection_string_wins_in_any_spelling(lanes: Lanes) -> None:
    section = service(lanes, 'echo "$ConnectionStrings__app"', "connection = Password=hush-{lane}")
    shell_suite(lanes, "env | grep -i ^connectionstrings >seen", more=section)
    seen = lanes.folder / "seen"

    run = lanes.run(CONNECTIONSTRINGS__APP="inherited").expect(0)
    assert seen.read_text() == "ConnectionStrings__app=Password=hush-1\n"
    assert (run.folder / "lane-1/service-app.log").read_text().strip() == "***1"
    lanes.run("-e", "ConnectionStrings__App=given").expect(0)
    assert seen.read_text() == "ConnectionStrings__App=given\n"
    shell_suite(lanes, "env | grep -i ^connectionstrings >seen",
                more=f"{section}[run]\nenv.ConnectionStrings__app = configured\n")
    lanes.run().expect(0)
    assert seen.read_text() == "ConnectionStrings__app=configured\n"


@pytest.mark.parametrize("keys, fix", [
    ("command = sh -c 'echo {lane} $$; exit 3'\nport = 7001", "lanes exec -- true"),
    ("command = no-such-program", "Install it, or correct `command`"),
    ("command = sleep 100\nready = sh -c 'echo {lane}; false'\ntimeout = 1s", "Check `ready`"),
    ("command = sleep {port}\nstop = true\nport = 7001\ntimeout = 200ms", "has {port} on the"),
])
def test_one_fault_reads_the_same_in_every_lane(lanes: Lanes, keys: str, fix: str) -> None:
    shell_suite(lanes, "true", "a b c", more=f"[service app]\n{keys}\n")
    run = lanes.run("-j", 3).expect(4)

    failures = [result for result in run.results if result["outcome"] == "failed"]
    [message] = {result["message"] for result in failures}
    assert fix in message and len({result["lane"] for result in failures}) > 1


@pytest.mark.parametrize("variant", PROTOCOLS)
def test_a_unit_gets_a_fresh_one_in_its_own_folder(lanes: Lanes, variant: str) -> None:
    log = lanes.folder / "log"
    script = f"test ! -e used; trap 'echo stop >>{log}; exit' TERM; echo start >>{log}"
    lanes.write("lanes.ini", service(lanes, script, "scope = unit"))
    actions = act({
        "C..A": 'sh mkdir "$LANES_APP_DATA/used"', "C..teardown": f"sh echo down >>{log}"
    })
    lanes.run(puppet(variant), *classes(1, 2, 3), "-j", 1, **actions).expect(0)

    assert log.read_text().split() == ["start", "down", "stop"] * 3


def test_prepare_runs_once_and_reset_returns_to_its_result(lanes: Lanes) -> None:
    lanes.write("seed.sh", f"echo seed >data.txt; echo once >>{lanes.folder}/prepared")
    keys = "prepare = sh seed.sh\nreset = unit"
    script = 'cd "$LANES_APP_DATA"; test "$(cat data.txt)" = seed; echo dirt >>data.txt'
    shell_suite(lanes, script, "a b c d", more=service(lanes, "test -e data.txt", keys))
    run = lanes.run("-j", 2).expect(0)

    assert (lanes.folder / "prepared").read_text() == "once\n"
    assert len(starts(run)) == 4 and starts(run, "prepare") == [("app", 0)]


def test_a_service_in_its_data_folder_reads_the_user_s_files_and_writes_none(lanes: Lanes) -> None:
    files = {"app.db": "mine\n", "site/page": "page\n", "seed.txt": "seed\n",
             "bin/lib": "true\n", "bin/app.sh": '. "${0%/*}/lib"; cat "${2#*=}/page" >>"$1"\n'
             "touch up; exec sleep 1000"}
    for name, text in files.items():
        lanes.write(name, text)
    section = """[service app]
        prepare = cp seed.txt app.db
        command = sh bin/app.sh app.db --folder=site ./
        ready = test -e up
    """
    shell_suite(lanes, 'cat "$LANES_APP_DATA/app.db" >seen', more=section)
    lanes.run().expect(0)

    assert (lanes.folder / "seen").read_text() == "seed\npage\n"
    assert {name: (lanes.folder / name).read_text() for name in files} == files


def test_a_service_s_daemon_outlives_the_tests_but_not_the_run(lanes: Lanes) -> None:
    section = service(lanes, "(setsid sleep 76543 &)")
    shell_suite(lanes, "grep -q 7654[3] /proc/*/cmdline", "a b c", more=section)

    assert lanes.run("-j", 1).expect(0).notices("processes-left") == []
    assert processes_in(lanes.folder) == {}


def test_a_failed_start_fails_only_the_unit_that_waited(lanes: Lanes) -> None:
    script = "if mkdir once; then (setsid flock held sleep 1000 &); echo no licence; exit 7; fi"
    lanes.write("lanes.ini", service(lanes, f"{script}; flock --nonblock held true"))
    run = lanes.run(puppet(), *classes(1, 2, 3), "-j", 1).expect(2)

    assert run.names("failed") == [f"Puppet.C1.{test}" for test in "ABC"]
    result = run.result("C1.A")
    assert result["failure"] == "service" and "exited with code 7" in result["message"]
    assert "no licence" in result["output"] and run.summary["passed"] == 6


@pytest.mark.parametrize(
    "keys, words",
    [
        ("command = false\nready = tcp:1", "exited with code 1 before it was ready"),
        ("command = true\nready = tcp:1", "stay in the foreground"),
        ("command = no-such-program\nready = tcp:1", "code 127"),
        ("command = no-such-program", "code 127"),
        ("command = sleep 100\nready = no-such-program", "`ready` cannot start no-such-program"),
        ("command = sleep 100\nready = tcp:1\ntimeout = 200ms", "nothing answers on port 1"),
        ("command = sleep 100\nready = sh -c 'echo not yet; false'\ntimeout = 1s", "not yet"),
        (f"command = {WEB} 8123\nready = http://localhost:8123/gone\ntimeout = 3s", "HTTP 404"),
    ],
)
def test_three_failed_starts_end_that_service_s_units(lanes: Lanes, keys: str, words: str) -> None:
    section = f"[service app]\n{keys}\nfilter = ui\n"
    shell_suite(lanes, "true", "ui1 ui2 ui3 ui4 ui5 plain", more=section)
    run = lanes.run("-j", 1).expect(4)

    assert (run.summary["failed"], run.summary["not_run"]) == (3, 2)
    assert run.names("passed") == ["plain"] and words in run.stdout
    assert "[service app] failed to start 3 times" in run.summary["reason"]


def test_a_failed_prepare_is_a_failed_set_up(lanes: Lanes) -> None:
    shell_suite(lanes, "true", "a b", more=service(lanes, "", "prepare = sh -c 'echo oops; false'"))
    run = lanes.run().expect(4)

    assert run.summary["not_run"] == 2 and "oops" in run.result("a")["message"]


@pytest.mark.parametrize("variant", PROTOCOLS)
def test_a_service_that_dies_is_reported_and_restarted(lanes: Lanes, variant: str) -> None:
    lanes.write("lanes.ini", service(lanes, 'echo $$ >"$LANES_APP_DATA/pid"; echo serving'))
    pid = '$(cat "$LANES_APP_DATA/pid")'
    actions = act({"C1.B": f"sh sleep 1; kill -9 {pid}; sleep 100", "C2..": f"sh kill -0 {pid}"})
    run = lanes.run(puppet(variant), *classes(1, 2), "-j", 1, **actions).expect(2)

    result = run.result("C1.B")
    assert result["failure"] == "service" and "[service app] died in use" in result["message"]
    assert "serving" in result["output"] and run.summary["passed"] == 5 and len(starts(run)) == 2


def test_a_service_that_keeps_dying_ends(lanes: Lanes) -> None:
    shell_suite(lanes, "sleep 100", "a b c", more="[service app]\ncommand = sleep 0.2\n")

    assert lanes.run("-j", 1).expect(2).summary["passed"] == 0


def test_cancelling_ends_services_that_are_deaf(lanes: Lanes) -> None:
    gate = Gate(lanes.folder)
    shell_suite(lanes, gate.command, more=service(lanes, "trap '' TERM"))
    process = lanes.start("run")
    gate.await_arrival(process)
    process.send_signal(signal.SIGINT)

    lanes.finish(process).expect(3)
    assert processes_in(lanes.folder) == {}


def test_a_resource_limits_its_own_units_across_suites(lanes: Lanes) -> None:
    # Two at a time meet, a third would find no seat, and a free test has to run beside them.
    lanes.write(
        "check.sh",
        """case $1 in free) until [ -e met ]; do sleep 0.02; done; touch freed; exit;; esac
        if mkdir one; then seat=one; else mkdir two || exit 1; seat=two; touch met; fi
        until [ -e freed ]; do sleep 0.02; done; sleep 0.1; rmdir $seat""",
    )
    suites = "".join(
        f"[suite {name}]\nlist = printf '%s\\n' {tests}\ncommand = sh check.sh {{}}\n"
        for name, tests in [("x", "stage1 stage2 stage3 free"), ("y", "stage4 stage5")]
    )
    lanes.write("lanes.ini",
                f"{SHARED_FOLDER}{suites}[resource staging]\nfilter = stage\nlimit = 2\n")

    assert lanes.run("-j", 5).expect(0).summary["passed"] == 6


@pytest.mark.parametrize("jobs, awaited", [(2, "[resource staging]"), (1, "a lane")])
def test_a_wait_without_progress_is_bounded(lanes: Lanes, jobs: int, awaited: str) -> None:
    more = "[resource staging]\nfilter = stage\n" if jobs == 2 else service(lanes, "", "scope=unit")
    shell_suite(lanes, "sleep 1000", "stage1 stage2 stage3", more=more)
    run = lanes.run("-j", jobs, "--wait-timeout", "1s").expect(4)

    assert f"waited for {awaited}" in run.summary["reason"] and run.summary["not_run"] == 3
    assert not run.is_green_anywhere()


def test_variables_follow_the_lane_s_number(lanes: Lanes) -> None:
    more = "[run]\nenv.Project_Name = shop-{lane}\nenv.PORT = {8000+10*lane}\n"
    script = '[ "$Project_Name $PORT" = "shop-$LANES_LANE 80${LANES_LANE}0" ]; sleep 0.2'
    shell_suite(lanes, script, "a b", more=more)

    for isolation in ("auto", "off"):
        run = lanes.run("-j", 2, "--isolation", isolation).expect(0)
        assert {result["lane"] for result in run.results} == {1, 2}


def test_exec_runs_one_command_with_the_services(lanes: Lanes) -> None:
    lanes.write("lanes.ini", service(lanes, "", "filter = Category=Rare"))
    lanes.prefix = ["sh", "-c", 'echo typed | "$@"', "-"]
    done = lanes("exec", "--", "sh", "-c", 'cat; ls "$LANES_APP_DATA"; exit 6').expect(6)
    assert done.stdout == "typed\nup\n" and processes_in(lanes.folder) == {}

    lanes.write("lanes.ini", service(lanes, "echo no licence; false"))
    assert "no licence" in lanes("exec", "--", "true").expect(4).stderr


def test_exec_passes_on_every_signal(lanes: Lanes) -> None:
    first, second = Gate(lanes.folder, "first"), Gate(lanes.folder, "second")
    script = f"trap 'touch {first.opened}' INT; {first.command}; "
    script += f"trap 'exit 9' INT; {second.command}"
    process = lanes.start("exec", "--", "sh", "-c", script)
    for gate in (first, second):
        gate.await_arrival(process)
        process.send_signal(signal.SIGINT)

    lanes.finish(process).expect(9)
