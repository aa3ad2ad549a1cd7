"""Takes report.png again, from the shipped records. It needs chromium and the tests' packages:

PYTHONPATH=reports .venv/bin/python docs/images/retake.py
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from cufault_report.cli import main

IMAGES = Path(__file__).resolve().parent
BASELINES = IMAGES.parents[1] / "reports/baselines"
RECORDS = [min(BASELINES.glob(name)) for name in ("run-*-all-detectors.json", "bench-*.json")]

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    report = Path(folder) / "report.html"
    main([*map(str, RECORDS), "-o", str(report)])
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1180, "height": 1000})
    page.goto(report.as_uri())
    page.get_by_label("Search cases").fill("labels/one_based")
    page.locator(".case:visible > summary").first.click()
    height = page.evaluate("document.querySelector('.cases').getBoundingClientRect().bottom")
    area = {"x": 0, "y": 0, "width": 1180, "height": height + 16}
    page.screenshot(path=IMAGES / "report.png", clip=area, full_page=True)
