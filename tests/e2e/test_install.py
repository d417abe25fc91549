"""The package as it is installed."""

import os
import shutil
import subprocess
import sys

import httpx
import pytest

from support import ROOT, serving, write_grid


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_a_wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def as_a_git_url(folder):
    shutil.copytree(ROOT / "generator", folder / "generator")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for arguments in (("init",), ("add", "."), (*author, "commit", "-m", "A copy")):
        run("git", *arguments, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("packaged", [as_a_wheel, as_a_git_url])
def test_an_installed_copy_builds_and_serves_outside_the_checkout(packaged, tmp_path):
    target, offline = tmp_path / "installed", ("--no-deps", "--no-index", "--no-build-isolation")
    run(sys.executable, "-m", "pip", "install", *offline, "--target", target, packaged(tmp_path / "package"))
    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(target)}}
    command = [sys.executable, target / "bin" / "diceatlas"]
    assert str(target) in run(sys.executable, "-c", "import diceatlas; print(diceatlas.__file__)", **outside)
    assert "game_odds" in run(*command, "build", "--grid", "small", "--dry-run", **outside)
    (tmp_path / "pair.dice").write_text("setting dice = 2..3\nmatch((dice)d6) >= 2")
    grid = write_grid(tmp_path, '[[mid]]\nsides = 20\n[[rules]]\nfile = "pair.dice"')
    run(*command, "build", "--grid", grid, **outside)
    with serving("data", command, **outside) as url, httpx.Client(base_url=url, trust_env=False) as site:
        assert "Read from the stored tables" in site.get("/roll?q=mid20").text
        assert "44.44%" in site.get("/games/pair?dice=3").text
        assert site.get("/-/static-plugins/diceatlas/atlas.css").status_code == 200
        assert site.get("/dice/chance.json?roll=mid20&target=15&_shape=array").json()[0]["at_least"] == 27 / 125
