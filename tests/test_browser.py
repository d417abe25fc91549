"""The site in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.browser

PAGES = [
    "/", "/roll?q=3d6>=11", "/roll?q=100d100", "/roll?q=2d6r1", "/compare?q=1d20&q=mid20&q=3d6&target=12",
    "/find?chance=65", "/grid", "/games", "/games/vampire5", "/downloads", "/about", "/dice", "/dice/nds?roll=30d6",
    "/dice/chance?roll=3d6&target=11",
]  # fmt: skip


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.fail("These tests need chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def page(browser, address):
    with browser.new_context(base_url=address, java_script_enabled=False) as context:
        yield context.new_page()


def test_type_a_roll_by_keyboard_without_javascript(page):
    page.goto("/")
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("2d20kh + 5 >= 20")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_contain_text("51/100")
    page.get_by_role("link", name="At least").click()
    expect(page.get_by_role("img", name="Chance of at least this outcome, for 2d20kh1+5")).to_be_visible()


def test_an_offer_mends_a_roll(page):
    page.goto("/roll?q=8d6+d4")
    page.get_by_role("link", name="8d6+1d4").click()
    expect(page.locator("h1")).to_have_text("8d6+1d4")


def test_compare(page):
    page.goto("/compare")
    for label, text in (("Roll 1", "2d6"), ("Roll 2", "d12"), ("Target", "7")):
        page.get_by_label(label).fill(text)
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("row", name="2d6 vs 1d12")).to_contain_text("41.67%")
    expect(page.get_by_text("one fewer success in 12 rolls")).to_be_visible()


def test_find(page):
    page.goto("/find")
    page.get_by_label("Chance, %").fill("65")
    page.get_by_label("d20", exact=True).uncheck()
    page.get_by_role("button", name="Find rolls").click()
    expect(page.locator("#results")).not_to_contain_text("d20")
    page.get_by_role("link", name="2d10", exact=True).click()
    expect(page.locator(".verdict")).to_contain_text("16/25")


def test_download(page, small):
    page.goto("/downloads")
    with page.expect_download() as download:
        page.get_by_role("link", name="nds.parquet").click()
    assert download.value.path().read_bytes() == (small / "parquet" / "nds.parquet").read_bytes()


def test_a_game_by_name(page):
    page.goto("/")
    page.get_by_role("textbox").fill("daggerheart")
    page.keyboard.press("Enter")
    page.get_by_label("Modifier").first.select_option("0")
    page.get_by_role("button", name="Show odds").click()
    expect(page.locator(".verdict")).to_contain_text("43.06%")


def test_copy_a_grid(browser, address):
    with browser.new_context(base_url=address, permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.goto("/grid?mechanic=doubles")
        page.get_by_role("button", name="Copy Markdown").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        assert page.evaluate("navigator.clipboard.readText()").startswith("| Dice | d4 | d6 |")


@pytest.mark.parametrize("width", [360, 1280])
def test_pages_fit_the_screen_and_need_no_other_host(browser, address, width):
    with browser.new_context(base_url=address, viewport={"width": width, "height": 800}) as context:
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        for path in PAGES:
            page.goto(path)
            expect(page.get_by_role("navigation", name="Site")).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        assert ([url for url in requests if not url.startswith(address)], errors) == ([], [])
