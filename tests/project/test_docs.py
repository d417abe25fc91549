"""The docs as they are read."""

import doctest
import inspect
import re

import pytest

import diceatlas
from diceatlas.about import version
from diceatlas.cli import main
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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


@pytest.mark.parametrize("function", [diceatlas.odds, diceatlas.table])
def test_the_docs_show_the_true_signatures(function):
    signature = inspect.signature(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    shown = f"`diceatlas.{function.__name__}{inspect.Signature(bare)}`"
    assert shown in (ROOT / "docs" / "notation.md").read_text(encoding="utf-8")
