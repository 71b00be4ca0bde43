"""The examples of the manual and of --help, run as written; and `lanes init`."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from fixture_build import use_precompiled
from harness import ROOT, Lanes, copy_shop
from redis_server import Redis

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OUTPUT = "Shop.Tests/bin/*/*/*.dll"
# The test that the manual speaks of. It fails only when asked to.
CART = """namespace Shop.Tests;
public class CartTests {
    [Test, Category("Fast"), Property("Priority", 1)]
    public void Totals() => Assert.That(Environment.GetEnvironmentVariable("BROKEN"), Is.Null);
}
public class TaxTests { [Test, Category("Fast")] public void Adds() { } }"""


def blocks(language: str) -> Iterator[tuple[str, str]]:
    for page in PAGES:
        for block in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S):
            yield page.name, block


def help_texts(lanes: Lanes) -> dict[str, str]:
    names = re.findall(r"^  lanes (\w+)", lanes("--help").expect(0).stdout, re.M)
    return {name: lanes(name, "--help").expect(0).stdout for name in names}


def open_shop(lanes: Lanes) -> None:
    """A smaller and quicker examples/shop, built once, with the folders that the manual names."""
    copy_shop(lanes.folder)
    bank = lanes.folder / "Shop/Bank.cs"
    bank.write_text(re.sub(r"Delay\(.*\)", "Delay(1)", bank.read_text()))
    for name in ("Delivery", "Ledger", "Payment", "Refund"):
        (lanes.folder / f"Shop.Tests/{name}Tests.cs").unlink()
    lanes.write("Shop.Tests/CartTests.cs", CART)
    lanes.run("-j", "1", "--results-directory", "ci-results", BROKEN="1").expect(2)
    use_precompiled(lanes.folder.glob(OUTPUT))
    lanes.env.update(LANES_NO_BUILD="true", LANES_JOBS="1")
    lanes.shard("1/1").expect(0)
    lanes.run().expect(0)
    for name in ("old", "workers"):
        shutil.copytree(lanes.folder / "TestResults", lanes.folder / name)
    shutil.copytree(lanes.folder / "Shop.Tests/bin", lanes.folder / "out/bin")


def run_in_shell(lanes: Lanes, script: str) -> None:
    """`why` and `--failed` need a failure, `--debug` a debugger and `watch` an end."""
    prelude = """lanes() {
        case "$*" in
        watch*) exec 9< <(exec "$BINARY" "$@"); watcher=$!
            grep -q "^Watching" <&9 && kill $watcher && wait $watcher ;;
        why*--try*) "$BINARY" "$@" ;;
        why*) BROKEN=1 "$BINARY" "$@" ;;
        *--failed*) ! BROKEN=1 "$BINARY" run && "$BINARY" "$@" ;;
        *--debug*) "$BINARY" "$@" | sed -un 's/^Process Id: \\([0-9]*\\),.*/\\1/p' |
            xargs -I{} "$PYTHON" "$DEBUGGER" {} && "$BINARY" wait ;;
        *) "$BINARY" "$@" ;;
        esac
    }\n"""
    done = subprocess.run(["bash", "-ec", prelude + script], cwd=lanes.folder, check=False,
                          env={**lanes.env, "BINARY": str(lanes.binary), "PYTHON": sys.executable,
                               "DEBUGGER": str(ROOT / "tests/e2e/debugger.py")}, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, f"{script}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"


def without_slow_repeats(scripts: list[str]) -> Iterator[str]:
    """Several pages show the same `why`, `watch` or build."""
    seen: set[str] = set()

    def once(line: re.Match[str]) -> str:
        is_new = line[1] not in seen
        seen.add(line[1])
        return line[0] if is_new else ""

    for script in scripts:
        yield re.sub(r"^ *(lanes (?:why|lock|watch) .*?)(?: +#.*)?$", once, script, flags=re.M)


@pytest.mark.long
def test_the_examples_run(lanes: Lanes) -> None:
    open_shop(lanes)
    scripts = [block for _, block in blocks("sh") if re.search("^lanes ", block, re.M)]
    examples = [text.splitlines()[-1] for text in help_texts(lanes).values()]
    assert len(scripts) >= 9
    lanes.env["BUILD_BUILDID"] = "1"
    redis = Redis(lanes.folder)
    try:
        for script in without_slow_repeats(scripts + examples):
            run_in_shell(lanes, re.sub(r"redis://\S+", redis.url, script))
            (lanes.folder / "lanes.ini").unlink(missing_ok=True)
            if "dotnet build" in script:
                use_precompiled(lanes.folder.glob(OUTPUT))
    finally:
        redis.stop()


@pytest.mark.parametrize(("page", "block"), blocks("ini"), ids=lambda value: value[:16])
def test_each_lanes_ini_is_valid(lanes: Lanes, page: str, block: str) -> None:
    lanes.write("lanes.ini", block)
    lanes("lock", "--", "true").expect(0)


def test_links_lead_somewhere() -> None:
    def anchors(page: Path) -> list[str]:
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return ["", *(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)]

    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert target.suffix != ".md" or anchor in anchors(target), (page.name, path, anchor)


def test_help_and_the_manual_name_the_same_things(lanes: Lanes) -> None:
    manual = "".join(page.read_text() for page in PAGES)
    for name, text in help_texts(lanes).items():
        assert f"\nExample:\n  lanes {name}" in text and f"lanes {name} " in manual
        assert lanes("help", name).stdout == text
        assert [flag for flag in re.findall(r"--[a-z-]+", text) if flag not in manual] == []


@pytest.mark.parametrize(("words", "said"), [
    ("rnu", "did you mean `lanes run`?"), ("test", "did you mean `lanes run`?"),
    ("hsitory --help", "did you mean `lanes history`?"), ("run --fliter x", "mean --filter?"),
    ("wait --timeuot 1s", "mean --timeout?"), ("status --jobs 2", "which takes --json"),
    ("version", "`lanes --version`"), ("run --hlep", "mean --help?"),
    ("cancel --zzz", "`lanes cancel --help`"), ("run -pp", "`dotnet build`")])
def test_a_slip_gets_a_suggestion(lanes: Lanes, words: str, said: str) -> None:
    assert said in lanes(*words.split()).expect(5).stderr


def project(*packages: str) -> str:
    references = "".join(f'<PackageReference Include="{name}" />' for name in packages)
    return f"\ufeff<Project><ItemGroup>{references}<!-- Redis --></ItemGroup></Project>"


def test_init_writes_what_the_projects_call_for(lanes: Lanes) -> None:
    lanes.write("src/odd\nname/Data.csproj", project("Npgsql.EntityFrameworkCore.PostgreSQL"))
    lanes.write("tests/Directory.Build.props", project("coverlet.collector", "Selenium.WebDriver"))
    lanes.write("tests/obj/Old.csproj", project("StackExchange.Redis"))
    assert "on  [service db]" in lanes("init").expect(0).stdout
    written = (lanes.folder / "lanes.ini").read_text()
    assert "# collect = XPlat" in written and "# use = display" in written
    assert "redis" not in written
    assert lanes("exec", "--", "psql", "-Atc", "SELECT 6 * 7").expect(0).stdout == "42\n"
    assert "exists already" in lanes("init").expect(5).stderr
    assert (lanes.folder / "lanes.ini").read_text() == written

    lanes.write("lanes.ini", re.sub(r"^# (?=\[|[\w-]+ = )", "", written, flags=re.M))
    lanes("lock", "--", "true").expect(0)
    (lanes.folder / "lanes.ini").unlink()
    lanes.write("tests/Tests.fsproj", project("Testcontainers.PostgreSql"))
    assert "off [service db]" in lanes("init").expect(0).stdout


def test_init_gives_the_step_helper(lanes: Lanes) -> None:
    lanes("init", "--steps", "new").expect(0)
    assert (lanes.folder / "new/Step.cs").read_text() == (ROOT / "helpers/Step.cs").read_text()
