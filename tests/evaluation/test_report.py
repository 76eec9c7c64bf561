"""The report, as Chromium shows it."""

import os
import shutil
import sys

import pytest
from PIL import Image
from support import needs_program

from photic.evaluation import evaluate
from photic.evaluation.report import page as report_page
from photic.evaluation.report import write_report

pytestmark = needs_program("chromium")
METRICS = "psnr,edge_f1,sift_matches"


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser):
    """Open a report, and check that it needs nothing beyond itself and raises no errors."""
    page = browser.new_page(offline=True)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    def open_report(path):
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield open_report
    page.close()
    assert not errors


def test_the_report_compares_a_model_with_the_input(show, command, pairs, models, tmp_path):
    command(pairs, "--model", models[0], "--metrics", METRICS, "--report", tmp_path / "r.html")
    page = show(tmp_path / "r.html")
    mean = evaluate(pairs, models=models[0], metrics="psnr").summary[models[0]]["psnr"].mean
    assert page.locator("#scores .best").first.inner_text() == f"{mean:.2f}"
    assert page.locator("#plots img").count() == 2
    assert page.locator("h3").all_inner_texts() == ["1 d.png", "2 c.png", "3 b.png", "4 a.png"]
    assert page.locator("#case-1 .edges img").count() == 3
    assert page.locator("#case-1 .matches img").count() == 2

    slider = page.locator(".slider").first
    views = []
    for x in (2, slider.bounding_box()["width"] - 2):
        slider.click(position={"x": x, "y": 60})
        views.append(slider.screenshot())
    assert views[0] != views[1]
    assert slider.evaluate("e => e.style.getPropertyValue('--split')") == "100%"

    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_a_large_folder_pictures_its_worst_and_lists_them_all(show, pairs, tmp_path, monkeypatch):
    monkeypatch.setattr(report_page, "CASES", 2)
    result = evaluate(pairs / "raw", metrics=["uiqm"])
    write_report(result, tmp_path / "r.html")
    page, scores = show(tmp_path / "r.html"), result.values("input", "uiqm")
    assert page.locator("article").count() == 2
    names = page.locator("#images tbody th:first-child").all_inner_texts()
    assert names == sorted(scores, key=scores.get)


def test_file_names_stay_text(show, pairs, tmp_path):
    name = "<img src=x onerror=\"document.title='run'\"> {{7}} $_$ 海.png"
    for side in ("raw", "reference"):
        (pairs / side / "a.png").rename(pairs / side / name)
    (pairs / "raw/b.png").rename(pairs / "raw/<b>alone.png")
    if sys.platform == "linux":
        (pairs / "raw/c.png").rename(pairs / "raw" / os.fsdecode(b"caf\xe9.png"))
    write_report(evaluate(pairs, metrics=["psnr"]), tmp_path / "r.html")
    page = show(tmp_path / "r.html")
    assert name in page.locator("#cases").inner_text()
    assert "<b>alone.png" in page.locator(".notes").inner_text()
    assert page.title().startswith("Photic evaluation")


@pytest.mark.parametrize("metrics", [["psnr", "sift_matches"], ["uiqm"]])
def test_a_one_pixel_picture_that_equals_its_reference_has_a_report(show, metrics, tmp_path):
    photo = tmp_path / "dot.png"
    Image.new("RGB", (1, 1)).save(photo)
    write_report(evaluate(photo, photo, metrics=metrics), tmp_path / "r.html")
    assert "dot.png" in show(tmp_path / "r.html").locator(".notes").inner_text()
