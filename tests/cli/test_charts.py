"""Charts from `odds --out` and `table --out`."""

import re
from functools import partial
from itertools import pairwise
from xml.etree import ElementTree

import pytest
import resvg_py

from diceatlas.render.charts.frame import HEIGHT
from support import ATTACK, RAID, attack_mean, cli, svg_texts


@pytest.fixture
def drawn(tmp_path):
    def draw(*arguments, name="chart.svg"):
        result = cli(*arguments, "--out", tmp_path / name)
        assert result.exit_code == 0, result.output
        return (tmp_path / name).read_bytes()

    return draw


def elements(svg, tag):
    return list(ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def test_a_curve_passes_through_each_mean_and_says_what_is_fixed(drawn):
    svg = drawn("table", ATTACK, "--by", "armor", "--set", "armor=10,11,20")
    ((*numbers,),) = (map(float, path.get("d")[1:].split()) for path in elements(svg, "path"))
    xs, ys = numbers[::2], numbers[1::2]
    assert [8 * (1 - y / HEIGHT) for y in ys] == pytest.approx(
        [attack_mean(5, armor) for armor in (10, 11, 20)], abs=0.01
    )
    assert (xs[2] - xs[1]) / (xs[1] - xs[0]) == pytest.approx(9, abs=0.05)
    assert {"Mean by Armor Class", "Attack bonus: 5", "6.225", "8"} <= set(svg_texts(svg))


def test_a_curve_has_a_line_for_each_value_of_a_second_setting_or_for_each_output(drawn):
    assert len(elements(drawn("table", ATTACK, "--set", "bonus=0,5,10"), "path")) == 3
    svg = drawn("table", RAID)
    assert len(elements(svg, "path")) == 4
    assert {"Raid", "Mean", "Damage", "stress", "Chance", "clean", "grade: success"} <= set(svg_texts(svg))


def test_a_chance_that_is_lost_in_the_tail_is_not_drawn_as_the_tail(drawn):
    svg = drawn("table", "setting n = 1..3; 1d6! + n", "--target", "500")
    (path,) = elements(svg, "path")
    assert set(map(float, path.get("d").split()[1::2])) == {HEIGHT}
    assert "below 2e-10%" in svg_texts(svg)


def brightness(colour):
    return sum(weight * part for weight, part in zip((0.21, 0.72, 0.07), bytes.fromhex(colour[1:]), strict=True))


def test_a_heat_map_darkens_steadily_and_has_each_figure(drawn):
    svg = drawn("table", ATTACK)
    fills = [cell.get("fill") for cell in elements(svg, "rect")[1:]]
    means = [attack_mean(bonus, armor) for bonus in range(11) for armor in range(10, 21)]
    shades = sorted(set(zip(means, map(brightness, fills), strict=True)))
    assert all(lower > higher for (_, lower), (_, higher) in pairwise(shades))
    written = [float(text.text) for text in elements(svg, "text") if text.get("style")]
    assert written == pytest.approx(means, abs=0.00501)


def test_a_heat_map_too_fine_for_figures_has_a_key(drawn):
    svg = drawn("table", "setting a = 1..40; setting b = 1..40; 1d20 + a > b")
    assert {"0%", "100%"} <= set(svg_texts(svg))
    assert not [text for text in elements(svg, "text") if text.get("style")]


def test_an_overlay_names_its_lines_and_its_results(drawn):
    assert {"Damage (mean 1)", "stress (mean 0.5)", "Graze", "44.44%"} <= set(svg_texts(drawn("odds", RAID)))
    assert len(elements(drawn("table", RAID, "--output", "damage", "--view", "at_least"), "path")) == 3
    assert {"Miss", "Graze", "Solid"} <= set(svg_texts(drawn("table", RAID, "--output", "grade", "--chart", "overlay")))
    assert "3d6 vs 1d20" in svg_texts(drawn("table", "3d6", "1d20"))


@pytest.mark.parametrize("command", ["odds", "table"])
def test_a_chart_says_its_title_settings_and_caveats_as_text(command, drawn):
    rule = 'title "<b>&"; note "House rule."; setting n = 1..2; setting m = 7; given 1d2 = 1; (n)d4! - 1d4! + m'
    words = " ".join(svg_texts(drawn(command, rule)))
    assert [
        part for part in ("<b>&", "m: 7", "House rule.", "given that", "counted to the last way") if part not in words
    ] == []


def test_a_png_has_its_text_on_a_machine_with_no_fonts(drawn, monkeypatch):
    monkeypatch.setattr(resvg_py, "svg_to_bytes", partial(resvg_py.svg_to_bytes, skip_system_fonts=True))
    first, second = (drawn("odds", f'title "{title}"; 2d6', name="chart.PNG") for title in ("One", "Two"))
    width = int(re.search(rb'width="(\d+)"', drawn("odds", "2d6"))[1])
    assert first.startswith(b"\x89PNG")
    assert int.from_bytes(first[16:20]) == 2 * width
    assert first != second


@pytest.mark.parametrize(
    "rule", ["setting n = 1..3; 0 * n", "setting n = 1..3; 1d6 > 9", "setting n = 1..3; 0 - 4", "7"]
)
def test_a_chart_of_what_never_varies_is_drawn(rule, drawn):
    assert "Counted by Dice Atlas" in svg_texts(drawn("table", rule))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["table", ATTACK, "--by", "armour"], "Did you mean armor?"),
        (["table", ATTACK, "--by", "armor,bonus", "--chart", "overlay"], "takes one setting"),
        (["table", "3d6", "--chart", "curve"], "needs a setting"),
        (["table", ATTACK, "--near", "5"], "cannot be drawn"),
        (["table", ATTACK, "--chart", "curve", "--view", "at_most"], "--chart overlay"),
        (["odds", "3d6", "--json"], "not both"),
    ],
)
def test_a_chart_that_cannot_be_drawn_is_explained(arguments, words, tmp_path):
    result = cli(*arguments, "--out", tmp_path / "chart.png")
    assert result.exit_code == 2
    assert words in result.stderr
    assert not list(tmp_path.iterdir())
