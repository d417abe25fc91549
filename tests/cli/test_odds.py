"""`diceatlas odds`"""

import json
import re

import pytest

from diceatlas.web.pages.examples import EXAMPLE_RULES
from support import cli


def test_the_command_leads_with_the_answer_and_fits_the_terminal():
    lines = cli("odds", "4d6kh3 >= 15", env={"COLUMNS": "44"}).stdout.splitlines()
    assert lines[0] == "4d6kh3 >= 15: 25/108 = 23.15% (1 in 4.32)"
    assert max(map(len, lines)) <= 44
    assert lines[-1].split()[:2] == ["18", "1.62%"]
    assert "██████" in lines[-6]


def test_the_command_says_when_it_groups_rows_and_exports_them_all():
    assert "9,901 outcomes are grouped" in cli("odds", "100d100").stdout
    assert len(cli("odds", "100d100", "--csv").stdout.splitlines()) == 1 + 9901


def test_the_json_answer():
    found = json.loads(cli("odds", "--json", "3d6>=11").stdout)
    assert found["roll"] == "3d6"
    assert found["total_ways"] == "216"
    assert found["notes"] == []
    assert found["tail_probability"] == 0
    assert found["chance"] == {"fraction": "1/2", "probability": 0.5}
    chances = {"probability": 1 / 216, "at_least": 1.0, "at_most": 1 / 216}
    assert found["outcomes"][0] == {
        "outcome": 3,
        "ways": "1",
        **chances,
        "surprisal_bits": pytest.approx(7.755, abs=1e-3),
    }
    assert "chance" not in json.loads(cli("odds", "--json", "-1d4").stdout)


def test_the_command_refuses_on_stderr_with_status_2():
    result = cli("odds", "2d6r1")
    assert result.exit_code == 2
    assert result.stdout == ""
    assert "Try: 2d6ro1   or   2d6rr1" in result.stderr


HEIST = EXAMPLE_RULES["Named results"]


@pytest.mark.parametrize(
    "saved",
    [
        HEIST.encode("utf-8-sig"),
        HEIST.replace("\n", "\r\n").encode("utf-16"),
        HEIST.replace(" = ", "\t=\t").encode(),
        re.sub('"([^"]*)"', r"“\1”", HEIST).encode("cp1252"),
    ],
    ids=["bom", "utf-16 and crlf", "tabs", "curly quotes"],
)
def test_a_file_reads_the_same_however_it_was_saved(saved, tmp_path):
    (tmp_path / "heist.dice").write_bytes(saved)
    assert cli("table", "--file", tmp_path / "heist.dice", "--csv").stdout == cli("table", HEIST, "--csv").stdout != ""
