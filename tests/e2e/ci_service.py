"""What the stand-ins for CI services share: machines, caches and artifacts.

They read a recipe's YAML and run its scripts, and imitate only the service's own steps. A key that
they do not know is an error, so that no recipe relies on something that is not tested.
"""

import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from harness import PATIENCE_SECONDS, Json, Lanes

PROJECT = "team/shop"


@dataclass
class Job:
    name: str
    index: int  # among the jobs with that name
    machine: Path  # all of its files
    code: int = 0  # of the first step that failed
    log: str = ""
    outputs: dict[str, str] = field(default_factory=dict)


def known(keys: str, mapping: Json) -> Json:
    assert set(mapping) <= set(keys.split()), f"no stand-in for a key of {mapping}"
    return mapping


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy(source, target, follow_symlinks=False)


class Service:
    has_one_path = True  # for the checkout of every job

    def __init__(self, lanes: Lanes, source: Path, installed: Path | None) -> None:
        """`source` is the repository of lanes, and `installed` what the cache starts with."""
        self.folder, self.source, self.installed = lanes.folder, source, installed
        self.repository = self.folder / "repository"
        self.machine = self.folder / "machine"
        self.prefix: Sequence[str] = ()
        # The recipes must not change this machine, so sudo only says what it was asked for.
        lanes.write("programs/sudo", '#!/bin/sh\necho "asked sudo for: $*"\n').chmod(0o755)
        lanes.write("programs/sysctl", "#!/bin/sh\necho 1\n").chmod(0o755)
        self.env = {**lanes.env, "PATH": f"{self.folder}/programs:{lanes.env['PATH']}",
                    "CI": "true",
                    "MSBUILDDISABLENODEREUSE": "1", "UseSharedCompilation": "false"}
        self.caches: dict[str, Path] = {}  # the oldest first
        self.artifacts: dict[str, Path] = {}
        self.published: dict[str, Path] = {}  # "tests" and "coverage", for the service's own pages
        self.jobs: list[Job] = []
        self.process: subprocess.Popen[str] | None = None  # the step that is running
        self.run_id = self.attempt = self.stored = 0

    def run(self, recipe: str, again: bool = False, kept: Sequence[Job] = ()) -> list[Job]:
        """A new run, or another attempt at the last one without `kept`. Returns its jobs."""
        if not again:
            self.run_id, self.attempt, self.artifacts = self.run_id + 1, 0, {}
        self.attempt += 1
        self.jobs, self.published = list(kept), {}
        self.run_jobs(yaml.safe_load(recipe))
        return self.jobs

    def run_jobs(self, recipe: Json) -> None:
        raise NotImplementedError

    def new_folder(self) -> Path:
        self.stored += 1
        return self.folder / "stored" / str(self.stored)

    def is_kept(self, name: str, index: int) -> bool:
        return any((job.name, job.index) == (name, index) for job in self.jobs)

    def start_job(self, name: str, index: int = 0) -> Job:
        runner = 1 if self.has_one_path else len(self.jobs)
        self.checkout = self.machine / f"runner-{runner}" / PROJECT
        self.checkout.mkdir(parents=True)
        self.jobs.append(Job(name, index, self.machine))
        return self.jobs[-1]

    def end_job(self, job: Job) -> None:
        """No later job finds anything at this one's paths."""
        job.machine = self.new_folder()
        job.machine.parent.mkdir(exist_ok=True)
        self.machine.rename(job.machine)
        print(f"==== {job.name}: exit {job.code}\n{job.log}")

    def shell(self, job: Job, flags: str, script: str, folder: Path, env: dict[str, str]) -> str:
        path = self.machine / "step.sh"
        path.write_text(script)
        self.process = subprocess.Popen(
            [*self.prefix, "bash", "--noprofile", "--norc", *flags.split(), str(path)], cwd=folder,
            env={**self.env, **env}, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, encoding="utf-8")
        try:
            # A step may build lanes.
            output, _ = self.process.communicate(timeout=PATIENCE_SECONDS * 3)
        finally:
            self.process.kill()
        assert "Sanitizer" not in output and "runtime error" not in output, output
        job.log += output
        job.code = job.code or self.process.returncode
        return output

    def restore(self, path: Path, key: str, prefix: str | None = None) -> bool:
        """Takes the newest entry with the prefix if none has the key. Says whether one had."""
        if self.installed is not None and "lanes-install" in key:
            self.caches.setdefault(key, self.installed)
        matches = [key] if key in self.caches else [
            name for name in self.caches if prefix is not None and name.startswith(prefix)]
        if matches:
            copy(self.caches[matches[-1]], path)
        return key in self.caches

    def save(self, path: Path, key: str) -> None:
        assert key not in self.caches, "a cache cannot be replaced"
        self.caches[key] = self.new_folder()
        copy(path, self.caches[key])

    def upload(self, name: str, files: Sequence[Path], root: Path) -> None:
        """The artifact has no file modes, as on GitHub and Azure."""
        assert name not in self.artifacts, "an artifact cannot be replaced"
        self.artifacts[name] = self.new_folder()
        for file in filter(Path.is_file, files):
            target = self.artifacts[name] / file.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)

    def publish(self, kind: str, file: Path) -> None:
        if file.exists():
            self.published[kind] = self.new_folder()
            copy(file, self.published[kind])
