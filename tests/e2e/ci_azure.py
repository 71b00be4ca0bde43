"""A stand-in for Azure Pipelines."""

import hashlib
import re
from fnmatch import fnmatchcase
from pathlib import Path

from ci_service import Job, Service, copy, known
from harness import Json

OUTPUT_OF_JOB = re.compile(r"^\$\[ dependencies\.(\w+)\.outputs\['(.*)'] ]$")


def cache_key(text: str) -> str:
    """A part that is a path stands for the file's contents, and a prefix is of whole parts."""
    parts = [part.strip() for part in text.split("|")]
    return "".join(f"{hashlib.sha1(Path(part).read_bytes()).hexdigest()}|"
                   if part[0] != '"' and re.search("[./]", part) else f"{part}|" for part in parts)


class Azure(Service):
    def run_jobs(self, recipe: Json) -> None:
        for spec in recipe["jobs"]:
            known("job dependsOn condition strategy variables steps", spec)
            required = spec.get("dependsOn", ())
            if "condition" in spec:
                [required] = re.findall(r"^succeeded\('(\w+)'\)$", spec["condition"])
            if any(job.code for job in self.jobs if job.name in required):
                continue
            variables = {**recipe["variables"], "LANES_GIT_URL": self.source.as_uri()}
            for name, text in spec.get("variables", {}).items():
                [(other, output)] = OUTPUT_OF_JOB.findall(text)
                assert other in spec["dependsOn"]
                [variables[name]] = [job.outputs[output] for job in self.jobs if job.name == other]
            total = spec.get("strategy", {}).get("parallel", 1)
            for index in range(1, total + 1):
                if self.is_kept(spec["job"], index):
                    continue
                self.run_job(spec, {
                    **variables, "TF_BUILD": "True", "Build.BuildId": self.run_id,
                    "System.StageAttempt": self.attempt, "System.JobAttempt": self.attempt,
                    "System.PhaseName": spec["job"], "System.JobName": f"Job{index}",
                    "System.ParallelExecutionType": "MultiMachine" if total > 1 else "None",
                    "System.JobPositionInPhase": index, "System.TotalJobsInPhase": total,
                    "Agent.TempDirectory": self.machine / "_temp"})

    def expand(self, text: object) -> str:
        return re.sub(r"\$\(([\w.]+)\)", lambda match: self.expand(self.variables[match[1]]),
                      str(text))

    def run_job(self, spec: Json, variables: Json) -> None:
        job = self.start_job(spec["job"], variables["System.JobPositionInPhase"])
        self.variables = variables
        variables["Agent.TempDirectory"].mkdir()
        if {"checkout": "none"} not in spec["steps"]:
            copy(self.repository, self.checkout)
        self.unsaved: list[tuple[Path, str]] = []
        for step in spec["steps"]:
            known("bash task inputs publish artifact checkout condition name displayName", step)
            if job.code == 0 or step.get("condition") == "always()":
                self.run_step(job, step)
        for path, key in self.unsaved if job.code == 0 else []:
            self.save(path, key)
        self.end_job(job)

    def run_step(self, job: Job, step: Json) -> None:
        if "bash" in step:
            env = {name.upper().replace(".", "_"): self.expand(value)
                   for name, value in self.variables.items()}
            log = self.shell(job, "", self.expand(step["bash"]), self.checkout, env)
            for name, value in re.findall(
                    r"^##vso\[task.setvariable variable=(\w+);isOutput=true](.*)", log, re.M):
                job.outputs[f"{step['name']}.{name}"] = value
        elif "publish" in step:
            folder = self.checkout / self.expand(step["publish"])
            if folder.exists():
                self.upload(self.expand(step["artifact"]), list(folder.rglob("*")), folder)
            else:
                job.code = job.code or 1
        elif "task" in step:
            self.imitate(step["task"],
                         {name: self.expand(value) for name, value in step["inputs"].items()})

    def imitate(self, task: str, given: Json) -> None:
        path = self.checkout / given.get("path", given.get("targetPath", "."))
        if task == "Cache@2":
            key = cache_key(known("key restoreKeys path", given)["key"])
            prefix = cache_key(given["restoreKeys"]) if "restoreKeys" in given else None
            if not self.restore(path, key, prefix):
                self.unsaved.append((path, key))
        elif task == "DownloadPipelineArtifact@2" and "artifactName" in given:
            copy(self.artifacts[known("artifactName targetPath", given)["artifactName"]], path)
        elif task == "DownloadPipelineArtifact@2":
            for name, folder in self.artifacts.items():
                if fnmatchcase(f"{name}/", known("itemPattern targetPath", given)["itemPattern"]):
                    copy(folder, path / name)
        elif task == "PublishTestResults@2":
            assert given["testResultsFormat"] == "VSTest"
            self.publish("tests", self.checkout / given["testResultsFiles"])
        elif task == "PublishCodeCoverageResults@2":
            self.publish("coverage", self.checkout / given["summaryFileLocation"])
        else:
            assert task == "UseDotNet@2"
