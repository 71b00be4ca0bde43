"""A stand-in for GitLab CI, on runners that each have another path for the checkout."""

import re
from string import Template

from ci_service import PROJECT, Service, copy, known
from harness import Json


def lines(script: list[str | list[str]]) -> list[str]:
    return [line for item in script for line in (item if isinstance(item, list) else [item])]


class GitLab(Service):
    has_one_path = False
    coverage: str | None = None  # what the recipe's expression found in the log

    def run_jobs(self, recipe: Json) -> None:
        known("image before_script", recipe["default"])
        for stage in recipe["stages"]:
            earlier = list(self.jobs)
            for name, spec in recipe.items():
                if "stage" not in spec or spec["stage"] != stage:
                    continue
                known("stage when parallel dependencies cache script coverage artifacts", spec)
                if spec.get("when") != "always" and any(job.code for job in earlier):
                    continue
                needs = [job.name for job in earlier
                         if job.name.split()[0] in spec.get("dependencies", recipe)]
                total = spec.get("parallel", 1)
                for index in range(1, total + 1):
                    place = {"CI_JOB_NAME": name, "CI_NODE_TOTAL": str(total)}
                    if "parallel" in spec:
                        place.update(CI_JOB_NAME=f"{name} {index}/{total}",
                                     CI_NODE_INDEX=str(index))
                    self.run_job(recipe, spec, place, needs)

    def run_job(self, recipe: Json, spec: Json, env: dict[str, str], needs: list[str]) -> None:
        job = self.start_job(env["CI_JOB_NAME"])
        checkout = self.checkout
        env.update(GITLAB_CI="true", CI_PIPELINE_ID=str(self.run_id), CI_PROJECT_PATH=PROJECT,
                   CI_PROJECT_DIR=str(checkout))
        env.update({name: Template(text).substitute(env)
                    for name, text in recipe["variables"].items()})
        # The machine's folder stands for the root of the job's container.
        env.update(LANES_GIT_URL=self.source.as_uri(),
                   FIXED_DIR=f"{self.machine}{env['FIXED_DIR']}")
        caches = spec.get("cache", [])
        caches = [(Template(cache["key"]).substitute(env), checkout / path, cache)
                  for cache in (caches if isinstance(caches, list) else [caches])
                  for path in known("key paths policy when", cache)["paths"]]

        copy(self.repository, checkout)
        for key, path, _ in caches:
            self.restore(path, key)
        for name in needs:
            if name in self.artifacts:
                copy(self.artifacts[name], checkout)
        script = lines([*recipe["default"]["before_script"], *spec["script"]])
        self.shell(job, "-e -o pipefail", "\n".join(script), checkout, env)

        for key, path, cache in caches:
            if cache.get("policy") != "pull" and (job.code == 0 or cache.get("when") == "always"):
                self.caches.pop(key, None)
                if path.exists():
                    self.save(path, key)
        artifacts = known("paths exclude when reports expire_in", spec["artifacts"])
        if job.code == 0 or artifacts.get("when") == "always":
            self.artifacts[job.name] = self.new_folder()
            self.artifacts[job.name].mkdir(parents=True)
            for path in artifacts["paths"]:
                if (checkout / path).exists():
                    copy(checkout / path, self.artifacts[job.name] / path)
            for pattern in artifacts.get("exclude", []):
                for file in self.artifacts[job.name].glob(pattern):
                    file.unlink()
        if "reports" in artifacts:
            self.publish("tests", checkout / artifacts["reports"]["junit"])
            self.publish("coverage", checkout / artifacts["reports"]["coverage_report"]["path"])
        if "coverage" in spec:
            found = re.findall(spec["coverage"].strip("/"), job.log, re.M)
            self.coverage = found[-1] if found else None
        self.end_job(job)
