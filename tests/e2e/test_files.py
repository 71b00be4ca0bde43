"""What a lane shows of the machine's files, and what of its own reaches their real paths."""

import os
import shutil
import signal
import socket
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import NOBODY, Finished, Gate, Lanes, act, classes, puppet, shell_suite

RENAME = f"{sys.executable} -Sc 'import os, sys; os.rename(*sys.argv[1:])'"
# Each of the tests a and b waits for the other, so they run in two lanes.
MEET = "touch $1.came; until [ -e a.came ] && [ -e b.came ]; do sleep 0.02; done\n"


def folder_in(parent: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=parent) as name:
        yield Path(name)


@pytest.fixture
def in_tmp() -> Iterator[Path]:
    yield from folder_in("/tmp")


@pytest.fixture
def in_shm() -> Iterator[Path]:
    yield from folder_in("/dev/shm")


@pytest.fixture
def temp(lanes: Lanes) -> Iterator[Path]:
    """The job's own TMPDIR."""
    for folder in folder_in("/var/tmp"):
        lanes.env["TMPDIR"] = str(folder)
        yield folder


def contents(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if not path.is_dir())
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def in_lane(lanes: Lanes, script: str, *flags: str) -> Finished:
    return lanes("exec", *flags, "--", "sh", "-euxc", script).expect(0)


def in_two_lanes(lanes: Lanes, script: str, more: str = "") -> Finished:
    """The lanes meet in the current folder, which is declared safe to share."""
    shell_suite(lanes, script, "a b", f"[shared meeting]\npath = *.came\n{more}")
    return lanes.run("-j", 2).expect(0)


def test_the_temporary_folders_show_their_files_and_get_what_was_left(
    lanes: Lanes, temp: Path, in_tmp: Path, in_shm: Path
) -> None:
    for folder in (temp, in_tmp, in_shm):
        (folder / "sample").write_text("old\n")
        (folder / "deleted").write_text("stays\n")
    in_two_lanes(lanes, f"""
        for folder in $TMPDIR {in_tmp} {in_shm}; do
            test "$(cat $folder/sample)" = old; echo $1 >>$folder/sample; rm $folder/deleted
            mkdir $folder/made; echo $1 >$folder/made/$1; mkfifo $folder/made/pipe
        done
        {MEET}
        test "$(cat {temp}/made/? {in_tmp}/made/? {in_shm}/made/? | uniq)" = $1
    """)

    for folder in (temp, in_tmp, in_shm):
        found = contents(folder)
        assert found.pop("sample") in ("old\na\nb\n", "old\nb\na\n")
        assert found == {"deleted": "stays\n", "made/a": "a\n", "made/b": "b\n"}
    assert len(list(temp.iterdir())) == 3


def test_the_newest_version_wins_unless_the_real_file_has_changed(lanes: Lanes, temp: Path) -> None:
    (temp / "edited").write_text("old")
    gate = Gate(lanes.folder)
    shell_suite(lanes, f"""
        printf $1 >$TMPDIR/report.json; printf same >$TMPDIR/same
        if [ $1 = a ]; then printf a >$TMPDIR/edited; touch -d '1 hour' $TMPDIR/report.json; fi
        {MEET}
        {gate.command}
    """, "a b", "[shared meeting]\npath = .\n")
    process = lanes.start("run", "-j", 2)
    gate.await_arrival(process)
    assert not (temp / "same").exists()
    (temp / "edited").write_text("the user's")
    gate.open()
    run = lanes.finish(process).expect(0)

    assert contents(temp) == {"edited": "the user's", "report.json": "a", "same": "same"}
    others = [("files-differ", "report.json", "b"), ("files-not-written", "edited", "a")]
    for code, name, text in others:
        [line] = run.notices(code)[0].splitlines()[1:]
        path, kept = line.strip().split(": ")
        assert path == str(temp / name) and kept.startswith("TestResults/lane-")
        assert (lanes.folder / kept).read_text() == text


def test_replaced_lanes_are_written_back_and_trials_are_not(lanes: Lanes, temp: Path) -> None:
    shell_suite(lanes, "test ! -e $TMPDIR/runs.log; echo ran >>$TMPDIR/runs.log")
    lanes.run("--repeat", 3).expect(0)
    assert contents(temp) == {"runs.log": "ran\n" * 3}

    shell_suite(lanes, "echo ran >>$TMPDIR/runs.log; echo >>count; false")
    lanes.run("--recheck").expect(2)
    lanes("why", "one")
    assert len((lanes.folder / "count").read_text()) > 2
    assert contents(temp) == {"runs.log": "ran\n" * 4}


def test_a_service_s_files_and_loose_binaries_stay_behind(lanes: Lanes, temp: Path) -> None:
    lanes.write("serve.sh", "mkdir $TMPDIR/state; echo $$ >$TMPDIR/state/pid; exec sleep 1000")
    ready = f"ready = test -s {temp}/state/pid"
    lanes.write("lanes.ini", f"[service own]\ncommand = sh serve.sh\n{ready}\n")
    in_lane(lanes, "cd $TMPDIR; mkdir -m 750 cache; touch original.dll cache/tool.dll")

    assert sorted(path.name for path in temp.rglob("*")) == ["cache", "tool.dll"]
    assert (temp / "cache").stat().st_mode & 0o777 == 0o750


def test_a_folder_that_tests_made_can_be_made_again(lanes: Lanes, temp: Path) -> None:
    lanes.env["SHOTS"] = str(temp / "shots")
    for name in "abc":
        in_lane(lanes, f"rm -rf $SHOTS; mkdir $SHOTS; touch $SHOTS/{name}")
        assert (temp / "shots" / name).exists()


def test_what_a_withdrawn_host_made_is_only_in_the_results(lanes: Lanes, temp: Path) -> None:
    # Both attempts have their own file before either reaches for the shared one. The pause is
    # for the clock that dates files, which lags by some milliseconds.
    shell_suite(lanes, """
        sleep 0.02; touch $TMPDIR/$1-$$
        echo >>came.log; until [ $(wc -l <came.log) -ge 2 ]; do sleep 0.02; done
        echo >data; sleep 0.3
    """, "a b")
    run = lanes.run("-j", 2).expect(0)

    [withdrawn] = run.folder.glob(f"lane-*/withdrawn{temp}/*")
    assert sorted(name[0] for name in contents(temp)) == ["a", "b"]
    assert withdrawn.name not in contents(temp)


def test_a_temp_file_has_one_path_for_the_test_and_the_machine(lanes: Lanes, temp: Path) -> None:
    gate = Gate(lanes.folder)
    script = f"echo rows >{temp}/upload; echo $TMPDIR/upload >path; {gate.command}"
    process = lanes.start("exec", "--", "sh", "-ec", script)
    gate.await_arrival(process)
    path = Path((lanes.folder / "path").read_text().strip())

    assert path.read_text() == "rows\n" and not (temp / "upload").exists()
    assert all(folder.stat().st_mode & 1 for folder in path.parents[1:3]), "others pass through"
    gate.open()
    lanes.finish(process).expect(0)


@pytest.mark.parametrize("flags", [("--isolation", "off"), ("--network", "host")])
def test_a_tmpdir_that_is_no_copy_still_shows_and_keeps(
    lanes: Lanes, temp: Path, flags: tuple[str, str]
) -> None:
    (temp / "sample").write_text("old")
    in_lane(lanes, f"test $TMPDIR != {temp}; cd $TMPDIR; cp sample made", *flags)

    assert contents(temp) == {"sample": "old", "made": "old"}


@pytest.mark.parametrize("mounts", [
    "mount -t tmpfs none $TMPDIR/folder/inner",
    "mount -t overlay none -o lowerdir=$TMPDIR,upperdir=upper,workdir=work,userxattr $TMPDIR",
])
def test_a_tmpdir_with_a_mount_below_it_or_in_a_container(
    lanes: Lanes, temp: Path, mounts: str
) -> None:
    for folder in (temp / "folder" / "inner", lanes.folder / "upper", lanes.folder / "work"):
        folder.mkdir(parents=True)
    (temp / "ledger").write_text("old\n")
    lanes.prefix = [
        "unshare", "-Urm", "sh", "-ec",
        f'{mounts}; echo in >$TMPDIR/folder/inner/file; "$@"; cp -r $TMPDIR after', "-",
    ]
    script = "cd $TMPDIR; mv ledger made; cat folder/inner/file >>made"
    in_lane(lanes, script, "--isolation", "require")

    expected = {"ledger": "old\n", "made": "old\nin\n", "folder/inner/file": "in\n"}
    assert contents(lanes.folder / "after") == expected


def test_an_ordinary_user_writes_in_a_folder_of_another(ordinary: Lanes, in_tmp: Path) -> None:
    in_tmp.chmod(0o777)
    ordinary.hand_over()
    left = Path(f"{in_tmp}.left")
    in_lane(ordinary, f"echo a >{in_tmp}/a; mkdir {left}; echo b >{left}/b; chmod 500 {left}")

    assert contents(in_tmp) == {"a": "a\n"} and contents(left) == {"b": "b\n"}
    assert (left.stat().st_uid, left.stat().st_mode & 0o777) == (os.getuid() or NOBODY, 0o500)
    left.chmod(0o700)
    shutil.rmtree(left)


def test_other_users_entries_do_not_crowd_out_those_that_can_be_written(
    ordinary: Lanes, temp: Path
) -> None:
    temp.chmod(0o1777)
    writable = [temp / f"open-{number}" for number in range(150)]
    for folder in writable:
        folder.mkdir()
        folder.chmod(0o777)
    for number in range(6000):
        (temp / f"read-only-{number}").mkdir()
    ordinary.env["TMPDIR"] = str(temp)
    ordinary.hand_over()
    in_lane(ordinary, f"for folder in {temp}/open-*; do echo a >$folder/a; done")

    assert all(contents(folder) == {"a": "a\n"} for folder in writable)


def test_renames_work_where_they_work_on_the_machine(lanes: Lanes) -> None:
    lanes.write("temp/plugins/tax", "on")
    lanes.env["TMPDIR"] = str(lanes.folder / "temp")
    in_lane(lanes, f"""
        {RENAME} $TMPDIR/plugins $TMPDIR/off; test ! -e temp/plugins
        {RENAME} temp/off site; test ! -e $TMPDIR/off
    """)

    assert contents(lanes.folder / "site") == {"tax": "on"}


def test_a_socket_of_the_machine_in_tmpdir_answers(lanes: Lanes, temp: Path) -> None:
    connect = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(temp / "pipe"))
        server.listen()
        for folder in (temp, "$TMPDIR"):
            in_lane(lanes, f"{sys.executable} -Sc '{connect}' {folder}/pipe")


def test_each_lane_has_its_own_copy_of_a_private_path(lanes: Lanes) -> None:
    database = sqlite3.connect(lanes.folder / "app.db")
    database.execute("CREATE TABLE seeded (name)")
    database.close()
    before = (lanes.folder / "app.db").read_bytes()
    lanes.write("data/seed", "old")
    meeting = lanes.folder / "meeting"
    meeting.mkdir()
    sections = "".join(
        f"[{kind} {name}]\npath = {path}\n" for kind, name, path in [
            ("private", "db", "app.db"), ("private", "data", "data"),
            ("private", "later", "not/yet"), ("shared", "place", "meeting"),
        ]
    )
    in_two_lanes(lanes, f"""
        grep -q seeded app.db; rm -r app.db data; mkdir -p data not/yet
        own="app.db app.db-wal data/seed not/yet/made"
        for file in $own beside-$1; do echo $1 >$file; done
        (cd meeting; {MEET})
        test "$(cat $own | uniq)" = $1
    """, sections)

    assert (lanes.folder / "app.db").read_bytes() == before
    assert contents(lanes.folder / "data") == {"seed": "old"}
    assert not (lanes.folder / "app.db-wal").exists() and not (lanes.folder / "not/yet").exists()
    assert [(lanes.folder / f"beside-{name}").read_text() for name in "ab"] == ["a\n", "b\n"]


def test_the_output_folder_is_written_back_and_voids_no_other_run(
    lanes: Lanes, temp: Path
) -> None:
    out = Path(shutil.copytree(puppet().parent, lanes.folder / "out"))
    for name in ("prices", "stale/a", "stale/deep/b", "gone/c"):
        lanes.write(f"out/data/{name}", "old\n")
    lanes.write("out/data/gone/plugin.dll", "built")
    gate = Gate(lanes.folder)
    arguments = [out / puppet().name, *classes(1)]
    other = lanes.start(
        "run", *arguments, "--results-directory", "other", **act({"C1.A": f"sh {gate.command}"})
    )
    gate.await_arrival(other)
    script = "cd data; echo new >>prices; rm -r stale gone; mkdir stale; touch stale/d new.dll"
    run = lanes.run(*arguments, **act({"C1.A": f"sh {script}"})).expect(0)
    gate.open()

    lanes.finish(other, "other").expect(0)
    expected = {"prices": "old\nnew\n", "stale/d": "", "gone/plugin.dll": "built"}
    assert contents(out / "data") == expected and not (out / "data/stale/deep").exists()
    assert (run.folder / "lane-1/PuppetNunit/data/new.dll").exists()
    assert not list(temp.iterdir()), "the host and its adapter leave nothing"


def test_process_ids_differ_between_lanes(lanes: Lanes) -> None:
    run = in_two_lanes(lanes, f"echo $$; sh -c 'echo $$'; {MEET}")

    assert len({pid for result in run.results for pid in result["output"].split()}) == 4


def test_a_lane_that_is_killed_is_written_back(lanes: Lanes, temp: Path) -> None:
    gate = Gate(lanes.folder)
    process = lanes.start("exec", "--", "sh", "-c", f"echo kept >$TMPDIR/report; {gate.command}")
    gate.await_arrival(process)
    [keeper] = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(int(keeper), signal.SIGKILL)

    lanes.finish(process).expect(4)
    assert contents(temp) == {"report": "kept\n"}


def test_a_database_is_written_back_with_its_own_journal(lanes: Lanes, temp: Path) -> None:
    """Each lane is the last to write one of the two, and a value names them."""
    script = """
        db=$TMPDIR/$NAME.db; echo $1 >>met.log; until [ $(wc -l <met.log) = 2 ]; do sleep 0.02; done
        [ $1 = a ] && set -- a $db $db-wal || set -- b $db-wal $db
        printf $1 >$2; sleep 0.2; printf $1 >$3
    """
    shell_suite(lanes, script, "a b")
    run = lanes.run("-j", 2, "-e", "NAME=hunter2hunter2").expect(0)

    assert [(temp / f"hunter2hunter2.db{end}").read_text() for end in ("", "-wal")] == ["b", "b"]
    assert "***.db-wal" in run.notices("files-differ")[0] and "hunter2" not in run.stdout


def test_the_folder_of_a_private_path_keeps_its_other_changes(lanes: Lanes) -> None:
    old = lanes.write("data/old.txt", "")
    shell_suite(lanes, "cd data; rm old.txt; echo >new.so; echo >own",
                more="[private own]\npath = data/own\n")
    lanes.run().expect(0)

    assert [path.name for path in old.parent.iterdir()] == ["new.so"]
