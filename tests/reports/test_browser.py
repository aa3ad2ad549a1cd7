import json
import os
import shutil
from pathlib import Path

import pytest
import report_samples as samples
from all_samples import one_of_each
from playwright.sync_api import expect, sync_playwright
from programs import SOURCE
from records import values_record

LOWEST_CONTRAST = (Path(__file__).parent / "support/lowest_contrast.js").read_text()
OPEN_EVERYTHING = "document.querySelectorAll('details').forEach((each) => each.open = true)"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards checks that it asked for nothing and complained of nothing."""
    pages, surprises = [], []

    def open_page(path, **settings):
        page = browser.new_page(offline=True, **settings)
        pages.append(page)
        page.on("request", lambda sent: sent.url == path.as_uri() or surprises.append(sent.url))
        page.on("console", lambda message: surprises.append(message.text))
        page.on("pageerror", lambda error: surprises.append(error.message))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert surprises == []


@pytest.fixture
def everything(render):
    return render(*one_of_each(), elsewhere=[samples.passing_run()])


def shown_cases(page):
    return page.locator(".cases .case:visible .name")


def test_search_needs_every_word_in_any_case_and_looks_inside(render, visit):
    page = visit(render(samples.mixed_run()))
    page.get_by_role("searchbox").fill("OVERRUN remedy")
    expect(shown_cases(page)).to_have_text(["memory/overrun"])
    expect(page.get_by_role("status")).to_have_text("1 of 5")
    page.get_by_role("searchbox").fill("overrun (.*")
    expect(page.get_by_text("No cases match.")).to_be_visible()
    page.get_by_role("searchbox").clear()
    expect(shown_cases(page)).to_have_count(5)


def test_filters_narrow_each_other_and_leave_other_lists_alone(everything, visit):
    page = visit(everything)
    own = page.locator("#record-1")
    own.get_by_label("family").select_option("memory")
    expect(shown_cases(own)).to_have_count(3)
    own.get_by_label("verdict").select_option("pass")
    own.get_by_label("detector", exact=True).select_option("blocking")
    expect(shown_cases(own)).to_have_count(1)
    expect(shown_cases(page.locator("#elsewhere-1"))).to_have_count(1)
    expect(own.get_by_label("suite")).to_be_hidden()


def test_a_menu_shows_the_known_bugs_that_are_present(render, visit):
    page = visit(render(values_record(PTXAS="13.2")))
    page.get_by_label("known bug").select_option("present")
    expect(shown_cases(page)).to_have_text(["machine/unfixed"])


def test_new_and_known_bugs_each_have_a_search_and_a_menu(render, visit):
    page = visit(render(samples.mixed_fuzz()))
    new, known = page.locator(".bug:visible .name"), page.locator(".known tbody th:visible")
    page.get_by_label("Search new bugs").fill("abs.s16")  # Only a variant has it.
    expect(new).to_have_text(["neg.s16, cvt.s32.s16"])
    page.get_by_label("symptom").select_option("compile error")
    expect(page.get_by_text("No new bugs match.")).to_be_visible()
    page.get_by_label("fix", exact=True).select_option("no fix is known")
    expect(known).to_have_text(["ptxas/unfixed"])


def test_the_keyboard_reaches_a_case_and_opens_it(render, visit):
    page = visit(render(samples.mixed_run()))
    remedy = page.get_by_text("The remedy for memory/overrun.")
    expect(remedy).to_be_hidden()
    page.get_by_role("searchbox").fill("overrun")
    for _ in range(page.locator("select:visible").count() + 1):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(remedy).to_be_visible()
    expect(page.locator(".mark:visible")).to_have_text("◁ expected here")


def test_without_javascript_only_the_controls_are_missing(everything, visit):
    page = visit(everything, java_script_enabled=False)
    expect(page.locator(".controls:visible")).to_have_count(0)
    expect(page.locator("svg").first).to_be_visible()
    page.locator(".case > summary").first.click()
    expect(page.get_by_text("The remedy for memory/overrun.")).to_be_visible()


def test_real_records_open_to_their_verdicts_and_can_be_filtered(render, visit):
    page = visit(render(samples.ALL_DETECTORS, samples.BENCHMARKS))
    expect(page.locator(".verdict").last).to_be_in_viewport()
    page.get_by_label("detection").select_option("reported")
    results = json.loads(samples.ALL_DETECTORS.read_bytes())["results"]
    expect(shown_cases(page)).to_have_count(sum(each["detected"] for each in results))


def test_a_fleet_of_ten_thousand_gpus_stays_usable(render, visit):
    page = visit(render(samples.fleet(nodes=1250, gpus=8, bad=(700, 1249))))
    names = page.locator(".node:visible > summary .badge")
    expect(names.first).to_have_text("✕ node00700")
    expect(names.first).to_be_in_viewport()
    page.get_by_label("problem").select_option("odd")
    page.get_by_role("searchbox").fill("GPU-1249-0")
    expect(names).to_have_text(["✕ node01249"])
    names.click()
    expect(page.locator(".node[open]").get_by_text("unlike the other GPUs")).to_be_visible()


def test_a_sweep_of_two_thousand_sites_stays_usable(render, visit):
    sites = [
        samples.site(line, "ignored" if line % 900 == 0 else "reported") for line in range(1, 2001)
    ]
    page = visit(render(samples.sweep(*sites, exit_code=1)))
    names = page.locator(".site:visible .name")
    expect(names.first).to_have_text("src/prog.cu:900")
    expect(names.first).to_be_in_viewport()
    page.get_by_label("class").select_option("ignored")
    expect(page.get_by_role("status")).to_have_text("2 of 2000")
    page.get_by_role("searchbox").fill("errors 1800")
    expect(names).to_have_text(["src/prog.cu:1800"])
    names.click()
    expect(page.get_by_text("the output of 1800")).to_be_visible()


@pytest.mark.parametrize(
    ("scheme", "media", "is_dark"),
    [("light", "screen", False), ("dark", "screen", True), ("dark", "print", False)],
)
def test_all_text_has_contrast_plots_included(everything, visit, scheme, media, is_dark):
    page = visit(everything, color_scheme=scheme)
    page.emulate_media(media=media)
    page.evaluate(OPEN_EVERYTHING)
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (paper != "rgb(255, 255, 255)") == is_dark
    lowest = page.evaluate(LOWEST_CONTRAST)
    assert lowest["ratio"] >= 4.5, lowest  # WCAG's level AA.


def test_the_error_of_a_rule_is_not_cut_short(render, visit):
    page = visit(render(SOURCE / "tests/stored/inject.json"))
    widths = "(all) => all.map((each) => each.scrollWidth <= each.clientWidth)"
    assert page.locator(".rule .call").evaluate_all(widths) == [True] * 3


def test_the_page_fits_a_phone(everything, visit):
    page = visit(everything, viewport={"width": 360, "height": 740})
    page.evaluate(OPEN_EVERYTHING)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_markup_in_records_is_found_by_search_and_never_runs(render, visit):
    markup = "'\"></script><img src=x onerror=console.log(1)>"
    documents = [samples.with_text_appended(each, markup) for each in one_of_each()]
    page = visit(render(*documents))
    page.get_by_label("Search cases").fill("<img")
    expect(shown_cases(page)).to_have_count(5)
    expect(page.locator("img")).to_have_count(0)
