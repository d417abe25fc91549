"""Which page answers which path. A page is a function of a dataset and its arguments."""

from collections.abc import Callable

from diceatlas.language.errors import NotationError
from diceatlas.web.data.atlas import Atlas
from diceatlas.web.pages import about, compare, downloads, find, games, grid, home, roll, workshop
from diceatlas.web.pages.problems import refusal
from diceatlas.web.pages.request import PageRequest, RequestData
from diceatlas.web.replies import PageError, Reply

Page = Callable[[PageRequest], Reply]

PAGES: dict[str, Page] = {
    r"/": home.page,
    r"/roll": roll.page,
    r"/roll\.(?P<format>json|csv|md|svg|png)": roll.export,
    r"/compare(?:\.(?P<format>csv|md|svg|png))?": compare.page,
    r"/find": find.page,
    r"/grid(?:\.(?P<format>csv|md|svg|png))?": grid.page,
    r"/games": games.index,
    r"/games/(?P<game>[^/]+?)(?:\.(?P<format>csv|json|md|parquet|svg|png))?": games.page,
    r"/rule": workshop.page,
    r"/rule\.(?P<format>csv|json|md|parquet|svg|png)": workshop.export,
    r"/downloads": downloads.page,
    r"/about": about.page,
    r"/robots\.txt": home.robots,
}


def answer(page: Page, asked: RequestData, atlas: Atlas) -> Reply:
    request = PageRequest(atlas, asked)
    try:
        return page(request)
    except (NotationError, PageError) as error:
        return refusal(request, error)
