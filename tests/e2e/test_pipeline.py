"""What a pipeline relies on: loggers, annotations and the summary of a step."""

import json
import re
from xml.etree import ElementTree

import pytest
from harness import FIXTURES, Lanes, case, shell_suite, wait_until

HOSTILE = ("::error::one", " \u200b::stop-commands::x", "a ##[error]two", "##vso[task.complete]",
           "#\u200b#VSO[x]")
PRINTS_THEM = "".join(f"echo '{line}'\n" for line in HOSTILE)


def commands_in(log: str) -> list[str]:
    """The lines that either service could take for a command."""
    lines = log.replace("\u200b", "").splitlines()
    return [line for line in lines if re.search(r"^\s*::|##(vso)?\[", line, re.I)]


def test_each_service_gets_an_annotation_at_the_failing_line(lanes: Lanes) -> None:
    arguments = [case("Failing"), "--filter", "Own.Fails"]
    github = lanes.run(*arguments, GITHUB_ACTIONS="true", GITHUB_WORKSPACE=str(FIXTURES)).expect(2)
    assert commands_in(github.stdout) == [
        "::error file=cases/Failing/Tests.cs,line=6,title=Own.Fails::"
        "50%25, of: it%0A:\\u003Aerror::no"]

    # With no variable that names the checkout, paths start at the folder of the run.
    temporary, lanes.folder = lanes.folder, FIXTURES / "cases" / "Failing"
    azure = lanes.run(*arguments, TF_BUILD="True", AGENT_TEMPDIRECTORY=str(temporary)).expect(2)
    [summary] = temporary.glob("lanes-*.md")
    assert commands_in(azure.stdout) == [
        "##vso[task.logissue type=error;sourcepath=Tests.cs;linenumber=6;]Own.Fails: "
        "50%AZP25, of: it%0A:\\u003Aerror::no",
        f"##vso[task.uploadsummary]{summary}"]
    assert "<code>Own.Fails</code>" in summary.read_text()


@pytest.mark.parametrize("service", ["GITHUB_ACTIONS", "TF_BUILD"])
def test_a_test_issues_no_command(lanes: Lanes, service: str) -> None:
    shell_suite(lanes, PRINTS_THEM, "'::error::name' '##vso[x]'")
    ci = {service: "true"}
    run = lanes.run("--logger", "console;verbosity=detailed", **ci).expect(0)
    listed, refused = lanes("list", **ci).expect(0), lanes.run("--filter", "\n::x ##[y]", **ci)
    assert "stop-commands" in run.stdout and "name" in listed.stdout and refused.code == 5
    assert commands_in(run.stdout + listed.stdout + refused.stderr) == []
    as_json = lanes("list", "--json", **ci).stdout
    assert commands_in(as_json) == [] and json.loads(as_json) == lanes.data("list")
    assert len(commands_in(lanes.run("-v", "d").stdout)) >= len(HOSTILE)


def test_github_s_limits_hold(lanes: Lanes) -> None:
    script = "yes '</pre></details><b>&' | head -c 20000; echo; echo '# x'; false"
    shell_suite(lanes, script, " ".join(f"t{number}" for number in range(60)),
                "[quarantine old]\nfilter = t1\nreason = old\nexpires = 2999-01-01\n")
    summary = lanes.write("summary.md", "x" * 900_000)
    run = lanes.run(GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=str(summary)).expect(2)
    kinds = [line.split()[0] for line in commands_in(run.stdout)]
    assert kinds.count("::error") == 10 and kinds.count("::warning") == 10 and len(kinds) == 20

    added = summary.read_text()[900_000:]
    page = ElementTree.fromstring(f"<all>{added}</all>")
    told = len(page.findall("details"))
    assert 0 < told < 50 and f"And {60 - told} more" in added and summary.stat().st_size < 2**20
    assert "\n\n" not in added.strip() and not page.findall(".//b")


def test_a_run_that_fails_without_a_test_is_annotated(lanes: Lanes) -> None:
    run = lanes.run("missing.csproj", GITHUB_ACTIONS="true").expect(5)
    [command] = commands_in(run.stdout)
    assert command.startswith("::error title=lanes::Error: ") and "missing.csproj" in command


def test_loggers_name_the_reports_and_leave_none_stale(lanes: Lanes) -> None:
    shell_suite(lanes, "echo said; [ -z ${KILL-} ] || { touch reached; exec sleep 1000; }")
    loggers = ["--logger", "trx;LogFileName=x.trx", "-l:junit;LogFilePath=out/{assembly}.xml",
               "--logger=html;LogFileName=sub/page.html"]
    run = lanes.run(*loggers).expect(0)
    named = [run.folder / "x.trx", lanes.folder / "out/all.xml", run.folder / "sub/page.html"]
    assert all(run.summary["run_id"] in path.read_text() for path in named)
    assert sorted(path.name for path in run.folder.glob("*.*") if path.is_file()) == [
        "events.jsonl", "summary.json", "timings.md", "x.trx"]

    process = lanes.start("run", *loggers, KILL="1")
    wait_until((lanes.folder / "reached").exists, "the test")
    process.kill()
    assert not any(path.exists() for path in named)
    assert not lanes.finish(process).is_green_anywhere()
    lanes.shard("1/2", "--logger", "trx;LogFileName=x.trx").expect(0)
    assert (lanes.folder / "shards/x-1of2.trx").exists()


def test_a_merge_names_its_reports_but_replaces_no_input(lanes: Lanes) -> None:
    shell_suite(lanes, "true")
    lanes.shard("1/1").expect(0)
    merged = lanes("merge", "shards", "--logger", "trx;LogFileName=all.trx").expect(0)
    assert merged.summary["run_id"] in (merged.folder / "all.trx").read_text()
    refused = lanes("merge", "shards", "-l", "junit;LogFilePath=shards/junit-1of1.xml").expect(5)
    assert "is an input" in refused.stderr and (lanes.folder / "shards/junit-1of1.xml").exists()


@pytest.mark.parametrize(("level", "seen"), [
    ("quiet", []), ("m", ["loud"]), ("normal", ["loud", "passed  good"]),
    ("detailed", ["loud", "passed  good", "soft"])])
def test_verbosity(lanes: Lanes, level: str, seen: list[str]) -> None:
    shell_suite(lanes, "[ $1 = good ] && exec echo soft; echo loud; false", "good bad")
    shown = lanes.run("--logger", f"console;verbosity={level}", "-v", "m").expect(2).stdout
    assert [text for text in ("loud", "passed  good", "soft") if text in shown] == seen
    assert "Failed tests\n    bad" in shown


@pytest.mark.parametrize("limit", ["300", "0.005minutes"])
def test_blame_hang_timeout_is_our_timeout(lanes: Lanes, limit: str) -> None:
    shell_suite(lanes, "exec sleep 1000")
    run = lanes.run("--blame-hang", "--blame-hang-timeout", limit, "--blame-hang-dump-type", "none")
    assert run.expect(2).result("one")["failure"] == "timeout"
    assert "300 ms" in run.result("one")["message"]


@pytest.mark.parametrize(("logger", "said"), [
    ("teamcity", 'no logger "teamcity"'),
    ("trx;LogFileName=summary.json", "name of another report"),
    ("trx;LogFilName=a", "mean LogFileName"), ("console;verbosity=loud", "expected quiet"),
    ("trx;LogFileName", "expected KEY=VALUE"), ("trx;LogFileName=", "the name of a file")])
def test_a_logger_that_cannot_be_honoured_is_refused(lanes: Lanes, logger: str, said: str) -> None:
    shell_suite(lanes, "true")
    assert said in lanes.run("--logger", logger).expect(5).stderr
