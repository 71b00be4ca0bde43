"""A stand-in for GitHub Actions, which runs a workflow and the steps of our own action."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml
from ci_service import Job, Service, copy, known
from harness import Json

PLACEHOLDER = "YOUR_ORG/lanes@main"
OPERATORS = {"&&": " and ", "||": " or ", "!": " not ", "!=": "!="}


def evaluate(expression: str, context: Json) -> Any:
    """`context` has each value under its whole name, such as `steps.a.outputs.b` or `always()`."""
    def translate(match: re.Match[str]) -> str:
        token = match[0]
        return token if token[0] == "'" else OPERATORS.get(token) or repr(context.get(token, ""))

    return eval(re.sub(r"'[^']*'|&&|\|\||!=?|[a-z][\w.-]*(\(\))?", translate, expression).strip())


def expand(value: object, context: Json) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: str(evaluate(match[1], context)), text)


def holds(condition: str, context: Json, has_failed: bool) -> bool:
    expression = condition.removeprefix("${{").removesuffix("}}")
    if has_failed and not re.search(r"(always|cancelled)\(\)", expression):
        return False
    return not expression or bool(evaluate(expression, {**context, "always()": True}))


class GitHub(Service):
    is_cancelled = False
    environment = "github-hosted"

    def run_jobs(self, recipe: Json) -> None:
        self.temp = self.machine / "_temp"
        for name, spec in recipe["jobs"].items():
            known("runs-on needs if outputs strategy steps", spec)
            needs = [job for job in self.jobs if job.name in spec.get("needs", ())]
            context = {f"needs.{job.name}.outputs.{key}": value
                       for job in needs for key, value in job.outputs.items()}
            if not holds(spec.get("if", ""), context, any(job.code for job in needs)):
                continue
            [(axis, values)] = spec.get("strategy", {}).get("matrix", {"": [""]}).items()
            for index, value in enumerate(values):
                if self.is_kept(name, index):
                    continue
                self.run_job(name, spec, {
                    **context, f"matrix.{axis}": value, "strategy.job-index": index,
                    "strategy.job-total": len(values), "github.run_attempt": self.attempt,
                    "runner.temp": str(self.temp), "runner.environment": self.environment})

    def run_job(self, name: str, spec: Json, context: Json) -> None:
        job = self.start_job(name, context["strategy.job-index"])
        self.temp.mkdir()
        self.variables = {
            "GITHUB_ACTIONS": "true", "GITHUB_WORKFLOW": "Test", "GITHUB_JOB": name,
            "GITHUB_RUN_ID": str(self.run_id), "GITHUB_RUN_ATTEMPT": str(self.attempt),
            "GITHUB_WORKSPACE": str(self.checkout), "RUNNER_TEMP": str(self.temp),
            **{f"GITHUB_{kind}": str(self.machine / kind)
               for kind in ("OUTPUT", "PATH", "STEP_SUMMARY")}}
        (self.machine / "PATH").touch()
        self.run_steps(job, spec["steps"], context, {})
        job.outputs = {key: expand(text, context) for key, text in spec.get("outputs", {}).items()}
        self.end_job(job)

    def run_steps(self, job: Job, steps: list[Json], context: Json, env: dict[str, str]) -> None:
        """A step's condition sees only the failures of its own list."""
        earlier_code, job.code = job.code, 0
        for step in steps:
            known("name id if uses with run shell env working-directory", step)
            context["cancelled()"] = self.is_cancelled
            if not holds(step.get("if", ""), context, job.code != 0):
                continue
            own, given = ({key: expand(value, context) for key, value in step.get(part, {}).items()}
                          for part in ("env", "with"))
            outputs = (self.run_script(job, step, context, {**env, **own}) if "run" in step else
                       self.run_action(job, given, context, own) if step["uses"] == PLACEHOLDER else
                       self.imitate(step["uses"].partition("@")[0], given))
            context.update({f"steps.{step.get('id')}.outputs.{key}": value
                            for key, value in outputs.items()})
        job.code = earlier_code or job.code

    def run_script(self, job: Job, step: Json, context: Json, env: dict[str, str]) -> Json:
        assert "${{" not in step["run"], "a value must not become a part of a script"
        (self.machine / "OUTPUT").write_text("")
        path = [*(self.machine / "PATH").read_text().splitlines(), self.env["PATH"]]
        self.shell(job, "-e -o pipefail" if "shell" in step else "-e", step["run"],
                   self.checkout / expand(step.get("working-directory", "."), context),
                   {**self.variables, **env, "PATH": ":".join(path)})
        return dict(line.split("=", 1)
                    for line in (self.machine / "OUTPUT").read_text().splitlines())

    def run_action(self, job: Job, given: Json, outer: Json, env: dict[str, str]) -> Json:
        action = yaml.safe_load((self.source / "action.yml").read_text())
        known(" ".join(action["inputs"]), given)
        context = {key: value for key, value in outer.items()
                   if not key.startswith(("steps.", "needs."))}
        context.update({f"inputs.{name}": given.get(name, spec["default"])
                        for name, spec in action["inputs"].items()})
        self.run_steps(job, action["runs"]["steps"], context,
                       {**env, "GITHUB_ACTION_PATH": str(self.source)})
        return {name: expand(spec["value"], context) for name, spec in action["outputs"].items()}

    def imitate(self, action: str, given: Json) -> Json:
        path = self.checkout / given.get("path", ".")
        # A cache is found only under the path that saved it.
        key, prefix = (f"{given.get('path')}:{given[name]}" if name in given else ""
                       for name in ("key", "restore-keys"))
        if action == "actions/checkout":
            copy(self.repository, self.checkout)
        elif action == "actions/cache/restore":
            known("path key restore-keys", given)
            return {"cache-hit": str(self.restore(path, key, prefix or None)).lower()}
        elif action == "actions/cache/save":
            known("path key", given)
            self.save(path, key)
        elif action == "actions/upload-artifact":
            self.upload_matches(known("name path retention-days", given)["name"], given["path"])
        elif action == "actions/download-artifact" and "name" in given:
            copy(self.artifacts[known("name path", given)["name"]], path)
        elif action == "actions/download-artifact":
            for name, folder in self.artifacts.items():
                if fnmatchcase(name, known("pattern path", given)["pattern"]):
                    copy(folder, path / name)
        else:
            assert action == "actions/setup-dotnet"
        return {}

    def upload_matches(self, name: str, patterns: str) -> None:
        """The first pattern matches one file or folder, and the others start with `!`."""
        first, *excluded = patterns.splitlines()
        for found in Path("/").glob(first.lstrip("/")):
            files = [file for file in (found.rglob("*") if found.is_dir() else [found])
                     if "/." not in str(file).removeprefix(str(found)) and not any(
                         fnmatchcase(str(file), line[1:].replace("**/", "")) for line in excluded)]
            assert not any(re.search(r'[":<>|*?]', file.name) for file in files), "a refused name"
            self.upload(name, files, found if found.is_dir() else found.parent)
