"""The recipes of examples/ci and the GitHub Action, each job on a fresh machine.

With RECIPES=cold, the recipes build lanes and tests/fixtures/web from source, each job starts
without NuGet packages, and GitLab's jobs have a container's limits. That takes minutes. Otherwise
the cache starts with the lanes under test, the web tests are built already, and a project that
compiles nothing stands for the user's build.
"""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ci_azure import Azure
from ci_github import PLACEHOLDER, GitHub
from ci_gitlab import GitLab
from ci_service import PROJECT, Job, Service, copy
from harness import (BINARY, BUILT, FIXTURES, ROOT, WITHOUT_NAMESPACES, Gate, Json, Lanes, assembly,
                     read_events)

IS_COLD = os.environ.get("RECIPES") == "cold"
RECIPES = {"github-one-machine.yml": GitHub, "github.yml": GitHub, "gitlab-ci.yml": GitLab,
           "azure-pipelines.yml": Azure}
COLLECT = '--collect "XPlat Code Coverage"'
# Like a real one, this build holds its own path, and is of no use until the job has restored.
QUICK_PROJECT = """<Project DefaultTargets="Build">
  <Target Name="Restore"><WriteLinesToFile File="../restored" Lines="yes" /></Target>
  <Target Name="Build">
    <WriteLinesToFile File="bin/built-at" Lines="$(MSBuildProjectDirectory)" />
  </Target>
</Project>"""
QUICK_CHECK = '[ "$(cat bin/built-at)" = "$(pwd -P)" ] && [ -e ../restored ]'
WEB_SUITE = f"[suite web]\ntarget = {assembly('web', 'Site.Tests')}\n"
NEW_SUITE = "[suite new]\nlist = seq 3\ncommand = true {}\n"
NEW_CLASS = "public class NewTests { [Fact] public void A() { } [Fact] public void B() { } " \
            "[Fact] public void C() { } }"

only_if_cold = pytest.mark.skipif(not IS_COLD, reason="set RECIPES=cold")


def git(folder: Path, *arguments: str) -> None:
    subprocess.run(["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments],
                   cwd=folder, check=True, stdout=subprocess.DEVNULL)


def install_key(source: Path) -> str:
    return subprocess.check_output([source / "scripts/ci/install.sh", "--key"], text=True)


def copy_source(folder: Path, is_whole: bool = False) -> Path:
    """A part of it is enough for a key, and a job that tried to build that would fail."""
    names = ["action.yml", "meson.build", "meson_options.txt", "helpers", "scripts"]
    rest = ["src", "bench", "docs", "packaging", "tests/unit", "tests/fuzz", "LICENSE", "README.md",
            "CHANGELOG.md"]
    for name in names + (rest if is_whole else ["src/history"]):
        copy(ROOT / name, folder / name)
    return folder


def open_service(kind: type[Service], lanes: Lanes, is_cold: bool = False) -> Service:
    source = copy_source(lanes.folder / "source", is_cold)
    if kind is not GitHub:
        git(source, "init", "--initial-branch=main")
        git(source, "add", ".")
        git(source, "commit", "--message=Source")
    lanes.write("installed/bin/lanes", f'#!/bin/sh\nexec "{BINARY}" "$@"\n').chmod(0o755)
    lanes.write("installed/key", install_key(source))
    service = kind(lanes, source, None if is_cold else lanes.folder / "installed")
    git(lanes.folder, "init", "--quiet", "--template=", "repository")
    return service


def with_two_shards(name: str) -> str:
    recipe = (ROOT / "examples/ci" / name).read_text()
    return recipe.replace("[1, 2, 3, 4]", "[1, 2]").replace("parallel: 4", "parallel: 2")


def write_checks(lanes: Lanes, names: str, check: str, more: str = "") -> None:
    lanes.write("repository/check.sh", check)
    suite = f"[suite checks]\nlist = printf '%s\\n' {names}\ncommand = sh check.sh {{}}\n"
    lanes.write("repository/lanes.ini", suite + more)


def reports(service: Service) -> Path:
    """The artifact with the verdict of the whole run."""
    [*_, summary] = (path for folder in service.artifacts.values()
                     for path in folder.rglob("summary.json"))
    return summary.parent


def summary_of(folder: Path) -> Json:
    return json.loads((folder / "summary.json").read_text())


def counts(service: Service) -> tuple[int, int, int]:
    summary = summary_of(reports(service))
    return summary["total"], summary["passed"], summary["failed"]


def covered_lines(report: Path) -> dict[str, bool]:
    """For each method of Pages.cs."""
    text = (FIXTURES / "web/Site/Pages.cs").read_text().splitlines()
    [pages] = ElementTree.parse(report).findall(".//class[@filename='Pages.cs']")
    return {re.findall(r"string (\w+)\(", text[int(line.attrib["number"]) - 1])[0]:
            line.get("hits") != "0" for line in pages.findall("lines/line")}


def runs_in_history(job: Job) -> int:
    [path] = (path for path in job.machine.rglob("history.db") if not path.is_symlink())
    with closing(sqlite3.connect(path)) as history:
        return history.execute("SELECT count(*) FROM runs").fetchone()[0]


def system_libraries(job: Job) -> set[str]:
    """Those that the job's lanes does not find in its own folder."""
    [binary] = job.machine.rglob("install/bin/lanes")
    listed = subprocess.check_output(["ldd", binary], text=True)
    return set(re.findall(r"(\S+) => /(?:usr/)?lib", listed))


def codes(jobs: list[Job], name: str) -> list[int]:
    return sorted(job.code for job in jobs if job.name.lower().startswith(name))


@pytest.mark.long
@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_works_from_an_empty_cache_and_then_with_history(lanes: Lanes, name: str) -> None:
    service = open_service(RECIPES[name], lanes, IS_COLD)
    recipe = with_two_shards(name)
    has_shards = "shard" in recipe
    check = QUICK_CHECK if has_shards else "true"
    if IS_COLD:
        service.prefix = WITHOUT_NAMESPACES if isinstance(service, GitLab) else ()
        shutil.copytree(FIXTURES / "web", service.repository, ignore=BUILT, dirs_exist_ok=True)
        service.env["NUGET_PACKAGES"] = str(service.machine / "packages")
    else:
        service.env["LANES_JOBS"] = "1"
        lanes.write("repository/Quick.proj", QUICK_PROJECT)
        write_checks(lanes, "a b", check, WEB_SUITE)

    service.env["PRICE"] = "43"
    jobs = service.run(recipe)
    assert codes(jobs, "test") == ([0, 2] if has_shards else [2])
    assert codes(jobs, "merge") == ([2] if has_shards else [])
    assert sum(job.code for job in jobs) == (4 if has_shards else 2)
    assert counts(service) == ((2, 1, 1) if IS_COLD else (4, 3, 1))
    assert not any("--durations" in job.log for job in jobs)
    assert any("Linking target lanes" in job.log for job in jobs) == IS_COLD
    assert not IS_COLD or system_libraries(jobs[0]) == {"libc.so.6", "libm.so.6"}
    coverage = reports(service) / "coverage.cobertura.xml"
    assert covered_lines(coverage) == {"Greeting": True, "Price": True, "Unvisited": False}
    for part in (path for folder in service.artifacts.values()
                 for path in folder.rglob("coverage-*of2.cobertura.xml")):
        assert sum(covered_lines(part).values()) == 1
    if isinstance(service, GitHub):
        assert "Coverage: 87.5%" in (jobs[-1].machine / "STEP_SUMMARY").read_text()
    else:
        assert service.published["coverage"].read_text() == coverage.read_text()
        assert "Quotes" in service.published["tests"].read_text()
    if isinstance(service, GitLab):
        assert service.coverage == "Coverage 87.5%"
        assert not IS_COLD or f"/{PROJECT}/Site/</source>" in coverage.read_text()

    # Three new tests make each shard say that it was given the durations of the other two.
    del service.env["PRICE"]
    if IS_COLD:
        lanes.write("repository/Site.Tests/NewTests.cs", NEW_CLASS)
    else:
        write_checks(lanes, "a b", check, NEW_SUITE)
        recipe = recipe.replace(COLLECT, "")
    # A second attempt is the harder case, since the artifacts of the first one's plan remain.
    jobs = service.run(recipe, again=has_shards and not IS_COLD and not isinstance(service, GitLab))
    assert {job.code for job in jobs} == {0} and counts(service) == (5, 5, 0)
    assert not any("Linking target lanes" in job.log for job in jobs)
    testing = [job for job in jobs if job.name.lower().startswith("test")]
    for job in testing:
        assert ("--durations knows the classes of only 2 of 5" in job.log) == has_shards
    # Azure saves no cache from the shard that failed.
    expected = [1, 2] if isinstance(service, Azure) else [2] * len(testing)
    assert sorted(map(runs_in_history, testing)) == expected


@only_if_cold
@pytest.mark.parametrize("name", ["github.yml", "azure-pipelines.yml"])
def test_a_shard_at_another_path_than_the_build_stops(lanes: Lanes, name: str) -> None:
    service = open_service(RECIPES[name], lanes)
    service.has_one_path = False
    lanes.write("repository/Quick.proj", QUICK_PROJECT)
    jobs = service.run(with_two_shards(name))
    assert codes(jobs, "test") == [1, 1] and codes(jobs, "merge") == [9]
    assert re.search("Use (runners|agents) with one work", jobs[1].log)


@only_if_cold
@pytest.mark.parametrize("name", ["github.yml", "azure-pipelines.yml"])
def test_a_shard_that_is_run_again_does_not_hide_its_failure(lanes: Lanes, name: str) -> None:
    service = open_service(RECIPES[name], lanes)
    recipe = with_two_shards(name).replace(COLLECT, "")
    lanes.write("repository/Quick.proj", QUICK_PROJECT)
    write_checks(lanes, "a b", '[ "$1" != "$BROKEN" ]')
    service.env["BROKEN"] = "b"
    passed = [job for job in service.run(recipe) if job.code == 0]
    del service.env["BROKEN"]
    jobs = service.run(recipe, again=True, kept=passed)
    assert codes(jobs, "test") == [0, 0] and codes(jobs, "merge") == [2]
    assert counts(service) == (2, 1, 1) and summary_of(reports(service))["flaky"] == 1


@pytest.fixture
def github(lanes: Lanes) -> GitHub:
    service = open_service(GitHub, lanes)
    assert isinstance(service, GitHub)
    write_checks(lanes, "a b", "true")
    return service


def run_steps(github: GitHub, *steps: Json, **job: object) -> Job:
    steps = ({"uses": "actions/checkout"}, *steps)
    return github.run(json.dumps({"jobs": {"test": {"steps": steps, **job}}}))[-1]


def use(**inputs: str) -> Json:
    return {"uses": PLACEHOLDER, "id": "lanes",
            "with": {name.replace("_", "-"): value for name, value in inputs.items()}}


def test_no_shell_reads_the_arguments(lanes: Lanes, github: GitHub) -> None:
    write_checks(lanes, "a",
                 'printf "%s\\n" "$A" "$B" "$C" "$ACTION_ARGS" >"$LANES_ARTIFACTS/seen"')
    job = run_steps(github, use(args="""-e "A=$(touch x) `b`; $HOME *" \\\n -e 'B="two"  words'
                                        -e C=\\"a,b\\" """))
    [seen] = reports(github).rglob("seen")
    assert seen.read_text() == '$(touch x) `b`; $HOME *\n"two"  words\n"a,b"\n\n'
    assert job.code == 0 and list(job.machine.rglob("x")) == []


@pytest.mark.parametrize(("inputs", "said"), [
    ({"args": "-e 'A=hunter2"}, "a quote that is not closed"),
    ({"command": "test"}, "must be run, merge or install"),
    ({"command": "merge", "shard": "1/2"}, "only for the command run"),
    ({"command": "install", "args": "-j 2"}, "takes no args"),
    ({"artifact": "a\nstate=/"}, "must not have a line break"),
    ({"args": "--fliter a"}, "mean --filter?"), ({"shard": "3/2"}, "expected auto or I/N")])
def test_a_bad_input_fails_the_step(github: GitHub, inputs: Json, said: str) -> None:
    job = run_steps(github, use(**inputs))
    assert job.code == 5 and said in job.log and "hunter2" not in job.log


@pytest.mark.parametrize(("args", "setting", "folder"), [
    ("--results-directory 'my [results]'", "", "my [results]"),
    ("", "[run]\nresults-directory = out/tests\n", "out/tests")])
def test_the_reports_are_uploaded_from_any_folder(lanes: Lanes, github: GitHub, args: str,
                                                  setting: str, folder: str) -> None:
    write_checks(lanes, "a", 'cd "$LANES_ARTIFACTS"; touch 12:30.png b.png c.dmp; false', setting)
    job = run_steps(github, use(args=args), outputs={"at": "${{ steps.lanes.outputs.results }}"})
    assert job.code == 2 and counts(github) == (1, 0, 1)
    assert job.outputs["at"] == str(github.checkout / folder)
    assert [path.name for path in reports(github).rglob("*.png")] == ["b.png"]
    assert list(reports(github).rglob("*.dmp")) == []


def test_each_leg_and_each_use_keeps_its_own_reports(lanes: Lanes, github: GitHub) -> None:
    """The second use must also find the first one's history, and not the cache's."""
    lanes.write("repository/app/.keep", "")
    steps = [use(working_directory="app"), use(), {"run": "lanes --version"}]
    for runs in (2, 4):
        run_steps(github, *steps, strategy={"matrix": {"db": ["one", "two"]}})
        assert [(job.code, runs_in_history(job)) for job in github.jobs] == [(0, runs)] * 2
    assert list(github.artifacts) == ["lanes-test-0-1", "lanes-test-0-1-2",
                                      "lanes-test-1-1", "lanes-test-1-1-2"]
    assert runs_in_history(run_steps(github, use(cache_key="new", artifact="none"))) == 1
    assert github.artifacts == {}


def test_a_cancelled_job_uploads_its_reports(lanes: Lanes, github: GitHub) -> None:
    gate = Gate(lanes.folder)
    write_checks(lanes, "a", gate.command, f"[shared folder]\npath = {lanes.folder}\n")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run_steps, github, use())
        gate.await_arrival()
        github.is_cancelled = True
        assert github.process is not None
        github.process.send_signal(signal.SIGINT)
        assert running.result().code == 3
    assert summary_of(reports(github))["verdict"] == "cancelled"
    assert read_events(reports(github))[-1]["event"] == "run_finished"


def test_a_merge_without_shards_fails_and_keeps_no_durations(github: GitHub) -> None:
    assert run_steps(github, use(command="merge", args="shards")).code == 9
    assert [key for key in github.caches if "durations" in key] == []


@pytest.mark.parametrize(("environment", "allowed", "is_changed"), [
    ("github-hosted", "true", True), ("github-hosted", "false", False),
    ("self-hosted", "true", False)])
def test_only_a_hosted_runner_has_its_settings_changed(github: GitHub, environment: str,
                                                       allowed: str, is_changed: bool) -> None:
    github.environment = environment
    job = run_steps(github, use(command="install", allow_namespaces=allowed))
    assert job.code == 0 and ("asked sudo for: -n sysctl -w" in job.log) == is_changed


def test_the_key_of_the_executable_follows_the_source_and_not_its_place(tmp_path: Path) -> None:
    key = install_key(copy_source(tmp_path / "one"))
    other = copy_source(tmp_path / "another place")
    (other / "README.md").write_text("New")
    assert install_key(other) == key
    (other / "src/history/store.h").write_text("")
    assert install_key(other) != key
