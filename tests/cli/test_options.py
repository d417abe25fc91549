"""What the commands share: repeated options, and a full disk."""

import subprocess
from pathlib import Path

import pytest

from support import COMMAND, cli


@pytest.mark.parametrize(
    ("command", "option", "values"),
    [
        (["table"], "--file", ["a.dice", "b.dice"]),
        (["odds"], "--file", ["a.dice", "b.dice"]),
        (["table"], "--game", ["blades", "pbta"]),
        (["table", "1d6"], "--out", ["a.csv", "b.csv"]),
        (["build"], "--grid", ["a.dice", "b.dice"]),
        (["odds", "4d6k3"], "--dialect", ["avrae", "roll20"]),
        (["game", "blades"], "--rating", [1, 2]),
    ],
)
def test_an_option_that_is_given_twice_is_refused(command, option, values, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.dice", "b.dice"):
        Path(name).write_text("1d6")
    result = cli(*command, *(word for value in values for word in (option, value)))
    assert result.exit_code == 2
    assert f"{option} is given more than once" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.dice", "b.dice"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("command", [["odds", "3d6"], ["table", "100d100", "--csv"], ["game"], ["--help"]])
def test_a_full_disk_is_named(command):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([*COMMAND, *command], stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert result.returncode == 1
    assert result.stderr == "Error: Could not write the output: No space left on device. Make room on the disk.\n"
