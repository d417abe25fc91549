"""However a build ends, the dataset before it is whole."""

import json
import os
import resource
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from support import COMMAND, build_grid, cli, contents, serving, write_grid

LONG_GRID = '[[nds]]\ndice = "1..100"\nsides = "2..60"'
OTHER_GRID = "[[nds]]\ndice = 5\nsides = 8"


@pytest.fixture
def folder(tiny, tmp_path):
    copy = shutil.copytree(tiny, tmp_path / "out")
    for name in ("notes.txt", ".hidden", "parquet/mine.parquet"):
        (copy / name).write_text("not ours")
    return copy


def living_members(group):
    listing = subprocess.run(["ps", "-A", "-o", "pid=,pgid=,stat=,args="], capture_output=True, text=True, check=True)
    rows = (line.split(maxsplit=3) for line in listing.stdout.splitlines())
    return {int(pid): command for pid, pgid, state, command in rows if int(pgid) == group and state[0] != "Z"}


def wait_until_gone(group):
    for _ in range(300):
        if not living_members(group):
            return
        time.sleep(0.05)
    pytest.fail(f"left running: {living_members(group)}")


@contextmanager
def long_build(folder, **options):
    command = [*COMMAND, "build", "--grid", write_grid(folder.parent, LONG_GRID), "--out", folder, "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, **options) as build:
        try:
            yield build
        finally:
            with suppress(ProcessLookupError):
                os.killpg(build.pid, signal.SIGKILL)


def kill_the_workers(build):
    for pid in living_members(build.pid).keys() - {build.pid}:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def hearing_ctrl_c():
    # A shell starts background jobs with it ignored, and children inherit that.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.mark.parametrize(
    ("stop", "message"),
    [
        (lambda build: os.killpg(build.pid, signal.SIGINT), "Aborted"),
        (lambda build: build.terminate(), "Aborted"),
        (lambda build: os.killpg(build.pid, signal.SIGHUP), "Aborted"),
        (kill_the_workers, "A worker process died"),
    ],
    ids=["ctrl-c", "terminated", "hung up", "dead worker"],
)
def test_a_stopped_build_leaves_everything_as_it_was(stop, message, folder):
    before = contents(folder)
    with long_build(folder, preexec_fn=hearing_ctrl_c) as build:
        assert "Building" in build.stderr.readline()
        stop(build)
        errors = build.communicate(timeout=60)[1]
        wait_until_gone(build.pid)
    assert build.returncode == 1, errors
    assert message in errors, errors
    assert "Traceback" not in errors, errors
    assert contents(folder) == before


def test_kill_9_leaves_no_orphan_and_the_next_build_clears_the_litter(folder, tiny):
    before = contents(folder)
    with long_build(folder) as build:
        build.stderr.readline()
        build.kill()
        wait_until_gone(build.pid)
    assert contents(folder).items() > before.items()
    assert cli("build", "--grid", tiny.parent / "grid.toml", "--out", folder, "--jobs", 1).exit_code == 0
    assert contents(folder) == before


@pytest.mark.parametrize("limit", [10_000, 20_000_000])
def test_running_out_of_room(limit, folder):
    before = contents(folder)
    with long_build(folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))) as build:
        errors = build.communicate(timeout=60)[1]
        wait_until_gone(build.pid)
    assert build.returncode == 1, errors
    assert "disk has room" in errors, errors
    assert "Traceback" not in errors, errors
    assert contents(folder) == before


def test_a_second_build_is_turned_away_and_does_not_disturb_the_first(folder):
    with long_build(folder) as build:
        build.stderr.readline()
        result = cli("build", "--grid", "small", "--out", folder)
        assert result.exit_code == 1
        assert "Another build" in result.stderr
        assert build.poll() is None
        assert list(folder.glob(".diceatlas-build-*/dice.db"))


def test_a_set_from_two_builds_is_named(folder, monkeypatch):
    rename = Path.replace

    def fail_after_the_database(path, target):
        if path.name != "dice.db":
            raise OSError(5, "power cut")
        return rename(path, target)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", fail_after_the_database)
        assert (
            cli("build", "--grid", write_grid(folder.parent, OTHER_GRID), "--out", folder, "--jobs", 1).exit_code == 1
        )
    for result in (cli("verify", folder, "--jobs", 1), cli("serve", folder, "--port", 0)):
        assert result.exit_code == 1
        assert "different builds: dice.db from build" in result.output


@pytest.mark.parametrize("name", ["dice.db", "datapackage.json", "parquet/nds.parquet"])
def test_someone_elses_file_under_our_name_is_not_replaced(name, tmp_path):
    (tmp_path / "parquet").mkdir()
    (tmp_path / name).write_text('{"name": "mine"}')
    before = contents(tmp_path)
    result = cli("build", "--grid", "small", "--out", tmp_path)
    assert result.exit_code == 2
    assert "not made by diceatlas" in result.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("where", ["database", "manifest"])
def test_a_newer_format_is_refused_by_name(where, folder):
    if where == "database":
        with closing(sqlite3.connect(folder / "dice.db")) as db:
            db.execute("PRAGMA user_version = 4")
    else:
        (folder / "datapackage.json").write_text(json.dumps({"name": "dice-atlas", "format_version": 4}))
    for arguments in (["verify", folder], ["serve", folder], ["build", "--grid", "small", "--out", folder]):
        result = cli(*arguments)
        assert result.exit_code == 2
        assert "format version 4" in result.stderr


def test_a_running_server_keeps_to_its_dataset_through_a_rebuild(folder):
    before = contents(folder)
    with serving(folder) as url, httpx.Client(base_url=url, trust_env=False) as site:
        assert build_grid(folder.parent, OTHER_GRID) == folder
        for _ in range(10):
            assert site.get("/dice/nds.json?roll=5d8").json()["rows"] == []
            assert len(site.get("/dice/nds.json?roll=3d6").json()["rows"]) == 16
        assert site.get("/download/dice.db").content == site.get("/dice.db").content == before["dice.db"]
        assert site.get("/dice.json", params={"sql": "select count(*) from nds where roll = '3d6'"}).json()["rows"] == [
            [16]
        ]
        assert "until it is restarted" in site.get("/about").text
        assert site.get("/download/nds.parquet").content == before["parquet/nds.parquet"]
        assert site.get("/download/datapackage.json").content == before["datapackage.json"]
    assert contents(folder)["dice.db"] != before["dice.db"]
    assert contents(folder)["parquet/mine.parquet"] == b"not ours"


def test_serve_says_what_to_do(tiny, tmp_path):
    missing = cli("serve", tmp_path)
    assert missing.exit_code == 2
    assert "diceatlas build --out" in missing.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = cli("serve", tiny, "--port", taken.getsockname()[1])
    assert busy.exit_code == 1
    assert "already in use" in busy.stderr
    assert "--port" in busy.stderr


def test_a_rebuild_is_announced_by_the_build_and_by_the_running_site(folder):
    with serving(folder, stderr=subprocess.PIPE, with_process=True) as (_, server):
        result = cli("build", "--grid", write_grid(folder.parent, OTHER_GRID), "--out", folder, "--jobs", 1)
        assert "until it is restarted" in result.stdout
        assert "restart it to serve the new one" in server.stderr.readline()


@pytest.mark.parametrize(
    "name", ["run:1", "data-2026-12-25T08:00", "file:x?mode=memory", "~", "~/a", "100%25 ?#", os.fsdecode(b"caf\xe9")]
)
def test_a_path_is_always_a_local_path(name, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert cli("build", "--grid", tiny.parent / "grid.toml", "--out", name, "--jobs", 1).exit_code == 0
    assert contents(tmp_path / name) == contents(tiny)
    assert [path.name for path in tmp_path.iterdir()] == [name.partition("/")[0]]
    assert cli("verify", name, "--jobs", 1).exit_code == 0
    with serving(name) as url, httpx.Client(base_url=url, trust_env=False) as site:
        assert len(site.get("/dice.csv?sql=select+*+from+nds+where+roll='3d6'").text.splitlines()) == 17
        assert site.get("/dice").status_code == 200
