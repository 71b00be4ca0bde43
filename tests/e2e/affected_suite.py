"""A copy of tests/fixtures/affected, and the changes that break each of its classes."""

import functools
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import FIXTURES, Finished, Lanes, assembly

FRAMEWORKS = ["Xunit2", "Xunit3Mtp", "Nunit", "Mstest4", "Tunit"]
SOURCE = FIXTURES / "affected" / "Library" / "Library.cs"


@dataclass(frozen=True)
class Change:
    """It replaces `old` in the library, or else runs `new` in the folder of data."""

    reason: str
    old: str
    new: str


CHANGES = {
    "Body": Change("the method Library.Body.Holds has", '"body"', '"bodies"'),
    "Lambda": Change("the method Library.Lambda.Holds has", "number * 2", "number * 3"),
    "Async": Change("the method Library.Async.Later has", "20 + 1", "20"),
    "Inlined": Change("the method Library.Inlined.Small has", "30 + 1", "30"),
    "Generic": Change("the method Library.Generic.Pick has", "=> first", "=> second"),
    "Emitted": Change("the method Library.Emitted.Called has", "40 + 1", "40"),
    "ArrayData": Change("the method Library.ArrayData.Holds has", "13, 14", "13, 15"),
    "Catch": Change("the method Library.Catch.Holds has", "(FormatException)", "(IOException)"),
    "Cached": Change("the method Library.Cached.Make has", "50 + 1", "50"),
    "Override": Change("the type Library.Override has", "// An override goes here.",
                       'public override string ToString() => "";'),
    "Attribute": Change("the type Library.Attribute+Plain has", "public void Run",
                        "[Obsolete] public void Run"),
    "LambdaAttribute": Change("the method Library.LambdaAttribute.IsPlain has", "(unused =>",
                              "([Obsolete] (unused) =>"),
    "Instructions": Change("or the bodies of its methods", "80 + 1", "80"),
    "Overload": Change("the method Library.Overload.", "// An overload goes here.",
                       'private static string Kind(string value) => "";'),
    "Constant": Change("the method Library.Constant.Holds has", "Most = 61", "Most = 62"),
    "ReflectedConstant": Change("the type Library.ReflectedConstant+Colour has", "Red, Green",
                                "Red, Green, Blue"),
    "DefaultArgument": Change("the method Library.DefaultArgument.", "number = 71",
                              "number = 72"),
    "ScannedType": Change("it searches ", "// A type goes here.",
                          "class Plugin : IPlugin;\n// A type goes here."),
    "NamedType": Change("it searches ", "// A type goes here.",
                        "class Late;\n// A type goes here."),
    "ReadAsData": Change("it reads Library.dll as a file", '"elder"', '"newer"'),
    "Content": Change("data/content has changed", "", "printf evil >content"),
    "Absent": Change("data/absent has appeared", "", "touch absent"),
    "Listing": Change("the listing of data/folder has", "", "touch folder/new"),
    "Link": Change("data/link has changed", "", "printf bad >other; ln -sfn other link"),
    "Program": Change("data/program has changed", "", "echo exit 1 >>program"),
    "ChildRead": Change("data/child has changed", "", "printf evil >child"),
    # These concern every user of the library.
    "OpenGeneric": Change("the type Library.OpenGeneric+Box`1 has", "Box<T> {",
                          "Box<T> : IComparable { public int CompareTo(object? other) => 0;"),
    "Resource": Change("resources or module initializer of", "// A type goes", "// resource"),
    "Initializer": Change(
        "resources or module initializer of", "// An initializer goes here.",
        '[ModuleInitializer] internal static void Run() => AppContext.SetData("initialized", 1);'),
}
FOR_ALL_USERS = ["OpenGeneric", "Resource", "Initializer"]


@functools.cache
def compiler() -> list[str]:
    root = Path(shutil.which("dotnet") or "").resolve().parent
    sdk = max((root / "sdk").glob("*/Roslyn"))
    references = max((root / "packs/Microsoft.NETCore.App.Ref").glob("10.*/ref/*"))
    needed = "Runtime Collections Linq Linq.Expressions Memory Diagnostics.Process " \
             "ComponentModel.Primitives Text.Encoding.Extensions"
    return ["dotnet", str(sdk / "bincore/csc.dll"), f"-shared:{os.environ['SharedCompilationId']}",
            "-nologo", "-target:library", "-optimize", "-nullable:enable", "-debug:portable",
            *(f"-r:{references}/System.{name}.dll" for name in needed.split())]


@functools.cache
def library(names: tuple[str, ...], version: str) -> dict[str, bytes]:
    """Its files, with those changes and a comment that moves every line."""
    text = "// changed\n" * len(names) + SOURCE.read_text()
    for change in (CHANGES[name] for name in names):
        assert text.count(change.old) == 1, change
        text = text.replace(change.old, change.new)
    text = text.replace("namespace Library;", '[assembly: AssemblyVersion("1.0.0.0")]'
                        f'[assembly: AssemblyInformationalVersion("{version}")] namespace Library;')
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Library.cs").write_text(text)
        resource = ["-resource:Library.cs"] if "Resource" in names else []
        subprocess.run([*compiler(), *resource, "Library.cs"], cwd=folder, check=True)
        return {name: Path(folder, name).read_bytes() for name in ("Library.dll", "Library.pdb")}


class Suite:
    def __init__(self, lanes: Lanes, framework: str) -> None:
        self.lanes = lanes
        self.dll = f"out/Affected{framework}.dll"
        built = assembly("affected", f"Affected{framework}").parent
        shutil.copytree(built, lanes.folder / "out")
        self.change()

    def change(self, *names: str, version: str = "1.0.0+first") -> None:
        """Leaves it with just those changes."""
        of_code = tuple(name for name in names if CHANGES[name].old)
        for name, contents in library(of_code, version).items():
            (self.lanes.folder / "out" / name).write_bytes(contents)
        script = """rm -rf data; mkdir -p data/folder; cd data
            for name in content child target; do printf good >$name; done
            ln -s target link; echo '#!/bin/sh' >program; chmod +x program
            """ + "\n".join(CHANGES[name].new for name in names if name not in of_code)
        subprocess.run(["sh", "-ec", script], cwd=self.lanes.folder, check=True)

    def run(self, *flags: object, **env: str) -> Finished:
        return self.lanes.run(self.dll, "--affected", *flags, **env)

    def reasons(self, *flags: object, **env: str) -> dict[str, str]:
        return reasons(self.lanes, self.dll, *flags, **env)


def reasons(lanes: Lanes, *arguments: object, **env: str) -> dict[str, str]:
    """Why each class, or each test of a command, would run."""
    tests = lanes.data("list", "--affected", *arguments, **env)["tests"]
    return {test["unit"].split(".")[-1]: test["affected_by"] for test in tests}


def classes_in(run: Finished, outcome: str) -> set[str]:
    return {name.split(".")[-2] for name in run.names(outcome)}


def only(*names: str) -> list[str]:
    return ["--filter", "|".join(f"FullyQualifiedName~Affected.{name}." for name in names)]
