"""The docs as they are read."""

import doctest
import inspect
import re
from fractions import Fraction

import pytest

import diceatlas
from diceatlas.about import version
from diceatlas.cli import main
from diceatlas.language.builtins import BUILTINS, ArgumentKind
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RULES_PAGE = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8")
ANYDICE_PAGE = (ROOT / "docs" / "anydice.md").read_text(encoding="utf-8")
POOL_EXAMPLES = re.findall(r"^\| `([^|]+)` \| ([\d, ]+) \|", RULES_PAGE.partition("## Pools")[2], re.MULTILINE)


def test_the_citation_names_this_version():
    assert f"\nversion: {version()}\n" in (ROOT / "CITATION.cff").read_text()


def test_every_command_and_flag_is_documented():
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    for name, command in main.commands.items():
        flags = [flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")]
        assert [word for word in (f"diceatlas {name}", *flags) if word not in manual] == []
        assert "Example" in command.help


def test_the_python_examples_in_the_docs_run():
    text = "\n".join(page.read_text(encoding="utf-8").replace("```", "") for page in PAGES)
    results = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "docs", None, 0))
    assert results.failed == 0
    assert results.attempted > 3


def test_links_between_the_docs_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert [link for page, link in links if not (page.parent / link).exists()] == []
    assert {(page.parent / link).resolve() for page, link in links} >= set(PAGES[1:])


@pytest.mark.parametrize("function", [diceatlas.odds, diceatlas.outputs, diceatlas.table])
def test_the_docs_show_the_true_signatures(function):
    signature = inspect.signature(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    shown = f"`diceatlas.{function.__name__}{inspect.Signature(bare)}`"
    assert shown in (ROOT / "docs" / "python.md").read_text(encoding="utf-8")


def test_the_rules_in_the_docs_give_what_they_say():
    examples = re.findall(r"```dice\n(.*?)```", "".join(page.read_text(encoding="utf-8") for page in PAGES), re.DOTALL)
    assert len(examples) > 8
    for rule in examples:
        kind, said = re.search(r"# (mean|chance): (\S+)\n$", rule).groups()
        *_, found = diceatlas.outputs(rule).values()
        assert float(found.mean if kind == "mean" else found.chance.fraction) == pytest.approx(float(Fraction(said)))


def test_the_translations_from_anydice_are_answered():
    texts = re.findall(r"^\| `[^|]+` \| `([^|]+)` \|$", ANYDICE_PAGE.partition("## Moving to")[2], re.MULTILINE)
    assert len(texts) > 5
    assert all(found.total_ways > 0 for text in texts for found in diceatlas.outputs(text).values())


def test_the_program_in_the_docs_runs():
    (program,) = re.findall(r"```anydice\n(.*?)```", ANYDICE_PAGE, re.DOTALL)
    assert diceatlas.outputs(program, {"N": 3})["3d6 hits"].mean == 1


def test_every_pool_function_has_a_worked_example():
    of_pools = {name for name, one in BUILTINS.items() if one.takes[0] in (ArgumentKind.POOL, ArgumentKind.NUMBERS)}
    assert of_pools - {text.partition("(")[0] for text, _ in POOL_EXAMPLES} == set()


@pytest.mark.parametrize(("text", "said"), POOL_EXAMPLES)
def test_a_worked_example_gives_the_dice_that_it_says(text, said):
    p, q = re.findall(r"has come up ([\d, ]+\d)", RULES_PAGE)
    rule = f"let p = pool({p}); let q = pool({q}); let found = pool({text})"
    size = diceatlas.odds(f"{rule}; size(found)").median
    assert ", ".join(str(diceatlas.odds(f"{rule}; {place + 1}@found").median) for place in range(size)) == said
