"""Built datasets and running sites. Only the tests in this folder can use them."""

import sqlite3
from contextlib import closing

import httpx
import pytest

from support import TINY_GRID, build_grid, cli, serving


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    result = cli("build", "--grid", "small", "--out", folder, "--jobs", 1)
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A few rolls of every kind, for tests that damage or rebuild a dataset many times."""
    return build_grid(tmp_path_factory.mktemp("tiny"), TINY_GRID)


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """More rows than any page holds, with ties, nulls, long counts and chances far below 1e-100."""
    grid = (
        TINY_GRID
        + """
        [[nds]]
        dice = ["1..45", 200]
        sides = [6, 20]
        [[nds]]
        dice = "50..55"
        sides = 100
        [[nth_highest]]
        dice = "2..16"
        sides = [20, 100]
        nth = [1, 2]
        [[face_counts]]
        dice = "1..12"
        sides = 10
        [[fudge]]
        dice = "1..9"
    """
    )
    return build_grid(tmp_path_factory.mktemp("large"), grid)


@pytest.fixture(scope="session")
def large_site(large):
    with serving(large) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="session")
def db(small):
    with closing(sqlite3.connect(f"{(small / 'dice.db').as_uri()}?mode=ro", uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        yield connection


@pytest.fixture(scope="session")
def address(small):
    with serving(small) as url:
        yield url


@pytest.fixture(scope="session")
def site(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        yield client
