"""--affected sees each kind of change, in every framework. With TESTS=all, each framework gets
every kind. Otherwise they divide the kinds among them, and share one project to edit."""

import shutil
from pathlib import Path

import pytest
from affected_suite import CHANGES, FOR_ALL_USERS, FRAMEWORKS, Suite, classes_in, only, reasons
from extended import RUNS_ALL
from harness import FIXTURES, WITHOUT_NAMESPACES, Lanes, write_project


def kinds_for(framework: str, shift: int) -> list[str]:
    first = (FRAMEWORKS.index(framework) + shift) % len(FRAMEWORKS)
    return list(CHANGES) if RUNS_ALL else list(CHANGES)[first::len(FRAMEWORKS)]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_shared_host_misses_no_change(lanes: Lanes, framework: str) -> None:
    suite = Suite(lanes, framework)
    first = suite.run("-j", 1, "--hosts", "reuse").expect(0)
    assert first.summary["unaffected"] == 0

    suite.change(version="1.0.0+second")
    again = suite.run().expect(0)
    assert again.names("unaffected") == first.names("passed")
    assert (again.summary["passed"], again.events("batch_started")) == (0, [])
    assert not list(again.folder.glob("lane-*/console.log"))

    for kind in kinds_for(framework, 0):
        suite.change(kind)
        found = suite.reasons()
        for name in [kind, "CachedAgain"] if kind == "Cached" else [kind]:
            assert CHANGES[kind].reason in found[name] or kind == "Initializer", kind


@pytest.mark.long
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_fresh_host_runs_just_the_classes_that_a_change_breaks(
    lanes: Lanes, framework: str
) -> None:
    kinds = [kind for kind in kinds_for(framework, 1) if kind not in FOR_ALL_USERS]
    suite, selection = Suite(lanes, framework), only("Bystander", *kinds)
    suite.run("--hosts", "fresh", *selection).expect(0)

    suite.change(*kinds)
    found = suite.reasons(*selection)
    assert sorted(found) == sorted(kinds)
    for kind in kinds:
        # A search also depends on the types that other changes are to.
        assert CHANGES[kind].reason in found[kind] or kind in ("ScannedType", "NamedType"), kind
    run = suite.run("--hosts", "reuse", "-j", 1, "--split", "class", *selection).expect(2)
    assert (classes_in(run, "failed"), classes_in(run, "unaffected")) == (set(kinds), {"Bystander"})

    if RUNS_ALL:
        for kind in FOR_ALL_USERS:
            suite.change(kind)
            assert CHANGES[kind].reason in suite.reasons(*selection)["Bystander"]
        suite.change(*FOR_ALL_USERS)
        assert classes_in(suite.run(*only(*FOR_ALL_USERS)), "failed") == set(FOR_ALL_USERS)


TESTS = """namespace Root;
[Suite] public class First { [Check] public void A() { Thread.Sleep(900); Shop.Pay(1); } }
[Suite] public class Second { [Check] public void A() { Thread.Sleep(900); Shop.Ship(2); } }
[Suite] public class Third {
    [Check] public void A() { if (typeof(Second).GetMethod("B") != null) throw new Exception(); }
}
static class Shop {
    public static void Pay(int sum) => Console.WriteLine(sum + 10);
    public static void Ship(int count) => Console.WriteLine(count + 20);
}
"""


@pytest.mark.long
@pytest.mark.parametrize("framework", FRAMEWORKS if RUNS_ALL else ["Xunit3Vstest"])
def test_edits_to_a_project_run_only_the_slow_classes_that_reach_them(
    lanes: Lanes, tmp_path_factory: pytest.TempPathFactory, framework: str
) -> None:
    write_project(lanes, framework, TESTS)
    shutil.copy(FIXTURES / "puppet/src/Attributes.cs", lanes.folder)
    lanes.run("--affected").expect(0)

    moved = Lanes(tmp_path_factory.mktemp("moved") / "deeper")
    moved.env = {**lanes.env, "TEST_MARK": str(moved.folder)}
    shutil.copytree(lanes.folder, moved.folder, ignore=shutil.ignore_patterns("bin", "obj"))
    moved.write("Own.cs", "// A comment.\n" + TESTS)
    assert moved.run("--affected").expect(0).summary["unaffected"] == 3

    edited = TESTS.replace("count + 20", "count + 21") + \
        "[Suite] public class Fourth { [Check] public void A() { } }"
    moved.write("Own.cs", edited.replace("Ship(2); }", "Ship(2); } [Check] public void B() { }"))
    assert reasons(moved) == {
        "Second": "the method Root.Shop.Ship has changed (Root.Second.A)",
        "Third": "the type Root.Second has changed",
        "Fourth": "it has no record",
    }


def test_packages_and_the_files_of_the_runtime_count_whole(lanes: Lanes) -> None:
    suite = Suite(lanes, "Mstest4")
    suite.run(*only("Body")).expect(0)
    for name in ("MSTest.TestFramework.dll", "AffectedMstest4.runtimeconfig.json"):
        path = lanes.folder / "out" / name
        original = path.read_bytes()
        path.write_bytes(original + b" ")
        assert suite.reasons(*only("Body")) == {"Body": f"out/{name} has changed"}
        path.write_bytes(original)


def test_a_generic_type_counts_though_no_code_names_it(lanes: Lanes) -> None:
    suite, selection = Suite(lanes, "Mstest4"), only("OpenGeneric")
    suite.run(*selection).expect(0)
    suite.change("OpenGeneric")
    assert classes_in(suite.run(*selection).expect(2), "failed") == {"OpenGeneric"}


def test_a_version_counts_only_for_the_code_that_reads_it(lanes: Lanes) -> None:
    suite, selection = Suite(lanes, "Mstest4"), only("Bystander", "Version")
    suite.run("--hosts", "fresh", *selection).expect(0)
    suite.change(version="1.1.0-alpha.5+second")
    deps = lanes.folder / "out/AffectedMstest4.deps.json"
    deps.write_text(deps.read_text().replace('"Library/1.0.0"', '"Library/1.1.0-alpha.5"')
                    .replace('"Library": "1.0.0"', '"Library": "1.1.0-alpha.5"'))
    run = suite.run(*selection).expect(2)
    assert classes_in(run, "failed") == {"Version"}
    assert classes_in(run, "unaffected") == {"Bystander"}


def test_without_the_profiler_an_assembly_counts_whole(lanes: Lanes) -> None:
    suite = Suite(lanes, "Mstest4")
    lanes.env["DOTNET_EnableDiagnostics"] = "0"
    suite.run(*only("Bystander")).expect(0)
    suite.change(version="1.0.0+second")
    assert suite.reasons(*only("Bystander")) == {}
    suite.change("Body")
    assert "Library.dll as a file" in suite.reasons(*only("Bystander"))["Bystander"]


def test_the_users_own_profilers_are_loaded_too_and_mapped_ports_record(lanes: Lanes) -> None:
    """The runtime opens each library that it is given, and gives up on one that is no profiler."""
    suite, selection = Suite(lanes, "Mstest4"), only("Bystander", "Scratch")
    main, other = (lanes.write(name, "") for name in ("main.so", "other.so"))
    guid = "{11111111-2222-3333-4444-555555555555}"
    lanes.env.update(CORECLR_ENABLE_PROFILING="1", CORECLR_PROFILER=guid,
                     CORECLR_PROFILER_PATH=str(main), CORECLR_ENABLE_NOTIFICATION_PROFILERS="1",
                     CORECLR_NOTIFICATION_PROFILERS=f"{other}={guid};")
    lanes.prefix = WITHOUT_NAMESPACES
    suite.run(*selection).expect(0)
    suite.change("Body")
    assert suite.reasons(*selection) == {}
    for path in (main, other):
        Path(path).write_text("changed")
        assert suite.reasons(*selection)["Bystander"] == f"{path.name} has changed"
        Path(path).write_text("")
