"""How often `lanes why` names a planted cause, and whether it ever blames an innocent test."""

import json
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import suites
from timing import FIGURES, Case, Rows, Table, verdict, work_tree

FIXTURE = suites.ROOT / "tests" / "fixtures" / "flaky"
WORLD = runpy.run_path(str(FIXTURE / "world.py"))
# Three of each verdict or more.
PLANTED = {
    "Xunit2": ["Broken", "Static", "Undone", "Needy", "Threads", "Hidden", "Sound"],
    "Nunit": ["Broken", "TwoTests", "Server", "Deadline", "Coin", "Sound"],
    "Mstest4": ["File", "Needy", "Server", "Deadline", "Hidden", "Coin", "Sound"],
    "Tunit": ["Broken", "Variable", "Needy", "Threads", "Deadline", "Hidden", "Coin"],
}
# The rest have the default. A test that never fails would use all of it.
BUDGETS = {"Sound": "20s", "Rare": "20s"}
# Where only the verdict is measured, the thousands of short hosts start with less work.
LIGHT_HOSTS = {"DOTNET_TC_CallCountThreshold": "2000", "DOTNET_EnableWriteXorExecute": "0"}


def build(variant: str, scratch: Path) -> Path:
    suites.compile_in(FIXTURE / f"Flaky{variant}", "-o", scratch / variant)
    return scratch / variant / f"Flaky{variant}.dll"


def diagnose(lanes: str, test: str, assembly: Path, folder: Path, *flags: str) -> dict[str, Any]:
    command = [lanes, "why", test, str(assembly), "--json", *flags]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if not done.stdout:
        print(f"exit {done.returncode}: {done.stderr}", file=sys.stderr)
    answer: dict[str, Any] = json.loads(done.stdout or '{"verdict": null, "culprits": []}')
    answer["blamed"] = {c["name"] for c in answer["culprits"] if c["kind"] == "test"}
    print(f"{assembly.stem} {test}: {answer['verdict']} {sorted(answer['blamed'])},",
          f"{answer.get('experiments')} experiments, {answer.get('seconds', 0):.0f} s",
          file=sys.stderr)
    return answer


def plant(lanes: str, variant: str, assembly: Path, seed: int) -> list[tuple[bool, int]]:
    """Whether each cause was named, and how many innocents were. The seed shuffles one run, whose
    failures are the evidence, and then the search."""
    folder = work_tree(assembly.parent.parent / f"{variant}-{seed}")
    marks = []
    with WORLD["world"]() as variables:
        flags = [f"--shuffle={seed}",
                 *(f"-e={k}={v}" for k, v in (variables | LIGHT_HOSTS).items())]
        subprocess.run([lanes, "run", assembly, *flags], cwd=folder, check=False,
                       capture_output=True)
        for test in PLANTED[variant]:
            expected, *culprits = WORLD["EXPECTED"][test]
            guilty = {f"Flaky.{name}" for name in culprits}
            answer = diagnose(lanes, f"Victims.{test}", assembly, folder, *flags,
                              "--allow-outside", "--budget", BUDGETS.get(test, "5m"))
            marks.append((answer["verdict"] == expected and answer["blamed"] == guilty,
                          len(answer["blamed"] - guilty)))
    return marks


def planted(lanes: str, seeds: int, scratch: Path) -> Rows:
    assemblies = {variant: build(variant, scratch) for variant in PLANTED}
    with ThreadPoolExecutor(suites.CORES + 1) as pool:
        jobs = [pool.submit(plant, lanes, variant, assembly, seed)
                for seed in range(1, seeds + 1) for variant, assembly in assemblies.items()]
    marks = [mark for job in jobs for mark in job.result()]
    total, right, innocents = len(marks), sum(m[0] for m in marks), sum(m[1] for m in marks)
    return [["Planted causes", str(total), f"{right} named correctly, {innocents} innocents blamed",
             "90%, none", verdict(right >= 0.9 * total and innocents == 0)]]


def haystack(lanes: str, runs: int, scratch: Path) -> Rows:
    """With no failure on record, and names that give nothing away."""
    suite = [["", ""] for _ in range(200)]
    suite[57][1] = 'System.Environment.SetEnvironmentVariable("SPOILT", "1");'
    suite[140][0] = 'Work.Require(System.Environment.GetEnvironmentVariable("SPOILT") is null);'
    assembly = suites.build(suite, scratch / "project").assembly
    answers = [diagnose(lanes, "Class140.Test0", assembly, work_tree(scratch / str(run)))
               for run in range(runs)]
    found = sum(answer["blamed"] == {"Bench.Class57.Test1"} for answer in answers)
    most, longest = (max(answer[key] for answer in answers) for key in ("experiments", "seconds"))
    return [["One polluter in 200 classes", str(runs),
             f"found in {found}; at most {most} experiments and {longest:.0f} s", "30, 60 s",
             verdict(found == runs and most <= 30 and longest <= 60)]]


def one_in_ten(lanes: str, runs: int, scratch: Path) -> Rows:
    """Each diagnosis starts from a run in which it failed, so there are suspects to blame."""
    assemblies = [build(variant, scratch) for variant in ("Nunit", "Mstest4")]
    verdicts = []
    for run in range(runs):
        folder, assembly = work_tree(scratch / str(run)), assemblies[run % 2]
        quiet = "ClassName!=Flaky.Victims&Name!=Queues|Name=Rare"
        subprocess.run([lanes, "run", assembly, "--until-fail", "--filter", quiet, "-j", "1"],
                       cwd=folder, check=False, capture_output=True)
        verdicts.append(diagnose(lanes, "Rare", assembly, folder, "--budget", BUDGETS["Rare"]))
    counts = [sum(a["verdict"] == word for a in verdicts) for word in ("random", "unreproduced")]
    return [["Fails one time in ten", str(runs), "{} random, {} unreproduced".format(*counts),
             "all", verdict(sum(counts) == runs)]]


TABLE = Table(
    FIGURES,
    [Case("causes", planted, 5), Case("haystack", haystack), Case("one-in-ten", one_in_ten, 20)],
)
